"""A graph as an ONNX model."""

import re
from typing import Any

import onnx

from luatorch import __version__
from luatorch._convert.graph.nodes import Graph, Node, Scope, nodes_in
from luatorch._convert.graph.sizes import varies
from luatorch._convert.onnx import arithmetic, layers, shapes
from luatorch._convert.onnx.draft import Draft, Unsupported, type_code
from luatorch._convert.onnx.loops import loop

TRANSLATIONS = arithmetic.TRANSLATIONS | layers.TRANSLATIONS | shapes.TRANSLATIONS
_OPSET, _IR_VERSION = 13, 7


def _names(stem: str, count: int) -> list[str]:
    return [stem] if count == 1 else [f"{stem}_{i + 1}" for i in range(count)]


def _place(scope: Scope) -> str:
    return re.sub(
        r"[^\w./-]", "_", "/".join(filter(None, (scope.position, scope.name))), flags=re.ASCII
    )


def _guard(draft: Draft, inputs: list[Node], axis: int) -> None:
    """ONNX has no assertion, so unequal sizes make an index that is out of range."""
    draft.place = f"inputs_must_have_one_size_in_dimension_{axis}"
    sizes = [draft.size(node, axis) for node in inputs]
    spread = draft.op("Sub", draft.op("Max", *sizes), draft.op("Min", *sizes))
    one = draft.op("Gather", [1], spread)
    for node in inputs:
        draft.values[node] = draft.op("Expand", node, one)


def _translate(graph: Graph, draft: Draft) -> list[tuple[Scope, str]]:
    """Returns the layers that were traced but have no counterpart, and why."""
    blocked = []

    def translate(node: Node) -> None:
        draft.place = _place(node.scope)
        count = node.options.get("count", 2)
        draft.values[node] = ["missing"] * count if node.dtype == object else "missing"
        try:
            if node.op in TRANSLATIONS:
                translation = TRANSLATIONS[node.op]
                draft.values[node] = translation(draft, node, *node.arguments, **node.options)
            elif node.op == "loop":
                draft.values[node] = loop(draft, node, translate)
            elif node.op not in ("layer", "flaw"):
                raise Unsupported(f"ONNX has no counterpart of {node.op}")
        except Unsupported as error:
            blocked.append((node.scope, str(error)))

    for node in graph.nodes:
        if node.op != "input":
            translate(node)
    return blocked


def _with_inner(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    return [node, *(inner for attribute in node.attribute for inner in attribute.g.node)]


def _without_unused(draft: Draft, outputs: list[str]) -> tuple[list[Any], list[Any]]:
    wanted, nodes = set(outputs), []
    for node in reversed(draft.nodes):
        if wanted.intersection(node.output):
            wanted.update(name for each in _with_inner(node) for name in each.input)
            nodes.append(node)
    return nodes[::-1], [constant for constant in draft.constants if constant.name in wanted]


def _expose(draft: Draft, node: Node, name: str) -> None:
    """Renames the value if that can be, since some importers stumble over an Identity."""
    value = draft.name(node)
    if not any(value in other.output for other in draft.nodes) or value.startswith("output"):
        draft.nodes.append(onnx.helper.make_node("Identity", [value], [name], name))
        return
    for other in (each for outer in draft.nodes for each in _with_inner(outer)):
        for names in (other.input, other.output):
            names[:] = [name if each == value else each for each in names]
    draft.values |= {
        key: name for key, each in draft.values.items() if isinstance(each, str) and each == value
    }


def model_of(graph: Graph) -> tuple[onnx.ModelProto, list[tuple[Scope, str]]]:
    """The model, which is of no use if the list of blocked layers has any."""
    draft, inputs, outputs = Draft(), list(nodes_in(graph.inputs)), list(nodes_in(graph.output))
    input_names, output_names = _names("input", len(inputs)), _names("output", len(outputs))
    draft.values |= zip(inputs, input_names, strict=True)
    for group, axis in graph.agreeing:
        _guard(draft, group, axis)
    blocked = _translate(graph, draft)
    for node, name in zip(outputs, output_names, strict=True):
        _expose(draft, node, name)
    labels: dict[Any, str] = {}
    for axis, size in (
        pair for node in inputs for pair in enumerate(node.shape) if varies(pair[1])
    ):
        label = f"size_{axis + 1}" if axis else "batch"
        labels.setdefault(size, label + f"_{len(labels)}" * (label in labels.values()))

    def declare(node: Node, name: str) -> onnx.ValueInfoProto:
        sizes = [labels.get(size) if varies(size) else size for size in node.shape]
        return onnx.helper.make_tensor_value_info(name, type_code(node.dtype), sizes)

    nodes, constants = _without_unused(draft, output_names)
    ends = [*map(declare, inputs, input_names)], [*map(declare, outputs, output_names)]
    model = onnx.helper.make_model(
        onnx.helper.make_graph(nodes, "model", *ends, constants),
        ir_version=_IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
        producer_name="luatorch",
        producer_version=__version__,
        doc_string=" ".join(graph.notes),
    )
    return model, blocked
