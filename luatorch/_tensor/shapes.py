"""Arithmetic on sizes, strides and dimension numbers."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, overload

Shape = tuple[int, ...]
Dims = int | Sequence[int] | None

# A training loop asks about the same few shapes over and over.
_remembered = functools.lru_cache(maxsize=1024)


class Size(tuple[int, ...]):
    """The sizes of a tensor."""

    __module__ = "luatorch"
    __slots__ = ()

    def numel(self) -> int:
        return math.prod(self)

    @overload
    def __getitem__(self, key: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, key: slice) -> "Size": ...
    def __getitem__(self, key: Any) -> Any:
        item = tuple.__getitem__(self, key)
        return Size(item) if isinstance(key, slice) else item

    def __add__(self, other: Any) -> "Size":
        return Size(tuple.__add__(self, other))

    def __radd__(self, other: tuple[int, ...]) -> "Size":
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, times: SupportsIndex) -> "Size":
        return Size(tuple.__mul__(self, times))

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def integers(arguments: Sequence[Any]) -> Shape:
    """The numbers of `f(2, 3)` or of `f((2, 3))`."""
    if len(arguments) == 1 and isinstance(arguments[0], (tuple, list, range)):
        arguments = arguments[0]
    return tuple(map(operator.index, arguments))


def wrap_dim(dim: int, count: int) -> int:
    """A dimension counted from the start. A 0-d tensor counts as a vector."""
    dim, count = operator.index(dim), count or 1
    if not -count <= dim < count:
        raise IndexError(
            f"Dimension out of range (expected to be in range of [{-count}, {count - 1}], "
            f"but got {dim})"
        )
    return dim % count


def wrap_dims(dims: Dims, count: int) -> Shape:
    """Distinct dimensions in the order given. None, or an empty list, means all."""
    listed = () if dims is None else tuple(wrap_dim(d, count) for d in integers([dims]))
    for d in listed:
        if listed.count(d) > 1:
            raise RuntimeError(f"dim {d} appears multiple times in the list of dims")
    return listed if listed and count else tuple(range(count))


def replaced(shape: Shape, dim: int, *sizes: int) -> Shape:
    """The shape with any number of entries in place of one."""
    return shape[:dim] + sizes + shape[dim + 1 :]


@_remembered
def broadcast(a: Shape, b: Shape) -> Shape:
    if a == b:
        return a
    count = max(len(a), len(b))
    a, b = (1,) * (count - len(a)) + a, (1,) * (count - len(b)) + b
    result = list(a)
    for d in reversed(range(count)):
        if a[d] == 1:
            result[d] = b[d]
        elif b[d] != 1 and b[d] != a[d]:
            raise RuntimeError(
                f"The size of tensor a ({a[d]}) must match the size of tensor b ({b[d]}) "
                f"at non-singleton dimension {d}"
            )
    return tuple(result)


@_remembered
def expanded_strides(shape: Shape, strides: Shape, wanted: Shape) -> Shape:
    added = len(wanted) - len(shape)
    if added < 0:
        raise RuntimeError(
            f"the number of sizes provided ({len(wanted)}) must be greater or equal to the "
            f"number of dimensions in the tensor ({len(shape)})"
        )
    result = [0] * len(wanted)
    for d, size in enumerate(shape, added):
        if size == wanted[d]:
            result[d] = strides[d - added]
        elif size != 1:
            raise RuntimeError(
                f"The expanded size of the tensor ({wanted[d]}) must match the existing size "
                f"({size}) at non-singleton dimension {d}.  Target sizes: {list(wanted)}.  "
                f"Tensor sizes: {list(shape)}"
            )
    return tuple(result)


@_remembered
def infer(wanted: Shape, count: int) -> Shape:
    """The shape of `count` elements, with a size of -1 worked out."""
    known = math.prod(wanted)
    if min(wanted, default=0) < 0:
        if min(wanted) < -1:
            raise RuntimeError(f"invalid shape dimension {min(wanted)}")
        if wanted.count(-1) > 1:
            raise RuntimeError("only one dimension can be inferred")
        if known == 0 == count:
            raise RuntimeError(
                f"cannot reshape tensor of 0 elements into shape {list(wanted)} because the "
                "unspecified dimension size -1 can be any value and is ambiguous"
            )
        if known and count % known == 0:
            return replaced(wanted, wanted.index(-1), count // -known)
    elif known == count:
        return wanted
    raise RuntimeError(f"shape '{list(wanted)}' is invalid for input of size {count}")


def view_strides(shape: Shape, strides: Shape, wanted: Shape) -> list[int] | None:
    """Strides that show the same elements under other sizes, or None if a copy is needed."""
    if 0 in shape:
        return []
    # Runs of evenly spaced elements, as (length, step). A new dimension must lie within one.
    runs: list[tuple[int, int]] = []
    for size, step in zip(shape, strides, strict=True):
        if size == 1:
            continue
        if runs and runs[-1][1] == size * step:
            size *= runs.pop()[0]
        runs.append((size, step))
    result, left, step = [], 1, 1
    for size in reversed(wanted):
        if left == 1 and size != 1:
            left, step = runs.pop()
        if left % size:
            return None
        result.append(step)
        left, step = left // size, step * size
    return result[::-1]
