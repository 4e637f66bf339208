"""Ops that rest on the order of elements. NaN counts as the largest, except in a minimum."""

import collections
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from luatorch._autograd.graph import record
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.conversion import converted
from luatorch._tensor.export import function, public
from luatorch._tensor.reductions import Reduction
from luatorch._tensor.selecting import gathered
from luatorch._tensor.shapes import Dims, replaced, wrap_dim
from luatorch._tensor.tensor import Tensor


class ValuesAndIndices(NamedTuple):
    values: Tensor
    indices: Tensor

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"torch.return_types.{name}(\nvalues={self.values!r},\nindices={self.indices!r})"


_Extremes = collections.namedtuple("aminmax", ("min", "max"))  # type: ignore[name-match]
_RESULTS: dict[str, Any] = {
    name: type(name, (ValuesAndIndices,), {"__slots__": ()})
    for name in ("max", "min", "sort", "topk", "kthvalue", "median", "mode", "cummax", "cummin")
}


def _extreme(name: str, x: Tensor, over: Reduction) -> tuple[Tensor, Tensor]:
    if not over.count:
        if over.whole:
            raise RuntimeError(
                f"{name}(): Expected reduction dim to be specified for input.numel() == 0."
            )
        raise IndexError(f"{name}(): Expected reduction dim {over.dims[0]} to have non-zero size.")
    lanes = over.lanes(x)
    values, indices = Tensor._blank(lanes.dtype), Tensor._blank(dtypes.int64)
    getattr(kernels, name)(values, indices, lanes, 1, 0)
    return over.shaped(values, x.dtype), over.shaped(indices, dtypes.int64)


def _add_extremes(name: str, of_pair: str) -> None:
    title = name.title()

    @public(f"a{name}")
    def value(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
        """The extreme value over any dimensions. Equal elements share its gradient."""
        over = Reduction(x, dim, keepdim)

        def rule(gradient: Tensor, x: Tensor, out: Tensor) -> Tensor:
            best = (x == over.aligned(out)) | (x != x)
            return over.aligned(gradient) / best.sum(over.dims, True) * best

        out = _extreme(name, x, over)[0]
        return record(out, f"{title}1" if over.whole else f"A{name}", (x, rule, x, out))

    @public(f"arg{name}")
    def place(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        """The index of the first extreme element, along `dim` or in row-major order."""
        return _extreme(name, x, Reduction(x, dim, keepdim))[1]

    @public(name)
    def extreme(x: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
        """The extreme of all elements; with indices along `dim`; or of two tensors, pairwise."""
        if isinstance(dim, Tensor) or other is not None:
            return getattr(x, of_pair)(dim if other is None else other)
        if dim is None:
            return value(x)
        d = wrap_dim(dim, x.ndim)
        over = Reduction(x, d, keepdim)

        def rule(gradient: Tensor, indices: Tensor) -> Tensor:
            places, parts = indices.reshape(over.kept), gradient.reshape(over.kept)
            return gradient.new_zeros(over.shape).scatter_(d, places, parts)

        values, indices = _extreme(name, x, over)
        return _RESULTS[name](record(values, title, (x, rule, indices)), indices)

    @public(f"cum{name}")
    def running(x: Tensor, dim: int) -> Any:
        """Running extremes, and where each was last seen."""
        d, values = wrap_dim(dim, x.ndim), np.atleast_1d(x._array())
        best = getattr(np, of_pair).accumulate(values, d)
        places = np.arange(values.shape[d]).reshape([-1] + [1] * (values.ndim - d - 1))
        seen = np.where((values == best) | (values != values), places, 0)
        indices = Tensor._wrap(np.maximum.accumulate(seen, d).reshape(x._shape))
        return _picked(f"cum{name}", x, d, indices)


_add_extremes("max", "maximum")
_add_extremes("min", "minimum")


@public()
def aminmax(x: Tensor, *, dim: int | None = None, keepdim: bool = False) -> _Extremes:
    return _Extremes(x.amin(dim, keepdim), x.amax(dim, keepdim))


def _picked(name: str, x: Tensor, d: int, indices: Tensor, keepdim: bool = True) -> Any:
    values = gathered(x, d, indices, name.title())
    if not keepdim:
        values, indices = values.squeeze(d), indices.squeeze(d)
    return _RESULTS[name](values, indices)


def _places(kernel: Callable[..., None], x: Tensor, *arguments: Any) -> Tensor:
    """The indices that a ranking kernel gives. Equal elements keep their order."""
    x = converted(x, dtypes.computed_as(x.dtype))
    indices = Tensor._blank(dtypes.int64, x._scalar)
    kernel(Tensor._blank(x.dtype), indices, x, *arguments, 0)
    return indices


@public()
def argsort(x: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
    """The indices that sort `x`. The sort is always stable."""
    return _places(kernels.sort, x, wrap_dim(dim, x.ndim), descending)


@public()
def sort(x: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    """The sorted elements and where they came from. The sort is always stable."""
    return _picked("sort", x, wrap_dim(dim, x.ndim), argsort(x, dim, descending))


@public()
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """The `k` largest or smallest elements, in order, and where they came from."""
    d, k = wrap_dim(dim, x.ndim), operator.index(k)
    if not 0 <= k <= x._sizes[d]:
        raise RuntimeError("selected index k out of range")
    if k == 0:
        return _picked("topk", x, d, Tensor._allocate(replaced(x._shape, d, 0), dtypes.int64))
    return _picked("topk", x, d, _places(kernels.topk, x, k, d, largest))


def _occupied(name: str, x: Tensor, dim: int) -> int:
    d = wrap_dim(dim, x.ndim)
    if x.ndim and not x._shape[d]:
        raise IndexError(f"{name}(): Expected reduction dim {d} to have non-zero size.")
    return d


@public()
def kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    """The k-th smallest element, counting from 1, and its index."""
    d = _occupied("kthvalue", x, dim)
    return _picked("kthvalue", x, d, _places(kernels.kthvalue, x, operator.index(k), d), keepdim)


@public()
def median(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower of the middle elements, or NaN if there is one. Along `dim`, also its index."""
    if dim is None:
        return median(x.reshape(-1), 0).values if x.numel() else x.new_full((), math.nan)
    d, missing = _occupied("median", x, dim), x != x
    places = missing.argmax(d, True).where(missing.any(d, True), _places(kernels.median, x, d))
    return _picked("median", x, d, places, keepdim)


@public()
def mode(x: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """The smallest of the most frequent elements, and its last index."""
    d = _occupied("mode", x, dim)
    return _picked("mode", x, d, _places(kernels.mode, x, d), keepdim)


_RANKS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda rank: rank,
    "lower": lambda rank: rank.floor(),
    "higher": lambda rank: rank.ceil(),
    "nearest": lambda rank: rank.round(),
    "midpoint": lambda rank: (rank.floor() + rank.ceil()) / 2,
}


@public()
def quantile(
    x: Tensor,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """The value below which the fraction `q` of the elements lie. A vector `q` adds a dimension."""
    fractions = q if isinstance(q, Tensor) else x.new_tensor(q)
    if not x.dtype.is_floating_point or not x.numel():
        raise RuntimeError("quantile() input tensor must be floating point and non-empty")
    if interpolation not in _RANKS or not ((fractions >= 0) & (fractions <= 1)).all():
        raise RuntimeError(f"quantile() needs q in [0, 1] and an interpolation from {list(_RANKS)}")
    ranked = sort(x.reshape(-1) if dim is None or not x.ndim else x.movedim(dim, 0), 0).values
    rank = _RANKS[interpolation](fractions.reshape(-1) * (len(ranked) - 1))
    weight = rank.frac().view(-1, *[1] * (ranked.ndim - 1))
    result = ranked[rank.long()].lerp(ranked[rank.ceil().long()], weight)
    result = result.where(~ranked[-1].isnan(), math.nan)
    reshaped: Tensor = result.reshape(*fractions._shape, *Reduction(x, dim, keepdim).result)
    return reshaped


def _with_extras(values: Any, inverse: Any, counts: Any, wanted: tuple[bool, bool]) -> Any:
    extras = [part for part, chosen in zip((inverse, counts), wanted, strict=True) if chosen]
    return tuple(map(Tensor._wrap, (values, *extras))) if extras else Tensor._wrap(values)


@public()
def unique(
    x: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements or slices, in order."""
    axis = None if dim is None else x._existing(dim)
    values, inverse, counts = np.unique(
        x._array(), return_inverse=True, return_counts=True, axis=axis, equal_nan=False
    )
    inverse = inverse.reshape(x._shape if dim is None else -1)
    return _with_extras(values, inverse, counts, (return_inverse, return_counts))


@public()
def unique_consecutive(x: Tensor, return_inverse: bool = False, return_counts: bool = False) -> Any:
    """The elements, without immediate repeats."""
    values = x._array().ravel()
    fresh = np.append(True, values[1:] != values[:-1])[: len(values)]
    inverse, counts = fresh.cumsum() - 1, np.diff(np.flatnonzero(fresh), append=len(values))
    wanted = return_inverse, return_counts
    return _with_extras(values[fresh], inverse.reshape(x._shape), counts, wanted)


@function()
def searchsorted(
    sorted_sequence: Tensor,
    values: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
) -> Tensor:
    """Where each value would be inserted into the sorted vector, or into its row."""
    rows, wanted = sorted_sequence._array(), np.asarray(getattr(values, "_array", lambda: values)())
    if rows.ndim > 1 and rows.shape[:-1] != wanted.shape[:-1]:
        raise RuntimeError("searchsorted(): all dimensions but the last must match")
    places = np.empty(wanted.shape, np.int32 if out_int32 else np.int64)
    for at in np.ndindex(rows.shape[:-1]):
        places[at] = rows[at].searchsorted(
            wanted[at], "right" if right or side == "right" else "left"
        )
    return Tensor._wrap(places)


@function()
def bucketize(x: Any, boundaries: Tensor, **options: Any) -> Tensor:
    return searchsorted(boundaries, x, **options)


@function()
def isin(elements: Any, test_elements: Any, *, invert: bool = False) -> Tensor:
    """Whether each element is among `test_elements`."""
    pair = [v._array() if isinstance(v, Tensor) else v for v in (elements, test_elements)]
    return Tensor._wrap(np.isin(pair[0], pair[1], invert=invert))


@public()
def bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from 0 occurs, or the sum of its weights."""
    if x.ndim != 1 or x.dtype.is_floating_point or (x.numel() and x.min() < 0):
        raise RuntimeError("bincount only supports 1-d non-negative integral inputs.")
    if weights is None:
        return Tensor._wrap(np.bincount(x._array(), minlength=minlength))
    counts = Tensor._wrap(np.bincount(x._array(), weights._array(), minlength))
    return counts.float() if weights.dtype is dtypes.float32 else counts


@public()
def histc(x: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """Counts in bins of equal width from `min` to `max`, or over the range of the elements."""
    if min == max and x.numel():
        min, max = float(x.amin()), float(x.amax())
    if min == max:
        min, max = min - 1, max + 1
    return Tensor._wrap(np.histogram(x._array(), bins, (min, max))[0]).to(x.dtype)
