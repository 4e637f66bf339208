"""Makes nodes, in the form that a person would write: a detour of views becomes none."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._convert.graph.nodes import Node, Scope, nodes_in
from luatorch._convert.graph.sizes import Shape, Size, product, varies

BOOL, LONG = np.dtype(np.bool_), np.dtype(np.int64)
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
REDUCTIONS = ("sum", "mean", "prod", "var", "std", "norm")
WHOLE = slice(None)
# With this number as the second operand, the result is the first.
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "div": 1, "pow": 1}


def without(shape: Shape, axis: int) -> Shape:
    return (*shape[:axis], *shape[axis + 1 :])


def replaced(shape: Shape, axis: int, size: Size) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def inserted(shape: Shape, axis: int, size: Size = 1) -> Shape:
    return (*shape[:axis], size, *shape[axis:])


def _broadcast(operands: Sequence[Any]) -> Shape:
    shapes = [reversed(node.shape) for node in nodes_in(list(operands))]
    columns = itertools.zip_longest(*shapes, fillvalue=1)
    return tuple(next((size for size in sizes if size != 1), 1) for sizes in columns)[::-1]


class Builder:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.made: list[Node] = []
        # A loop's first state must not be simplified away. It is "filled" until the loop is found.
        self.keeps_fills = False

    def op(
        self,
        op: str,
        *arguments: Any,
        shape: Shape | None = None,
        dtype: Any = None,
        **options: Any,
    ) -> Node:
        """Adds an operation. By default its result is like its first operand."""
        operands = list(nodes_in([arguments, options]))
        shape = operands[0].shape if shape is None else tuple(shape)
        dtype = np.dtype(dtype or operands[0].dtype)
        node = Node(op, arguments, options, shape, dtype, self.scope, len(self.made))
        self.made.append(node)
        node.flaw = max(nodes_in([x.flaw for x in operands]), key=lambda x: x.order, default=None)
        return node

    def several(
        self, op: str, results: Sequence[tuple[Shape, Any]], *arguments: Any, **options: Any
    ) -> list[Node]:
        """Adds an operation whose results have these shapes and types."""
        whole = self.op(op, *arguments, shape=(), dtype=np.object_, **options)
        return [
            self.op("item", whole, position, shape=shape, dtype=dtype)
            for position, (shape, dtype) in enumerate(results)
        ]

    def flawed(self, reason: str, shape: Shape, dtype: Any) -> Node:
        node = self.op("flaw", shape=shape, dtype=dtype, reason=reason)
        node.flaw = node
        return node

    def tensor(self, array: NDArray[Any], name: str | None = None, **options: Any) -> Node:
        node = self.op("tensor", shape=array.shape, dtype=array.dtype, **options)
        node.array, node.name = array, name
        return node

    def full(self, shape: Shape, value: Any, dtype: Any) -> Node:
        return self.op("filled" if self.keeps_fills else "full", value, shape=shape, dtype=dtype)

    def made_by(self, x: Any, *ops: str) -> bool:
        """Whether `x` is one of these operations, and of the present layer or one inside it."""
        return isinstance(x, Node) and x.op in ops and self.scope in x.scope.lineage()

    def cast(self, x: Node, dtype: Any) -> Node:
        if self.made_by(x, "cast") and np.can_cast(x.arguments[0].dtype, x.dtype):
            x = x.arguments[0]
        if x.op == "full" and x.dtype != dtype and not varies(x.arguments[0]):
            return self.full(x.shape, np.array(x.arguments[0]).astype(dtype).item(), dtype)
        return x if x.dtype == dtype else self.op("cast", x, dtype=dtype)

    def _spared(self, x: Node) -> Node:
        """`x` before it was expanded, and without the leading dimensions that broadcasting adds."""
        x = x.arguments[0] if self.made_by(x, "expand") else x
        source = x.arguments[0] if self.made_by(x, "reshape") else x
        return source if (1,) * (x.rank - source.rank) + source.shape == x.shape else x

    def each(self, op: str, *given: Any, dtype: Any = None) -> Node:
        """An operation on each element of its operands, which broadcast."""
        shape, operands = _broadcast(given), list(given)
        dtype = dtype or (BOOL if op in COMPARISONS else next(nodes_in(given)).dtype)
        if op == "mul" and any(x.op == "full" and x.arguments[0] == 0 for x in nodes_in(given)):
            return self.full(shape, 0, dtype)
        for i, x in enumerate(given):
            if isinstance(x, Node):
                as_number = x.op == "full" and op in (*_NEUTRAL, *COMPARISONS)
                operands[i] = x.arguments[0] if as_number else self._spared(x)
                operands[i] = operands[i] if _broadcast(operands) == shape else x
        if op in ("add", "mul") and not isinstance(operands[0], Node):
            operands.reverse()
        if op in _NEUTRAL and operands[1] == _NEUTRAL[op]:
            return self.cast(operands[0], dtype)
        if op == "mul" and operands[1] == -1:
            return self.op("neg", operands[0])
        return self.op(op, *operands, shape=shape, dtype=dtype)

    def reshape(self, x: Node, shape: Shape) -> Node:
        shape = tuple(shape)
        if x.shape != shape and self.made_by(x, "reshape"):
            x = x.arguments[0]
        if x.shape == shape:
            return x
        if x.op == "full":
            return self.full(shape, x.arguments[0], x.dtype)
        is_kept = self.made_by(x, *REDUCTIONS) and x.options["keepdim"]
        if is_kept and shape == without(x.shape, x.options["dim"]):
            return self.op(x.op, *x.arguments, shape=shape, **x.options | {"keepdim": False})
        return self.op("reshape", x, shape=shape)

    def permute(self, x: Node, order: Sequence[int]) -> Node:
        if self.made_by(x, "permute"):
            x, order = x.arguments[0], [x.arguments[1][axis] for axis in order]
        shape, moved = tuple(x.shape[d] for d in order), [d for d in order if x.shape[d] != 1]
        if x.op == "full":
            return self.full(shape, x.arguments[0], x.dtype)
        if moved == sorted(moved):
            return self.reshape(x, shape)
        return self.op("permute", x, tuple(order), shape=shape)

    def transpose(self, x: Node, a: int, b: int) -> Node:
        order = list(range(x.rank))
        order[a], order[b] = order[b], order[a]
        return self.permute(x, order)

    def expand(self, x: Node, shape: Shape) -> Node:
        if x.op == "full":
            return self.full(shape, x.arguments[0], x.dtype)
        return x if x.shape == tuple(shape) else self.op("expand", x, shape=shape)

    def index(self, x: Node, parts: Sequence[Size | slice]) -> Node:
        """Each part is a position, or a slice with both ends."""
        shape, key = [], []
        for size, part in zip(x.shape, parts, strict=True):
            if isinstance(part, slice):
                step = part.step or 1
                shape.append((part.stop - part.start + step - 1) // step)
                stop = None if part.stop == size else _from_an_end(part.stop, size)
                part = slice(_from_an_end(part.start, size) or None, stop, part.step)
            key.append(part if isinstance(part, slice) else _from_an_end(part, size))
        if x.op == "full":
            return self.full(tuple(shape), x.arguments[0], x.dtype)
        if product(shape) == product(x.shape):
            return self.reshape(x, tuple(shape))
        return self.op("index", x, tuple(key), shape=tuple(shape))

    def narrow(self, x: Node, axis: int, part: Size | slice) -> Node:
        return self.index(x, replaced(tuple(slice(0, size) for size in x.shape), axis, part))

    def pad(self, x: Node, amounts: Sequence[tuple[Size, Size]], mode: str, value: Any = 0) -> Node:
        """`amounts` go before and after each of the last dimensions."""
        amounts = [(0, 0)] * (x.rank - len(amounts)) + list(amounts)
        shape = tuple(size + a + b for size, (a, b) in zip(x.shape, amounts, strict=True))
        if (
            self.made_by(x, "pad")
            and mode == "constant"
            and x.options == {"mode": mode, "value": value}
        ):
            pairs = list(zip(amounts, x.arguments[1], strict=True))
            if all((0, 0) in pair for pair in pairs):
                x, amounts = x.arguments[0], [(a + c, b + d) for (a, b), (c, d) in pairs]
        if all(pair == (0, 0) for pair in amounts):
            return x
        return self.op("pad", x, tuple(amounts), shape=shape, mode=mode, value=value)

    def cat(self, parts: Sequence[Node], axis: int) -> Node:
        if len(parts) == 1:
            return parts[0]
        length = sum(part.shape[axis] for part in parts)
        shape = replaced(parts[0].shape, axis, length)
        inner = [i for i, part in enumerate(parts) if part.op != "full"]
        values = {part.arguments[0] for part in parts if part.op == "full"}
        if len(inner) == len(values) == 1:
            before = sum(part.shape[axis] for part in parts[: inner[0]])
            ends = before, length - before - parts[inner[0]].shape[axis]
            amounts = replaced(((0, 0),) * len(shape), axis, ends)
            return self.pad(parts[inner[0]], amounts, "constant", values.pop())
        plain = without(shape, axis)
        if all(self.made_by(x, "reshape") and x.arguments[0].shape == plain for x in parts):
            return self.op("stack", [x.arguments[0] for x in parts], shape=shape, dim=axis)
        return self.op("cat", list(parts), shape=shape, dim=axis)


def _from_an_end(position: Size, size: Size) -> Size:
    """The position, counted from the end if that makes it the same in every trial."""
    return position - size if varies(position) and not varies(position - size) else position
