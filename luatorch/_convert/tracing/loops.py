"""Finds the loop in a layer that goes through a sequence and fills its output slice by slice.

Only the first few rounds are replayed. They become one body, so the length can stay free.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from luatorch._convert.graph.builder import LONG, Builder
from luatorch._convert.graph.nodes import Body, Node, leaves, mapped
from luatorch._convert.graph.sizes import Shape, at, varies
from luatorch._convert.tracing.recording import Call, Kernel, Sighting

ROUNDS = 4  # the first may differ, and a body needs one before it and one after
_SHAPED = ("reshape", "expand", "full", "filled", "item", "flaw")  # a body has none of these


class Irregular(Exception):
    """The rounds are not one body over and over."""


class Rhythm(NamedTuple):
    axis: int  # of the output, with a slice for each round
    start: int  # the first step of the first round
    period: int


def _outline(step: Kernel) -> tuple[list[Any], list[int]]:
    """What is the same in each round, and what moves on evenly."""
    parts = list(leaves(step.arguments))
    alike = [x.operand.sizes if isinstance(x, Sighting) else x for x in parts]
    return [step.name, *alike], [x.operand.offset for x in parts if isinstance(x, Sighting)]


def _is_even(steps: Sequence[Any], period: int) -> bool:
    if any(a.name != b.name for a, b in zip(steps, steps[period:], strict=False)):
        return False
    outlines = [_outline(step) for step in steps[period:]]
    for rounds in zip(outlines, outlines[period:], outlines[2 * period :], strict=False):
        alike, offsets = zip(*rounds, strict=True)
        if not alike[0] == alike[1] == alike[2] or any(
            a + c != 2 * b for a, b, c in zip(*offsets, strict=True)
        ):
            return False
    return True


def rhythms(trials: Sequence[Sequence[Kernel | Call]], shape: Shape) -> Iterator[Rhythm]:
    """The ways in which the steps may end in a loop over a dimension of the output."""
    if not all(isinstance(step, Kernel) for steps in trials for step in steps):
        return
    for axis, size in enumerate(shape):
        counts = [at(size, trial) for trial in range(len(trials))]
        for period in range(len(trials[0]) // counts[0], 0, -1) if min(counts) >= ROUNDS else ():
            start, *others = {len(x) - n * period for x, n in zip(trials, counts, strict=True)}
            if not others and all(_is_even(steps[start:], period) for steps in trials):
                yield Rhythm(axis, start, period)


class _Roller:
    """The third round is the pattern. `marks` say which node each round starts with."""

    def __init__(self, builder: Builder, marks: list[int], piece: Node) -> None:
        self._made, self._marks = builder.made, marks
        self.piece, self.nodes = piece, list[Node]()
        self.updates: dict[Node, Node] = {}  # for each node of the round before, its successor
        self.stepping: set[tuple[Node, int]] = set()  # the indices that are the round's number
        waiting = [piece]
        for node in waiting:
            if self._round(node) == 1 and node not in self.updates:
                self.updates[node] = self._made[int(node.order) + marks[2] - marks[1]]
                waiting.append(self.updates[node])
            elif self._round(node) == 2 and node not in self.nodes:
                if node.op in _SHAPED or varies(*leaves([node.arguments, node.options])):
                    raise Irregular
                self.nodes.append(node)
                waiting += node.operands
            elif self._round(node) > 2:
                raise Irregular
        self.nodes.sort(key=lambda node: node.order)

    def _round(self, node: Node) -> int:
        return sum(node.order >= mark for mark in self._marks[1:])

    def _match(self, pattern: Any, other: Any, number: int, found: dict[Node, Node]) -> None:
        if not isinstance(pattern, Node) or (
            pattern not in self.updates and pattern not in self.nodes
        ):
            if pattern != other:
                raise Irregular
            return None
        if pattern in found or not isinstance(other, Node) or pattern.shape != other.shape:
            return self._match(found.get(pattern) is other, True, number, found)
        found[pattern] = other
        if pattern in self.updates:
            return None
        ours, theirs = (list(leaves([x.arguments, x.options])) for x in (pattern, other))
        if pattern.op != other.op or len(ours) != len(theirs):
            raise Irregular
        for axis, part in enumerate(pattern.arguments[1] if pattern.op == "index" else ()):
            is_count = part == 2 and self._round(pattern.arguments[0]) == 0
            if is_count and number == ROUNDS - 1 and other.arguments[1][axis] == number:
                self.stepping.add((pattern, axis))
        expected = [self.arguments(pattern, number), pattern.options]
        for mine, its in zip(leaves(expected), theirs, strict=True):
            self._match(mine, its, number, found)
        return None

    def arguments(self, node: Node, number: Any) -> tuple[Any, ...]:
        """Those of a node of the pattern, in the round with that number."""
        if node.op != "index":
            return node.arguments
        x, key = node.arguments
        return x, tuple(
            number if (node, d) in self.stepping else part for d, part in enumerate(key)
        )

    def starts(self, pieces: list[Node]) -> list[Node]:
        """Checks each round against the pattern, and returns what the first takes as its state."""
        later: dict[Node, Node] = {}
        for number, piece in reversed(list(enumerate(pieces))):
            found: dict[Node, Node] = {}
            self._match(self.piece, piece, number, found)
            for state, value in later.items():
                self._match(self.updates[state], value, number, found)
            later = {state: found[state] for state in self.updates if state in found}
        if len(later) < len(self.updates):
            raise Irregular
        return list(later.values())


def rolled(builder: Builder, marks: list[int], stack: Node, shape: Shape) -> Node:
    """The loop whose first rounds gave `stack`, and whose whole result has that shape."""
    if stack.op != "stack" or stack.flaw or len(stack.arguments[0]) != ROUNDS:
        raise Irregular
    pieces, axis = stack.arguments[0], stack.options["dim"]
    roller = _Roller(builder, marks, pieces[2])
    starts, counter = roller.starts(pieces), builder.op("input", shape=(), dtype=LONG)
    counter.is_size = True
    sources = sorted(roller.stepping, key=lambda pair: (pair[0].order, pair[1]))
    if not sources or any(node.arguments[0].shape[d] != shape[axis] for node, d in sources):
        raise Irregular
    copies = {x: builder.op("input", shape=x.shape, dtype=x.dtype) for x in roller.updates}
    states = list(copies.values())
    outer = [
        x
        for node in roller.nodes
        for x in node.operands
        if x not in roller.nodes and x not in copies
    ]
    for node in roller.nodes:
        arguments = mapped(
            lambda x: copies.get(x, x) if isinstance(x, Node) else x,
            roller.arguments(node, counter),
        )
        copies[node] = dataclasses.replace(node, arguments=arguments)
    if not all(x in copies for x in (roller.piece, *roller.updates.values())):
        raise Irregular
    updates = [copies[x] for x in roller.updates.values()]
    body = Body(counter, states, [copies[x] for x in roller.nodes], updates, copies[roller.piece])
    count = builder.op("size", sources[0][0].arguments[0], sources[0][1], shape=(), dtype=LONG)
    count.is_size = True
    outer = list(dict.fromkeys(outer))
    return builder.op(
        "loop", count, starts, outer, shape=shape, dtype=stack.dtype, body=body, dim=axis
    )
