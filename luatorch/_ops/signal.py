"""Convolutions, histograms and pairwise distances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._native.elements import FLOATS
from luatorch._ops.declare import OpTable

ops = OpTable("Convolutions, histograms and distances")


def _sliding(name: str, what: str, dims: int, flip: str) -> None:
    ops.declare(
        f"{name}{dims}",
        f"The {dims}D {what} over the valid (V) or the full (F) region. With one more dimension, "
        "plane i of `x` meets kernel i; with two more in the kernel, output plane i is the sum "
        "over j of plane j with kernel[i][j].",
        *(
            f"(*out, x~{dims + planes}D, kernel~{dims + stacked}D, region: V|F = V)"
            f" -> correlate(out, x, kernel, region, {dims}, {flip})"
            for planes, stacked in ((0, 0), (1, 1), (1, 2))
        ),
    )


for _dims in (2, 3):
    _sliding("conv", "convolution", _dims, "true")
    _sliding("xcorr", "cross-correlation", _dims, "false")

_BINNED = "(*out, x, bins: long = 100, low: double = 0, high: double = 0)"
ops.declare(
    "histc",
    "Counts the elements in equal bins from `low` to `high`, by default the extremes of `x`.",
    f"{_BINNED} -> histogram(out, x, bins, low, high, false)",
    types=FLOATS,
)
ops.declare(
    "bhistc",
    "`histc` of each row of a matrix, with the same bins for all.",
    f"{_BINNED} -> histogram(out, x, bins, low, high, true)",
    types=FLOATS,
)


@ops.python("match", "(*out, x, y, gain: real = 1)", in_place=True)
def match(x: NDArray[Any], y: NDArray[Any], gain: float) -> NDArray[Any]:
    """out[i][j] is `gain` times the squared distance between x[i] and y[j]."""
    if x.size == 0 or y.size == 0:
        raise ValueError("expected two tensors that are not empty")
    left, right = x.reshape(len(x), -1), y.reshape(len(y), -1)
    if left.shape[1] != right.shape[1]:
        lengths = f"{left.shape[1]} and {right.shape[1]}"
        raise ValueError(f"m1 and m2 must have the same inner vector dim, got {lengths}")
    distances = np.empty((len(left), len(right)), x.dtype)
    for row, vector in zip(distances, left, strict=True):
        np.square(right - vector).sum(axis=1, dtype=x.dtype, out=row)
    distances *= np.float64(gain).astype(x.dtype)
    return distances
