"""Reading and writing through masks and tensors of indices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._autograd.graph import identity, record, record_write, tracks
from luatorch._native.library import KernelError, kernels
from luatorch._tensor import dtypes
from luatorch._tensor.conversion import constant, converted, fitting, operand, together
from luatorch._tensor.export import copying, function, method, public, require_tensor, with_twin
from luatorch._tensor.placement import engine_arrays, host_arrays
from luatorch._tensor.shapes import Shape, broadcast, replaced, wrap_dim
from luatorch._tensor.tensor import Tensor


def _require_mask(name: str, mask: Tensor) -> None:
    require_tensor(name, "mask", mask)
    if mask.dtype is not dtypes.boolean:
        raise RuntimeError(f"{name} expected a boolean mask, but got one with dtype {mask.dtype}")


def _value(value: Any, x: Tensor) -> Tensor:
    """A number or a 0-d tensor to store in `x`."""
    if not isinstance(value, Tensor):
        return constant(fitting(value, x.dtype), x.dtype, x._device)
    if value._shape:
        raise RuntimeError(
            f"expected a 0-dimensional value tensor, but got {value.ndim} dimensions"
        )
    return value.to(x.dtype)


def _where_true(gradient: Tensor, condition: Tensor) -> Tensor:
    return choose(condition, gradient, constant(0, gradient.dtype, gradient._device))


def _where_false(gradient: Tensor, condition: Tensor) -> Tensor:
    return choose(condition, constant(0, gradient.dtype, gradient._device), gradient)


def choose(condition: Tensor, x: Tensor, y: Tensor, name: str = "Where") -> Tensor:
    shape = broadcast(broadcast(condition._shape, x._shape), y._shape)
    on_gpu = condition._device or x._device or y._device
    chosen, *choices = together(condition, x, y) if on_gpu else (condition, x, y)
    working = dtypes.computed_as(x.dtype)
    out = Tensor._blank(working, not shape)
    choices = [converted(choice, working)._stretched(shape) for choice in choices]
    kernels.where(out, chosen._stretched(shape), *choices)
    out = converted(out, x.dtype)
    return record(out, name, (x, _where_true, condition), (y, _where_false, condition))


@function()
def where(condition: Tensor, x: Any = None, other: Any = None) -> Any:
    """`x` where the condition holds, else `other`. With neither, the indices where it holds."""
    if x is None and other is None:
        return nonzero(condition, as_tuple=True)
    require_tensor("where", "condition", condition)
    if condition.dtype is not dtypes.uint8:
        _require_mask("where", condition)
    choices = operand(x, "where"), operand(other, "where")
    dtype = dtypes.result_type(*choices)
    a, b = (
        v.to(dtype) if isinstance(v, Tensor) else constant(fitting(v, dtype), dtype)
        for v in choices
    )
    return choose(condition, a, b)


@method("where")
def _where_method(x: Tensor, condition: Tensor, other: Any) -> Tensor:
    """`x` where the condition holds, else `other`."""
    chosen: Tensor = where(condition, x, other)
    return chosen


@public()
def masked_fill(x: Tensor, mask: Tensor, value: Any) -> Tensor:
    """`value` where the mask is true, else `x`."""
    _require_mask("masked_fill", mask)
    return choose(mask, _value(value, x), x, "MaskedFill")


@method()
def masked_fill_(x: Tensor, mask: Tensor, value: Any) -> Tensor:
    return x.copy_(masked_fill(x, x._apart(mask), value))


@public()
def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    """The elements where the mask is true, as a vector."""
    _require_mask("masked_select", mask)
    shape = broadcast(x._shape, mask._shape) or (1,)
    return x.expand(shape)[mask.expand(shape)]


@copying()
def masked_scatter_(x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """Writes the leading elements of `source` to the places where the mask is true."""
    _require_mask("masked_scatter", mask)
    mask = mask.expand(x._shape)
    if (count := int(mask.sum())) > source.numel():
        raise RuntimeError("Number of elements of source < number of ones in mask")
    x[mask] = source.reshape(-1)[:count]
    return x


@public("nonzero", "argwhere")
def nonzero(x: Tensor, *, as_tuple: bool = False) -> Any:
    """The indices of the elements that are not 0: a row for each, or a vector per dimension."""
    if x._device:
        rows = engine_arrays().nonzero(
            Tensor._blank(dtypes.int64), x.view(1) if as_tuple and not x.ndim else x
        )
        return rows.unbind(1) if as_tuple else rows
    if as_tuple:
        return tuple(map(Tensor._wrap, np.nonzero(np.atleast_1d(x._array()))))
    return Tensor._wrap(np.ascontiguousarray(np.argwhere(x._array())))


def _long(name: str, index: Tensor) -> Tensor:
    require_tensor(name, "index", index)
    if index.dtype not in (dtypes.int64, dtypes.int32) and index.numel():
        raise RuntimeError(f"{name}(): Expected dtype int32 or int64 for index")
    return converted(index, dtypes.int64)


def _vector(name: str, index: Tensor) -> Tensor:
    index = _long(name, index)
    if index.ndim > 1:
        raise IndexError(f"{name}(): Index is supposed to be a vector")
    return index


def with_index_errors(kernel: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a kernel, for an op in which PyTorch makes an index out of range an IndexError."""
    try:
        return kernel(*arguments)
    except KernelError as error:
        if "out of range" in str(error):
            raise IndexError(str(error)) from None
        raise


def _require_source(name: str, x: Tensor, source: Tensor) -> None:
    require_tensor(name, "source", source)
    if source.dtype is not x.dtype:
        raise RuntimeError(
            f"{name}(): Expected self.dtype ({x.dtype}) to be equal to src.dtype ({source.dtype})"
        )


def _add_with(kernel: Any, x: Tensor, d: int, index: Tensor, source: Tensor) -> None:
    """Halves and booleans are added in a wider type."""
    wide = {dtypes.float16: dtypes.float32, dtypes.boolean: dtypes.int64}.get(x.dtype, x.dtype)
    totals = converted(x, wide)
    kernel(totals, d, index, converted(source, wide), 0)
    if totals is not x:
        x.data.copy_(totals)


@public()
def index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """The listed slices along a dimension."""
    shape, index = x._shape, _vector("index_select", index)
    d, out = wrap_dim(dim, len(shape)), Tensor._blank(x.dtype, x._scalar)
    with_index_errors(kernels.index_select, out, x, d, index, 0)
    return record(
        out, "IndexSelect", (x, lambda g, i: index_add_(g.new_zeros(shape), d, i, g), index)
    )


def _before_slices(name: str, x: Tensor, d: int, index: Tensor, source: Tensor) -> None:
    _require_source(name, x, source)
    if (source._shape or (1,)) != replaced(x._shape, d, index.numel()):
        raise RuntimeError(
            f"{name}(): a source of size {list(source._shape)} does not fit {index.numel()} "
            f"indices into dimension {d} of a tensor of size {list(x._shape)}"
        )
    x._before_write(source)


@copying()
def index_add_(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """Adds the slices of `source` to the listed slices."""
    d, index = wrap_dim(dim, x.ndim), _vector("index_add", index)
    source = source if alpha == 1 else source * alpha
    _before_slices("index_add", x, d, index, source)
    with_index_errors(_add_with, kernels.index_add, x, d, index, source)
    picked = (source, lambda g, i: index_select(g, d, i), index)
    return record_write(x, "IndexAdd", (x, identity), picked)


@copying()
def index_copy_(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """Replaces the listed slices by those of `source`."""
    d, index = wrap_dim(dim, x.ndim), _vector("index_copy", index)
    _before_slices("index_copy", x, d, index, source)
    with_index_errors(kernels.index_copy, x, d, index, source, 0)
    return record_write(
        x,
        "IndexCopy",
        (x, lambda g, i: g.index_fill(d, i, 0), index),
        (source, lambda g, i: index_select(g, d, i), index),
    )


@copying()
def index_fill_(x: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    """Fills the listed slices."""
    leading = (slice(None),) * wrap_dim(dim, x.ndim)
    (x if x.ndim else x[None])[(*leading, _vector("index_fill", index).view(-1))] = _value(value, x)
    return x


def _corner(x: Tensor, index: Tensor, spared: int | None = None) -> Tensor:
    """The part of `x` that an index covers, with all of the dimension `spared`."""
    shape, wanted = x._shape or (1,), index._shape or (1,)
    if len(shape) != len(wanted):
        raise RuntimeError("Index tensor must have the same number of dimensions as input tensor")
    sizes: Shape = wanted if spared is None else replaced(wanted, spared, shape[spared])
    if sizes == shape:
        return x
    if any(size > most for size, most in zip(sizes, shape, strict=True)):
        raise RuntimeError(f"Expected index {list(wanted)} to be no larger than {list(shape)}")
    return x[tuple(map(slice, sizes))]


def gathered(x: Tensor, d: int, index: Tensor, name: str) -> Tensor:
    shape, out = x._shape, Tensor._blank(x.dtype, index._scalar)
    kernels.gather(out, x, d, index, 0)
    return record(out, name, (x, lambda g, i: scatter_add_(g.new_zeros(shape), d, i, g), index))


@public()
def gather(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """For dim 0, `out[i][j] = x[index[i][j]][j]`; likewise for the others."""
    d, index = wrap_dim(dim, x.ndim), _long("gather", index)
    return gathered(_corner(x, index, d), d, index, "Gather")


def _scatter(x: Tensor, dim: int, index: Tensor, src: Any, adding: bool) -> Tensor:
    d, index = wrap_dim(dim, x.ndim), x._apart(_long("scatter", index))
    if not index.numel():
        return x
    if not isinstance(src, Tensor):
        src = _value(src, x).expand(index._shape)
    _require_source("scatter", x, src)
    target, src = _corner(x, index, d), _corner(src, index)
    target._before_write(src)
    if adding:
        _add_with(kernels.scatter_add, target, d, index, src)
    else:
        kernels.scatter(target, d, index, src, 0)
    own = (target, identity) if adding else (target, lambda g, i: g.scatter(d, i, 0), index)
    name = "ScatterAdd" if adding else "Scatter"
    record_write(target, name, own, (src, lambda g, i: gather(g, d, i), index))
    return x


@copying()
def scatter_(
    x: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None, reduce: Any = None
) -> Tensor:
    """The inverse of `gather`: writes a number, or the elements of `src`, where `index` says."""
    if reduce not in (None, "add"):
        raise RuntimeError(f"scatter(): reduce must be 'add' or None, not {reduce!r}")
    return _scatter(x, dim, index, value if src is None else src, adding=reduce == "add")


@copying()
def scatter_add_(x: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter`, which adds."""
    return _scatter(x, dim, index, src, adding=True)


@public()
def take(x: Tensor, index: Tensor) -> Tensor:
    """The elements at these row-major positions."""
    return x.reshape(-1)[_long("take", index).reshape(-1)].view(index._shape)


@public()
def take_along_dim(x: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, with broadcasting along the other dimensions."""
    if dim is None:
        return take(x, indices.reshape(-1))
    d = wrap_dim(dim, x.ndim)
    others = broadcast(replaced(x._shape, d, 1), replaced(indices._shape, d, 1))
    return gather(x.expand(replaced(others, d, -1)), d, indices.expand(replaced(others, d, -1)))


_COMBINATIONS = {"sum": np.add, "mean": np.add, "amax": np.maximum, "amin": np.minimum}


@with_twin()
def scatter_reduce(
    x: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`scatter`, which combines what arrives at one place by "sum", "mean", "amax" or "amin"."""
    if reduce not in _COMBINATIONS:
        raise RuntimeError(f"reduce must be one of {', '.join(_COMBINATIONS)}, not {reduce!r}")
    _require_source("scatter_reduce", x, src)
    d, src = wrap_dim(dim, x.ndim), _corner(src, index)
    counts = scatter_add_(x.new_zeros(x._shape), d, index, x.new_ones(index._shape))
    own = (counts == 0) | include_self
    if reduce in ("sum", "mean"):
        total = scatter_add_(x.where(own, 0), d, index, src)
        rounding = None if x.dtype.is_floating_point else "floor"
        return total if reduce == "sum" else total.div(counts + own, rounding_mode=rounding)
    out = x.detach().clone()
    if not include_self:
        scatter_(out, d, index, src.detach())
    places = list(np.indices(index._shape, sparse=True))
    places[d] = index._on(0)._array()
    with host_arrays([out]) as (values,):
        _COMBINATIONS[reduce].at(values, tuple(places), src._on(0)._array())
    if not tracks(x, src):
        return out
    # Equal extremes share the gradient.
    own_wins, wins = own & (x == out), src == gather(out, d, index)
    winners = scatter_add_(own_wins.to(x.dtype), d, index, wins.to(x.dtype))
    return record(
        out,
        "ScatterReduce",
        (x, lambda g, won, n: (g / n).where(won, 0), own_wins, winners),
        (src, lambda g, won, n, i: gather(g / n, d, i).where(won, 0), wins, winners, index),
    )
