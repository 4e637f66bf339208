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
from luatorch._tensor.export import public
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


def _among_ties(gradient: Tensor, x: Tensor, out: Tensor, over: Reduction) -> Tensor:
    """The elements that equal the result share its gradient."""
    chosen = (x == over.aligned(out)) | (x != x)
    return over.aligned(gradient) / chosen.sum(over.dims, True) * chosen


def _add_extremes(name: str, of_pair: str) -> None:
    title = name.title()

    @public(f"a{name}")
    def value(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
        """The extreme value over any dimensions. Equal elements share its gradient."""
        over = Reduction(x, dim, keepdim)
        out = _extreme(name, x, over)[0]
        return record(
            out, f"{title}1" if over.whole else f"A{name}", (x, _among_ties, x, out, over)
        )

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
        d, values = wrap_dim(dim, x.ndim), np.atleast_1d(x._on(0)._array())
        best = getattr(np, of_pair).accumulate(values, d)
        places = np.arange(values.shape[d]).reshape([-1] + [1] * (values.ndim - d - 1))
        seen = np.where((values == best) | (values != values), places, 0)
        indices = Tensor._wrap(np.maximum.accumulate(seen, d).reshape(x._shape))._on(x._device)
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
def msort(x: Tensor) -> Any:
    return sort(x, 0).values


@public()
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """The `k` largest or smallest elements, in order, and where they came from."""
    d, k = wrap_dim(dim, x.ndim), operator.index(k)
    if not 0 <= k <= x._sizes[d]:
        raise RuntimeError("selected index k out of range")
    if k == 0:
        return _picked(
            "topk", x, d, Tensor._allocate(replaced(x._shape, d, 0), dtypes.int64, x._device)
        )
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
        values = x.detach().reshape(-1)
        out = median(values, 0).values.detach() if len(values) else x.new_full((), math.nan)
        return record(out, "Median", (x, _among_ties, x, out, Reduction(x, None, False)))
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
