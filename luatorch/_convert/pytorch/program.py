"""A graph as the source of a Python module, and the weights that go with it."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._convert.graph.nodes import Graph, Node, nodes_in
from luatorch._convert.graph.sizes import varies
from luatorch._convert.pytorch import classes, forward, names
from luatorch._convert.pytorch.modules import Module
from luatorch._convert.pytorch.structure import Structure

_LOAD = '''def load(path=__file__.removesuffix(".py") + ".pth"):
    """The network with its weights, in evaluation mode."""
    net = Net()
    net.load_state_dict(torch.load(path))
    return net.eval()'''


@dataclass
class Program:
    source: str
    weights: dict[str, NDArray[Any]]
    lua_layers: list[Node]  # the source calls LuaLayer(n) for each


def _reference(path: tuple[str, ...]) -> str:
    return "self" + "".join(f"[{key}]" if key.isdigit() else f".{key}" for key in path if key)


def _ties(root: Module) -> list[str]:
    """Statements that make what Lua shared one object."""
    first: dict[Any, tuple[str, ...]] = {}
    lines, tied = [], list[tuple[str, ...]]()
    for path, module in root.walk():
        if any(path[: len(other)] == other for other in tied):
            continue
        parts = [(x, (*path, key)) for key, x in module.tensors.items() if "role" in x.options]
        held = [x for _, inner in module.walk() for x in inner.tensors.values()]
        is_state = any("role" in x.options for x in held)
        if is_state and first.setdefault(module.identity, path) != path:
            parts = [(module.identity, path)]
            tied.append(path)
        for shared, place in parts:
            if first.setdefault(shared, place) != place:
                lines.append(f"{_reference(place)} = {_reference(first[shared])}")
    return lines


def _weights(root: Module) -> dict[str, NDArray[Any]]:
    weights: dict[str, Any] = {}
    for path, module in root.walk():
        for key, tensor in module.tensors.items():
            weights[".".join(filter(None, (*path, key)))] = tensor.array
        if "running_var" in module.tensors:
            weights[".".join((*path, "num_batches_tracked"))] = np.zeros((), np.int64)
    return weights


def _guards(graph: Graph, inputs: dict[Node, str]) -> list[str]:
    lines = []
    for node, name in inputs.items():
        axes = [axis for other, axis in graph.pinned if other is node]
        if axes:
            found = ", ".join(f"{name}.size({axis})" for axis in axes)
            sizes = tuple(node.shape[axis] for axis in axes)
            test = f"({found}) != {sizes}" if axes[1:] else f"{found} != {sizes[0]}"
            wanted = _sizes(node, {}).replace(" ", "")
            lines += [
                f"    if {test}:",
                f'        raise ValueError(f"expected {wanted}, got {{list({name}.shape)}}")',
            ]
    for nodes, axis in graph.agreeing:
        listed = ", ".join(inputs[node] for node in nodes)
        first, *others = (f"{inputs[node]}.size({axis})" for node in nodes)
        lines += [
            f"    if {' or '.join(f'{other} != {first}' for other in others)}:",
            f'        raise ValueError("expected one size in dimension {axis} of {listed}")',
        ]
    return lines


def _add_guards(graph: Graph, root: Module, inputs: dict[Node, str]) -> None:
    """The code may hold numbers that were worked out from sizes, which Lua would do anew."""
    if guards := _guards(graph, inputs):
        name = next(iter(inputs.values()))
        lines = root.forward or [
            f"def forward(self, {name}):",
            f"    return super().forward({name})",
        ]
        start = 1 + sum(len(list(nodes_in(x))) for x in graph.inputs if not isinstance(x, Node))
        root.forward = [*lines[:start], *guards, *lines[start:]]


def _sizes(node: Node, letters: dict[Any, str]) -> str:
    choices = {4: "NHW", 5: "NDHW"}.get(node.rank, "NT") + "ABCEFG"
    unused = (letter for letter in choices if letter not in letters.values())
    for size in (size for size in node.shape if varies(size) and size not in letters):
        letters[size] = next(unused, "?") if node.op == "input" else "?"
    return " x ".join(letters.get(size) or str(size) for size in node.shape)


def _kinds(listed: Any) -> str:
    return ", ".join(sorted(set(map(names.quoted, listed))))


def _docstring(graph: Graph, origin: str, inputs: dict[Node, str], limits: dict[Node, int]) -> str:
    letters: dict[Any, str] = {}
    takes = [
        f"{name}: {_sizes(x, letters)}"
        + f", with indices from 1 to {limits.get(x)}, as in Torch7" * (x in limits)
        for x, name in inputs.items()
    ]
    returns = [_sizes(x, letters) for x in nodes_in(graph.output)]
    notes = list(graph.notes)
    if traced := _kinds(
        x.scope.kind
        for x in graph.nodes
        if not x.scope.stock and x.operands and x.op not in ("layer", "item")
    ):
        notes.append(
            f"These were traced in evaluation mode, and do the same in training: {traced}."
        )
    if graph.own_gradients:
        own = _kinds(graph.own_gradients)
        notes.append(
            f"Autograd takes the place of the backward passes that these have in Lua: {own}."
        )
    if any(
        x.op == "item" and x.dtype.kind == "i" and x.arguments[0].op != "max_pool"
        for x in graph.nodes
    ):
        notes.append("Positions that it returns count from 1, as in Torch7.")
    notes.append(
        "It takes its input as the Lua model did: with the same scaling and order of channels."
    )
    lines = [f'"""{names.quoted(origin)} in PyTorch, as converted by luatorch.', ""]
    lines += [
        "Takes",
        *("    " + text for text in takes),
        "Returns",
        *("    " + text for text in returns),
        "",
    ]
    lines += [line for note in notes for line in textwrap.wrap(note, 98)]
    return "\n".join([*lines, '"""'])


def program(graph: Graph, origin: str, limits: dict[Node, int], loads: bool = True) -> Program:
    """`limits` has the inputs that are indices. `loads` adds the function `load`."""
    structure = Structure(graph)
    root = structure.root()
    nodes = list(nodes_in(graph.inputs))
    inputs = dict(zip(nodes, forward.parameter_names(nodes, named=True), strict=True))
    _add_guards(graph, root, inputs)
    ties = _ties(root)
    parts = [
        "\n".join(classes.lines_of(x, ties if x.example is root else []))
        for x in classes.classes_of(root)
    ]
    code = "\n\n\n".join(parts + [_LOAD] * loads)
    imports = [
        "import torch",
        "import torch.nn as nn",
        *["import torch.nn.functional as F"] * ("F." in code),
    ]
    source = (
        f"{_docstring(graph, origin, inputs, limits)}\n\n" + "\n".join(imports) + f"\n\n\n{code}\n"
    )
    return Program(source, _weights(root), structure.lua_layers)
