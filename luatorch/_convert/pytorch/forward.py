"""Lays out a `forward` method: which values get a line and a variable, and their names."""

import collections
import itertools
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from luatorch._convert.graph.nodes import Node, nodes_in
from luatorch._convert.pytorch.expressions import Lookup, Text, expression, literal
from luatorch._convert.pytorch.names import distinct, identifier

_LONGEST_EXPRESSION, _DEEPEST, _WIDTH = 72, 5, 92


@dataclass(eq=False)
class Step:
    """The call of an attribute, or else the expression of `node`."""

    inputs: list[Node]
    outputs: list[Node | None]  # None for one that nothing uses
    node: Node | None = None
    attribute: str = ""
    unpacks: bool = False

    def text(self, lookup: Lookup) -> Text:
        if self.node:
            return expression(self.node, lookup)
        return Text(f"self.{self.attribute}({', '.join(lookup(x).code for x in self.inputs)})")


def _noun(node: Node) -> str | None:
    if node.is_size:
        return "size"
    return "indices" if node.op == "item" and node.arguments[1] and node.dtype.kind == "i" else None


class _Layout:
    def __init__(self, steps: Sequence[Step], returned: Any, attributes: dict[Node, str]) -> None:
        self._attributes, self._returned = attributes, list(nodes_in(returned))
        self._inlined: dict[Node, Step] = {}
        self._depths: dict[Node, int] = {}
        self.variables: dict[Node, str] = {}
        uses = collections.Counter(x for step in steps for x in step.inputs)
        uses.update(self._returned * (1 if len(self._returned) == 1 else 2))
        for step in steps:
            if step.node and step.node.op == "loop":
                for x in step.node.arguments[2]:  # these are computed once, before it
                    self._inlined.pop(x, None)
                continue
            self._shorten(step)
            result = step.outputs[0]
            if result and not step.unpacks:
                is_named = step.node and result.name and self._returned != [result]
                if result.is_size or (uses[result] == 1 and not is_named):
                    self._inlined[result] = step
        inlined = set(self._inlined.values())
        self.lines = [step for step in steps if step not in inlined]

    def text(self, node: Node) -> Text:
        if node in self._inlined:
            return self._inlined[node].text(self.text)
        return Text(self._attributes.get(node) or self.variables.get(node, "xx"))

    def _shorten(self, step: Step) -> None:
        """Gives operands a line of their own until what is left reads easily."""
        # A module counts as two levels of nesting, a function as one, and an operator as none.
        levels = step.text(self.text).code.startswith(("F.", "torch.")) if step.node else 2
        while parts := [x for x in step.inputs if x in self._inlined and not x.is_size]:
            depth = levels + max(self._depths[x] for x in parts)
            if len(step.text(self.text).code) <= _LONGEST_EXPRESSION and depth <= _DEEPEST:
                break
            del self._inlined[max(parts, key=lambda x: len(self.text(x).code))]
        for node in nodes_in(step.outputs):
            self._depths[node] = levels + max((self._depths[x] for x in parts), default=0)

    def _reads(self, nodes: Sequence[Node]) -> list[Node]:
        parts = (self._reads(self._inlined[x].inputs) if x in self._inlined else [x] for x in nodes)
        return list(itertools.chain.from_iterable(parts))

    def name_variables(self, reserved: Iterable[str] = ()) -> None:
        """A value that is soon used up takes x or y in turn; one that lasts gets its own name."""
        last = {x: n for n, step in enumerate(self.lines) for x in self._reads(step.inputs)}
        last |= dict.fromkeys(self._reads(self._returned), len(self.lines))
        busy = {name: last.get(node, -1) for node, name in self.variables.items()}
        busy |= dict.fromkeys(reserved, len(self.lines) + 1)
        counts = collections.Counter[str]()
        for n, step in enumerate(self.lines):
            for node in nodes_in(step.outputs):
                given = identifier(node.name, "y") if node.name and step.node else _noun(node)
                brief = ["x", "y"] if last.get(node, n) <= n + 2 else []
                name = next(
                    (x for x in ([given] if given else brief) if busy.get(x, -1) <= n), None
                )
                while name is None or (name in busy and name not in brief):
                    counts[given or "y"] += 1
                    name = f"{given or 'y'}{counts[given or 'y']}"
                self.variables[node], busy[name] = name, max(last.get(node, n), n + 1)

    def statements(self) -> list[str]:
        lines = []
        for step in self.lines:
            if step.node and step.node.op == "loop":
                lines += _loop(step.node, self)
                continue
            targets = ", ".join(self.variables[x] if x else "_" for x in step.outputs)
            targets = f"({targets},)" if step.unpacks and len(step.outputs) == 1 else targets
            lines += _wrapped(f"{targets} = {step.text(self.text).code}")
        return lines


def _loop(node: Node, outer: _Layout) -> list[str]:
    count, starts, reads = node.arguments
    body, used = node.options["body"], list(dict.fromkeys(outer.variables.values()))
    counter, outputs, *states = distinct([*used, "t", "outputs", *["state"] * len(starts)])[
        len(used) :
    ]
    known = {x: outer.text(x).code for x in reads} | {body.counter: counter}
    steps = [Step(x.operands, [x], x) for x in body.nodes]
    inner = _Layout(
        steps, [body.piece, *body.updates], known | dict(zip(body.states, states, strict=True))
    )
    inner.name_variables([*used, counter, outputs, *states])
    lines = [*inner.statements(), f"{outputs}.append({inner.text(body.piece).code})"]
    if states:
        lines.append(f"{', '.join(states)} = {', '.join(inner.text(x).code for x in body.updates)}")
    return [
        *(f"{name} = {outer.text(x).code}" for name, x in zip(states, starts, strict=True)),
        f"{outputs} = []",
        f"for {counter} in range({outer.text(count).code}):",
        *("    " + line for line in lines),
        f"{outer.variables[node]} = torch.stack({outputs}, dim={node.options['dim']})",
    ]


def _wrapped(line: str) -> list[str]:
    """Breaks a long line at commas, inside its brackets."""
    if len(line) <= _WIDTH or ", " not in line:
        return [line]
    target, _, value = line.rpartition(" = ")
    head, value = (f"{target} = ", value) if target else ("return ", line.removeprefix("return "))
    items = value.replace(" ", "\0").replace(",\0", ", ")
    body = textwrap.wrap(items, _WIDTH - 4, break_long_words=False, break_on_hyphens=False)
    return [f"{head}(", *("    " + part.replace("\0", " ") for part in body), ")"]


def parameter_names(inputs: Sequence[Node], named: bool) -> list[str]:
    names = [identifier(x.name, "x") if named and x.name else _noun(x) or "x" for x in inputs]
    return distinct(names)


def method(
    arguments: list[Any],
    steps: Sequence[Step],
    returned: Any,
    attributes: dict[Node, str],
    named: bool,
) -> list[str]:
    """The lines of the method. An argument may be a list or a dict of nodes, which is unpacked."""
    layout, inputs = _Layout(steps, returned, attributes), list(nodes_in(arguments))
    layout.variables |= zip(inputs, parameter_names(inputs, named), strict=True)
    layout.name_variables()
    parameters, body = [], []

    def unpack(structure: Any, source: str) -> None:
        if isinstance(structure, Node):
            body.append(f"{layout.variables[structure]} = {source}")
            return
        for key, item in structure.items() if isinstance(structure, dict) else enumerate(structure):
            unpack(item, f"{source}[{key!a}]")

    used = list(dict.fromkeys(layout.variables.values()))
    tables = iter(
        distinct([*used, *("table" for x in arguments if not isinstance(x, Node))])[len(used) :]
    )
    for argument in arguments:
        if isinstance(argument, Node):
            parameters.append(layout.variables[argument])
        else:
            parameters.append(next(tables))
            unpack(argument, parameters[-1])
    body += layout.statements()
    code = literal(returned, layout.text).code
    is_bare = isinstance(returned, tuple) and len(returned) > 1
    body += _wrapped(f"return {code[1:-1] if is_bare else code}")
    return [f"def forward({', '.join(['self', *parameters])}):", *("    " + line for line in body)]
