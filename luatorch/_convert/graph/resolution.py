"""Finishes a graph: each number that varied with the trials becomes a formula over sizes.

The formula is the simplest that fits every trial. The check on another input confirms it.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from luatorch._convert.graph.builder import LONG, inserted, without
from luatorch._convert.graph.nodes import Node, mapped, needed, nodes_in
from luatorch._convert.graph.sizes import (
    Size,
    SizeDependent,
    Varying,
    across,
    at,
    varies,
)

_MOST_ANCESTORS, _MOST_SIZES, _LARGEST_DIVISOR = 40, 10, 8
Formula = Any  # a number, (node, dimension), or (operation, formula, formula)


def _near(node: Node) -> Iterator[Node]:
    """The tensors whose sizes `node` may use, the nearest first."""
    yield from node.operands
    yield from node.scope.arguments
    ancestors = node.operands
    for ancestor in itertools.islice(ancestors, _MOST_ANCESTORS):
        if node.scope in ancestor.scope.lineage():
            yield ancestor
            ancestors.extend(ancestor.operands)
    for scope in node.scope.lineage()[1:]:
        yield from scope.arguments


def _terms(sizes: dict[Size, Formula]) -> Iterator[tuple[Size, Formula]]:
    pairs = list(itertools.combinations_with_replacement(sizes.items(), 2))
    yield from sizes.items()
    yield from ((a * b, ("mul", f, g)) for (a, f), (b, g) in pairs)
    for (a, f), (b, g), (c, h) in itertools.combinations(sizes.items(), 3):
        yield a * b * c, ("mul", ("mul", f, g), h)


def _offset(formula: Formula, amount: int) -> Formula:
    return ("add" if amount > 0 else "sub", formula, abs(amount)) if amount else formula


def _whole_formulas(value: Size, sizes: dict[Size, Formula]) -> Iterator[Formula]:
    if value in sizes:
        yield sizes[value]
    for term, formula in _terms(sizes):
        if value % term == 0 and not varies(factor := value // term):
            yield formula if factor == 1 else ("mul", formula, factor)
        elif not varies(value - term):
            yield _offset(formula, value - term)
    for (a, f), (b, g) in itertools.permutations(sizes.items(), 2):
        if value in (a + b, a - b):
            yield "add" if value == a + b else "sub", f, g
    for (size, formula), divisor in itertools.product(
        sizes.items(), range(2, _LARGEST_DIVISOR + 1)
    ):
        for extra in (0, divisor - 1):
            if not varies(rest := value - (size + extra) // divisor):
                yield _offset(("floordiv", _offset(formula, extra), divisor), rest)
    for (size, formula), factor in itertools.product(sizes.items(), range(2, _LARGEST_DIVISOR + 1)):
        if not varies(rest := value - size * factor):
            yield _offset(("mul", formula, factor), rest)


def _is_steady(value: Size) -> bool:
    return all(math.isclose(at(value, 0), x, rel_tol=1e-9) for x in getattr(value, "values", ()))


def _formulas(value: Varying, sizes: dict[Size, Formula]) -> Iterator[Formula]:
    if all(float(number).is_integer() for number in value.values):
        yield from _whole_formulas(across(int, value), sizes)
    for power in (1, 0.5):
        for size, formula in _terms(sizes):
            term, formula = (
                across(pow, size, power),
                formula if power == 1 else ("pow", formula, power),
            )
            if _is_steady(value * term):
                yield "div", float(f"{at(value * term, 0):.14g}"), formula
            if _is_steady(ratio := across(lambda a, b: a / b, value, term)):
                factor = float(f"{at(ratio, 0):.14g}")
                yield formula if factor == 1 else ("mul", formula, factor)


class _Resolver:
    def __init__(self) -> None:
        self._made: dict[Any, Node] = {}

    def _node(self, formula: Formula, user: Node) -> Any:
        if not isinstance(formula, tuple):
            return formula
        made = self._made.get((user.scope, formula))
        if not made or made.order > user.order:
            op, *parts = ("size", *formula) if isinstance(formula[0], Node) else formula
            parts = [self._node(part, user) for part in parts]
            order = max([user.order - 0.5, *(part.order + 1e-3 for part in nodes_in(parts))])
            node = Node(op, tuple(parts), {}, (), LONG, user.scope, order, is_size=True)
            self._made[user.scope, formula] = node
        return self._made[user.scope, formula]

    def _resolved(self, value: Any, user: Node) -> Any:
        if not isinstance(value, Varying):
            return value
        sizes: dict[Size, Formula] = {}
        for node in _near(user):
            for axis, size in enumerate(node.shape):
                if varies(size) and len(sizes) < _MOST_SIZES and node.op not in ("layer", "flaw"):
                    sizes.setdefault(size, (node, axis))
        for formula in _formulas(value, sizes):
            return self._node(formula, user)
        raise SizeDependent

    def resolve(self, node: Node) -> None:
        _spell_out(node)
        try:
            node.arguments, node.options = mapped(
                lambda value: self._resolved(value, node), (node.arguments, node.options)
            )
        except SizeDependent:
            reason = "it computes a number from the sizes of its input in a way that is unknown"
            node.op, node.arguments = "flaw", tuple(node.operands)
            node.options = {"reason": reason}


def _spell_out_reshape(node: Node) -> None:
    x, shape = node.arguments[0], node.shape
    if node.rank > 1 and x.rank > node.rank and shape[:-1] == x.shape[: node.rank - 1]:
        node.op, node.arguments = "flatten", (x, node.rank - 1)
        return
    for axis in range(max(node.rank, x.rank)):
        if axis < node.rank and shape == inserted(x.shape, axis):
            node.op, node.arguments = "unsqueeze", (x, axis)
            return
        if axis < x.rank and x.shape[axis] == 1 and shape == without(x.shape, axis):
            node.op, node.arguments = "squeeze", (x, axis)
            return
    varying = [axis for axis, size in enumerate(shape) if varies(size)]
    foreign = [axis for axis in varying if shape[axis] not in x.shape] or varying
    left = (
        foreign[0] if foreign and (len(varying) == 1 or shape[foreign[0]] not in x.shape) else None
    )
    node.arguments = x, tuple(-1 if axis == left else size for axis, size in enumerate(shape))


def _spell_out(node: Node) -> None:
    """Gives the operations that only have a shape their arguments."""
    if node.op == "reshape":
        _spell_out_reshape(node)
    elif node.op == "expand":
        x = node.arguments[0]
        sizes = [-1 if a == b else a for a, b in zip(node.shape, x.shape, strict=True)]
        node.arguments = x, tuple(sizes)
    elif node.op == "full":
        # It goes where another tensor is, which may be a GPU.
        tensors = list(_near(node))
        like = next((x for x in tensors if x.dtype == node.dtype), tensors[0])
        node.arguments = like, node.shape, node.arguments[0]


def _drop_unused_indices(nodes: list[Node]) -> None:
    wanted = {node.arguments[0] for node in nodes if node.op == "item" and node.arguments[1]}
    for node in nodes:
        whole = node.arguments[0] if node.op == "item" else None
        if whole and whole.options.get("return_indices") and whole not in wanted:
            node.op, node.arguments = whole.op, whole.arguments
            node.options = {k: v for k, v in whole.options.items() if k != "return_indices"}


def finished(output: Any) -> list[Node]:
    """The nodes that `output` needs, in order, with no `Varying` left in their arguments."""
    resolver, done = _Resolver(), set[Node]()
    _drop_unused_indices(needed(nodes_in(output)))
    # A size may come from a tensor that nothing else needed.
    while waiting := [node for node in needed(nodes_in(output)) if node not in done]:
        for node in waiting:
            resolver.resolve(node)
        done.update(waiting)
    return needed(nodes_in(output))
