"""Ops whose result shares the storage of their input."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from luatorch._autograd.aliasing import Aliases, Window
from luatorch._autograd.graph import identity, make_node, tracks
from luatorch._native.core import dense_view
from luatorch._tensor import dtypes
from luatorch._tensor.export import attribute, function, method, public
from luatorch._tensor.placement import engine_arrays
from luatorch._tensor.shapes import (
    Dims,
    Shape,
    Size,
    broadcast,
    expanded_strides,
    infer,
    integers,
    replaced,
    view_strides,
    wrap_dim,
    wrap_dims,
)
from luatorch._tensor.tensor import Tensor

Rule = Callable[[Tensor], Tensor]


def view_of(
    x: Tensor, name: str, rule: Rule, shape: Shape, strides: Sequence[int], shift: int = 0
) -> Tensor:
    out = x._strided(shape, strides, shift)
    out._mark_view_of(x)
    if tracks(x):
        out._attach(make_node(name, None, [(x, rule)]))
    return out


def placed(shape: Shape, take: Callable[..., Tensor], *arguments: Any) -> Rule:
    """The rule of a view that leaves elements out: the gradient goes into that view of zeros."""

    def rule(gradient: Tensor) -> Tensor:
        whole = gradient.new_zeros(shape)
        take(whole, *arguments).copy_(gradient)
        return whole

    return rule


def _back_to(shape: Shape) -> Rule:
    return lambda gradient: reshape(gradient, shape)


def _reshaped(x: Tensor, name: str, shape: Shape, strides: Sequence[int]) -> Tensor:
    return view_of(x, name, _back_to(x._shape), shape, strides)


def _adopted(out: Tensor, x: Tensor) -> Tensor:
    """`_reshaped`, for a view that has been made already."""
    out._mark_view_of(x)
    if (x._requires_grad or x._root is not None) and tracks(x):
        out._attach(make_node("View", None, [(x, _back_to(x._shape))]))
    return out


def _strides_for(x: Tensor, shape: Shape) -> Sequence[int] | None:
    return () if x.is_contiguous() else view_strides(x._shape, x._steps, shape)


@method()
def view(x: Tensor, *shape: Any, size: Any = None, dtype: Any = None) -> Tensor:
    """The same elements under other sizes, one of which may be -1; or the same bytes in a dtype."""
    if dtype is size is None and (out := dense_view(Tensor, x, shape)) is not None:
        return _adopted(out, x)
    if dtype or (shape and isinstance(shape[0], dtypes.DType)):
        return _reinterpreted(x, dtype or shape[0])
    wanted = infer(integers(shape if size is None else [size]), x.numel())
    if (strides := _strides_for(x, wanted)) is None:
        raise RuntimeError(
            "view size is not compatible with input tensor's size and stride (at least one "
            "dimension spans across two contiguous subspaces). Use .reshape(...) instead."
        )
    return _reshaped(x, "View", wanted, strides)


def _reinterpreted(x: Tensor, dtype: dtypes.DType) -> Tensor:
    try:
        if x._device:
            out: Tensor = engine_arrays().reinterpreted(Tensor, x, dtype)
        else:
            out = Tensor._wrap(x._array().view(dtype._numpy))
    except ValueError as error:
        raise RuntimeError(f"cannot view {x.dtype} as {dtype}: {error}") from None
    out._counter = x._shared_counter()
    return out


@public()
def reshape(x: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
    """`view`, with a copy if the strides do not allow one."""
    if shape is None and (out := dense_view(Tensor, x, sizes)) is not None:
        return _adopted(out, x)
    wanted = infer(integers(sizes if shape is None else [shape]), x.numel())
    if (strides := _strides_for(x, wanted)) is None:
        return _reshaped(x.clone(), "UnsafeView", wanted, ())
    return _reshaped(x, "View", wanted, strides)


@method()
def view_as(x: Tensor, other: Tensor) -> Tensor:
    return view(x, other._shape)


@method()
def reshape_as(x: Tensor, other: Tensor) -> Tensor:
    return reshape(x, other._shape)


@public("flatten")
def flatten(x: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merges the dimensions from `start_dim` to `end_dim`."""
    shape = x._shape
    first, last = wrap_dim(start_dim, len(shape)), wrap_dim(end_dim, len(shape))
    if first > last:
        raise RuntimeError("flatten() has invalid args: start_dim cannot come after end_dim")
    if first == last and shape:
        return x
    return reshape(x, (*shape[:first], math.prod(shape[first : last + 1]), *shape[last + 1 :]))


@public()
def ravel(x: Tensor) -> Tensor:
    return view(x.contiguous(), -1)


@public()
def unflatten(x: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Splits one dimension into several."""
    dim = x._existing(dim)
    return view(x, replaced(x._shape, dim, *infer(integers([sizes]), x._shape[dim])))


def _reordered(x: Tensor, name: str, order: Sequence[int]) -> Tensor:
    shape, strides = x._shape, x._steps

    def rule(gradient: Tensor) -> Tensor:
        return _reordered(gradient, name, sorted(range(len(order)), key=order.__getitem__))

    return view_of(x, name, rule, tuple([shape[d] for d in order]), [strides[d] for d in order])


@public()
def permute(x: Tensor, *order: Any, dims: Any = None) -> Tensor:
    """Reorders the dimensions."""
    count = x.ndim
    wrapped = [wrap_dim(d, count) for d in integers(order if dims is None else [dims])]
    if sorted(wrapped) != list(range(count)):
        raise RuntimeError(f"permute(): {wrapped} is not an ordering of {count} dimensions")
    return _reordered(x, "Permute", wrapped)


@public("transpose", "swapaxes", "swapdims")
def transpose(x: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swaps two dimensions."""
    order = list(range(x.ndim))
    a, b = wrap_dim(dim0, len(order)), wrap_dim(dim1, len(order))
    if order:
        order[a], order[b] = b, a
    return _reordered(x, "Transpose", order)


@public()
def t(x: Tensor) -> Tensor:
    """The transpose of a matrix."""
    if (count := x.ndim) > 2:
        raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {count}D")
    return _reordered(x, "T", range(count)[::-1])


attribute("T", lambda x: _reordered(x, "Permute", range(x.ndim)[::-1]))
attribute("mT", lambda x: transpose(x, -2, -1))


@public("movedim", "moveaxis")
def movedim(x: Tensor, source: Dims, destination: Dims) -> Tensor:
    """Moves dimensions to new places, and keeps the order of the others."""
    sources, places = wrap_dims(source, x.ndim), wrap_dims(destination, x.ndim)
    if len(sources) != len(places):
        raise RuntimeError(f"movedim: {source} and {destination} must have equal lengths")
    order = [d for d in range(x.ndim) if d not in sources]
    for place, d in sorted(zip(places, sources, strict=True)):
        order.insert(place, d)
    return _reordered(x, "Permute", order)


@public()
def squeeze(x: Tensor, *dims: Any, dim: Dims = None) -> Tensor:
    """Removes all dimensions of size 1, or those of them that are listed."""
    shape, strides = x._shape, x._steps
    chosen = wrap_dims(integers(dims) if dims else dim, len(shape))
    kept = [d for d, size in enumerate(shape) if size != 1 or d not in chosen]
    name = "Squeeze" if dim is None and not dims else "Squeeze1"
    return _reshaped(x, name, tuple(shape[d] for d in kept), [strides[d] for d in kept])


@public()
def unsqueeze(x: Tensor, dim: int) -> Tensor:
    """Inserts a dimension of size 1."""
    shape, strides = x._shape, x._steps
    d = wrap_dim(dim, len(shape) + 1)
    step = shape[d] * strides[d] if d < len(shape) else 1
    return _reshaped(
        x, "Unsqueeze", (*shape[:d], 1, *shape[d:]), (*strides[:d], step, *strides[d:])
    )


@method()
def expand(x: Tensor, *sizes: Any, size: Any = None) -> Tensor:
    """Repeats dimensions of size 1, and adds leading ones, without copying. -1 keeps a size."""
    shape, wanted = x._shape, integers(sizes if size is None else [size])
    added = len(wanted) - len(shape)
    wanted = tuple(
        shape[d - added] if n == -1 and d >= added >= 0 else n for d, n in enumerate(wanted)
    )
    if min(wanted, default=0) < 0:
        raise RuntimeError(f"cannot expand a tensor of size {list(shape)} to {list(wanted)}")
    return view_of(x, "Expand", identity, wanted, expanded_strides(shape, x._steps, wanted))


@method()
def expand_as(x: Tensor, other: Tensor) -> Tensor:
    return expand(x, other._shape)


@public()
def broadcast_to(x: Tensor, size: Sequence[int]) -> Tensor:
    return expand(x, size)


@function()
def broadcast_shapes(*shapes: Any) -> Size:
    """The shape that tensors of these shapes broadcast to."""
    result: Shape = ()
    for shape in shapes:
        result = broadcast(result, integers([shape]))
    return Size(result)


@function()
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Each tensor expanded to the common shape."""
    shape = broadcast_shapes(*[x._shape for x in tensors])
    return tuple(expand(x, shape) for x in tensors)


def position(index: int, dim: int, size: int) -> int:
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for dimension {dim} with size {size}")
    return index % size


@public()
def select(x: Tensor, dim: int, index: int) -> Tensor:
    """The slice at `index`, without that dimension."""
    shape, strides, d = x._shape, x._steps, x._existing(dim)
    at = position(operator.index(index), d, shape[d])
    rule = placed(shape, select, d, at)
    return view_of(x, "Select", rule, replaced(shape, d), replaced(strides, d), at * strides[d])


@public()
def narrow(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    """The `length` slices from `start` on."""
    shape, strides, d = x._shape, x._steps, x._existing(dim)
    first, length = operator.index(start), operator.index(length)
    if abs(first) > shape[d]:
        raise IndexError(f"start out of range (expected at most {shape[d]}, but got {first})")
    first += shape[d] if first < 0 else 0
    if not 0 <= length <= shape[d] - first:
        raise RuntimeError(
            f"start ({first}) + length ({length}) exceeds dimension size ({shape[d]})."
        )
    rule = placed(shape, narrow, d, first, length)
    return view_of(x, "Slice", rule, replaced(shape, d, length), strides, first * strides[d])


@public()
def diagonal(x: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """The diagonal of two dimensions, as a new last one. A positive offset is above the main."""
    shape, strides = x._shape, x._steps
    a, b = wrap_dim(dim1, len(shape)), wrap_dim(dim2, len(shape))
    if a == b:
        raise RuntimeError(f"diagonal dimensions cannot be identical {dim1}, {dim2}")
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(shape[a] - row, shape[b] - column), 0)
    kept = [d for d in range(len(shape)) if d not in (a, b)]
    return view_of(
        x,
        "Diagonal",
        placed(shape, diagonal, offset, a, b),
        (*[shape[d] for d in kept], length),
        (*[strides[d] for d in kept], strides[a] + strides[b]),
        row * strides[a] + column * strides[b] if length else 0,
    )


def _windowed(x: Tensor, name: str, shape: Shape, strides: Shape, shift: int) -> Tensor:
    out = x._strided(shape, strides, shift)
    out._mark_view_of(x)
    if tracks(x):
        out._attach(make_node(name, None, [(x, Aliases(out, x).to_base)]))
    return out


@method()
def unfold(x: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Every window of `size` slices, `step` apart, as a new last dimension."""
    shape, strides, d = x._shape, x._steps, x._existing(dimension)
    if not 0 <= size <= shape[d] or step <= 0:
        raise RuntimeError(
            f"cannot take windows of size {size} and step {step} from dimension {d} of size "
            f"{shape[d]}"
        )
    sizes = (*replaced(shape, d, (shape[d] - size) // step + 1), size)
    return _windowed(x, "Unfold", sizes, (*replaced(strides, d, step * strides[d]), strides[d]), 0)


@public()
def as_strided(x: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
    """Any view of the storage of `x`."""
    own = x.storage_offset()
    offset = own if storage_offset is None else storage_offset
    shape, strides, storage = integers([size]), integers([stride]), x._storage
    if len(shape) != len(strides) or min((*shape, *strides, offset)) < 0:
        raise RuntimeError(
            f"as_strided: invalid sizes {shape}, strides {strides} or offset {offset}"
        )
    length = storage._header.size if storage else 0
    if 0 not in shape and Window(shape, strides, offset).end > length:
        raise RuntimeError(
            f"setStorage: sizes {list(shape)}, strides {list(strides)} and storage offset {offset} "
            f"are out of bounds for a storage of {length} elements"
        )
    return _windowed(x, "AsStrided", shape, strides, offset - own)


def _in_place(op: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def change(x: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        """Gives `x` itself the layout of this view."""
        if tracks(x):
            x._require_rewritable()
        result = op(x, *arguments, **keywords)
        x._become(result)
        x._count_write()
        if result._node is not None:
            x._attach(result._node)
        return x

    return change


for _op in (squeeze, unsqueeze, transpose, t):
    method(f"{_op.__name__}_")(_in_place(_op))
