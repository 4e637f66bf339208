"""Putting tensors together, and taking them apart."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from luatorch._autograd.graph import record, record_many, tracks
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.conversion import converted
from luatorch._tensor.export import function, public
from luatorch._tensor.shapes import integers, replaced, wrap_dim
from luatorch._tensor.tensor import Tensor


def _listed(name: str, tensors: Any) -> Sequence[Tensor]:
    if not isinstance(tensors, list | tuple):
        raise TypeError(
            f"{name}(): argument 'tensors' must be tuple of Tensors, not {type(tensors).__name__}"
        )
    for position, x in enumerate(tensors):
        if not isinstance(x, Tensor):
            raise TypeError(
                f"expected Tensor as element {position} in argument 0, but got {type(x).__name__}"
            )
    if not tensors:
        error = ValueError if name == "cat" else RuntimeError
        raise error(f"{name}(): expected a non-empty list of Tensors")
    return tensors


def _joined(parts: Sequence[Tensor], dim: int) -> Tensor:
    dtype = parts[0].dtype
    for part in parts:
        dtype = dtypes.promote_types(dtype, part.dtype)
    out = Tensor._blank(dtype)
    kernels.cat(out, [converted(part, dtype) for part in parts], dim)
    return out


@function("cat", "concat", "concatenate")
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins tensors along an existing dimension. Empty vectors are left out."""
    parts = [x for x in _listed("cat", tensors) if x._shape != (0,)] or tensors
    shapes = [part._shape for part in parts]
    if () in shapes:
        raise RuntimeError(
            f"zero-dimensional tensor (at position {shapes.index(())}) cannot be concatenated"
        )
    d = wrap_dim(dim, len(shapes[0]))
    for shape in shapes:
        if len(shape) != len(shapes[0]) or replaced(shape, d) != replaced(shapes[0], d):
            raise RuntimeError(
                f"Sizes of tensors must match except in dimension {d}, but got "
                f"{list(shapes[0])} and {list(shape)}"
            )
    out = _joined(
        [x._strided(replaced(shapes[0], d, 0)) if x._shape == (0,) else x for x in tensors], d
    )
    if tracks(*parts):
        bounds = itertools.pairwise(itertools.accumulate((s[d] for s in shapes), initial=0))
        rules = [operator.methodcaller("narrow", d, start, end - start) for start, end in bounds]
        record(out, "Cat", *zip(parts, rules, strict=True))
    return out


@function()
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins tensors of one shape along a new dimension."""
    shape = _listed("stack", tensors)[0]._shape
    d = wrap_dim(dim, len(shape) + 1)
    for position, x in enumerate(tensors):
        if x._shape != shape:
            raise RuntimeError(
                f"stack expects each tensor to be equal size, but got {list(shape)} at entry 0 "
                f"and {list(x._shape)} at entry {position}"
            )
    if d == 0:
        out = _joined(tensors, 0)
        kernels.resize(out, (len(tensors), *shape))
    else:
        sizes = (*shape[:d], 1, *shape[d:])
        out = _joined([x._strided(sizes, (*x._steps[:d], 1, *x._steps[d:])) for x in tensors], d)
    if tracks(*tensors):
        inputs = [(x, operator.methodcaller("select", d, i)) for i, x in enumerate(tensors)]
        record(out, "Stack", *inputs)
    return out


def _padded(x: Tensor, count: int) -> Tensor:
    """NumPy's rule for giving a tensor at least `count` dimensions."""
    shape = x._shape
    if len(shape) >= count:
        return x
    return x.reshape((1, *shape, 1, 1)[:count] if len(shape) < 2 else (*shape, 1))


def _at_least(count: int) -> Callable[..., Any]:
    def at_least(*tensors: Any) -> Any:
        """The tensors, with dimensions of size 1 added if they have too few."""
        if len(tensors) == 1 and isinstance(tensors[0], Tensor):
            return _padded(tensors[0], count)
        return tuple(_padded(x, count) for x in (tensors[0] if len(tensors) == 1 else tensors))

    return at_least


for _count in (1, 2, 3):
    function(f"atleast_{_count}d")(_at_least(_count))


@function()
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    parts = [_padded(x, 1) for x in _listed("hstack", tensors)]
    return cat(parts, int(parts[0].ndim > 1))


@function("vstack", "row_stack")
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([_padded(x, 2) for x in _listed("vstack", tensors)])


@function()
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([_padded(x, 3) for x in _listed("dstack", tensors)], 2)


@function()
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([x if x.ndim > 1 else x.reshape(-1, 1) for x in _listed("stack", tensors)], 1)


def _pieces(x: Tensor, name: str, d: int, lengths: Sequence[int] | None) -> tuple[Tensor, ...]:
    """Consecutive views along `d`; with no lengths, single slices without that dimension.

    They share one node, so that backward makes one tensor of the size of `x` and not one each.
    """
    shape, strides = x._shape, x._steps
    if lengths is None:
        shapes, steps, join = [replaced(shape, d)] * shape[d], replaced(strides, d), stack
    else:
        shapes, steps, join = [replaced(shape, d, n) for n in lengths], strides, cat
    starts = itertools.accumulate(lengths or itertools.repeat(1), initial=0)
    pieces = [x._strided(s, steps, at * strides[d]) for s, at in zip(shapes, starts, strict=False)]
    for piece in pieces:
        piece._mark_view_of(x)

    def rule(gradients: Any) -> Tensor:
        gradients = [gradients] if len(shapes) == 1 else gradients
        known = next(g for g in gradients if g is not None)
        pairs = zip(gradients, shapes, strict=True)
        return join([known.new_zeros(s) if g is None else g for g, s in pairs], d)

    if tracks(x):
        record_many(pieces, name, (x, rule))
    return tuple(pieces)


@public()
def unbind(x: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Every slice along a dimension."""
    return _pieces(x, "Unbind", x._existing(dim), None)


@public("split", "split_with_sizes")
def split(
    x: Tensor, split_size: Any = None, dim: int = 0, *, split_size_or_sections: Any = None
) -> tuple[Tensor, ...]:
    """Views of `split_size` slices each, or of the listed sizes."""
    d, wanted = x._existing(dim), split_size_or_sections if split_size is None else split_size
    total = x._shape[d]
    if isinstance(wanted, list | tuple):
        lengths = integers([wanted])
        if sum(lengths) != total or min(lengths, default=0) < 0:
            raise RuntimeError(
                f"split_with_sizes expects split_sizes to sum exactly to {total} (input tensor's "
                f"size at dimension {dim}), but got split_sizes={list(lengths)}"
            )
        return _pieces(x, "SplitWithSizes", d, lengths)
    if (step := operator.index(wanted)) < bool(total):
        raise RuntimeError(f"split expects split_size to be positive, but got {step}")
    return _pieces(x, "Split", d, [min(step, total - at) for at in range(0, total or 1, step or 1)])


@public()
def chunk(x: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` views of equal size, but for the last."""
    if chunks <= 0:
        raise RuntimeError(f"chunk expects `chunks` to be greater than 0, got: {chunks}")
    return split(x, -(-x.size(dim) // chunks) or [0] * chunks, dim)


@public()
def tensor_split(x: Tensor, indices_or_sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    """Exactly so many views of nearly equal size, or the views between the listed indices."""
    d, cuts = x._existing(dim), indices_or_sections
    cuts = cuts.tolist() if isinstance(cuts, Tensor) else cuts
    if isinstance(cuts, list | tuple):
        bounds = itertools.pairwise((0, *cuts, None))
        return tuple(x[(slice(None),) * d + (slice(*pair),)] for pair in bounds)
    if cuts <= 0:
        raise RuntimeError(f"number of sections must be larger than 0, got {cuts}")
    length, longer = divmod(x._shape[d], cuts)
    return split(x, [length + (i < longer) for i in range(cuts)], d)


def _add_even_split(name: str, dim: int) -> None:
    @public(name)
    def even_split(x: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
        """`tensor_split` along a fixed dimension. A number of sections must divide its size."""
        d = 0 if (name, x.ndim) == ("hsplit", 1) else dim
        if isinstance(indices_or_sections, int) and x.size(d) % (indices_or_sections or 1):
            raise RuntimeError(f"{name}: {x.size(d)} is not divisible by {indices_or_sections}")
        return tensor_split(x, indices_or_sections, d)


for _dim, _name in enumerate(("vsplit", "hsplit", "dsplit")):
    _add_even_split(_name, _dim)
