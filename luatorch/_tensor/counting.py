"""Finding and counting values. None of these has a gradient."""

from typing import Any

import numpy as np

from luatorch._tensor import dtypes
from luatorch._tensor.export import function, public
from luatorch._tensor.placement import on_host_copies
from luatorch._tensor.tensor import Tensor


def _with_extras(values: Any, inverse: Any, counts: Any, wanted: tuple[bool, bool]) -> Any:
    extras = [part for part, chosen in zip((inverse, counts), wanted, strict=True) if chosen]
    return tuple(map(Tensor._wrap, (values, *extras))) if extras else Tensor._wrap(values)


@public()
@on_host_copies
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
@on_host_copies
def unique_consecutive(x: Tensor, return_inverse: bool = False, return_counts: bool = False) -> Any:
    """The elements, without immediate repeats."""
    values = x._array().ravel()
    fresh = np.append(True, values[1:] != values[:-1])[: len(values)]
    inverse, counts = fresh.cumsum() - 1, np.diff(np.flatnonzero(fresh), append=len(values))
    wanted = return_inverse, return_counts
    return _with_extras(values[fresh], inverse.reshape(x._shape), counts, wanted)


@function()
@on_host_copies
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
@on_host_copies
def isin(elements: Any, test_elements: Any, *, invert: bool = False) -> Tensor:
    """Whether each element is among `test_elements`."""
    pair = [v._array() if isinstance(v, Tensor) else v for v in (elements, test_elements)]
    return Tensor._wrap(np.isin(pair[0], pair[1], invert=invert))


@public()
@on_host_copies
def bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from 0 occurs, or the sum of its weights."""
    if x.ndim != 1 or x.dtype.is_floating_point or (x.numel() and x.min() < 0):
        raise RuntimeError("bincount only supports 1-d non-negative integral inputs.")
    if weights is None:
        return Tensor._wrap(np.bincount(x._array(), minlength=minlength))
    counts = Tensor._wrap(np.bincount(x._array(), weights._array(), minlength))
    return counts.float() if weights.dtype is dtypes.float32 else counts


@public()
@on_host_copies
def histc(x: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """Counts in bins of equal width from `min` to `max`, or over the range of the elements."""
    if min == max and x.numel():
        min, max = float(x.amin()), float(x.amax())
    if min == max:
        min, max = min - 1, max + 1
    return Tensor._wrap(np.histogram(x._array(), bins, (min, max))[0]).to(x.dtype)
