"""Padding and resizing."""

import math
from collections.abc import Sequence
from typing import Any

from luatorch._native.library import kernels
from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.factories import tensor
from luatorch.nn._functions.nodes import linear_map, per_axis, record_linear, result_of
from luatorch.nn._functions.pooling import adaptive_average

_LINEAR_RANKS = {"linear": 1, "bilinear": 2, "trilinear": 3}


def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """`pad` has the amounts before and after each dimension, from the last one backward.

    The mode is "constant", "reflect", "replicate" or "circular". A negative amount crops.
    """
    if len(pad) % 2 or len(pad) > 2 * input.ndim:
        raise RuntimeError(
            "Padding length should be even, and at most two times the input dimension, but got "
            f"padding length {len(pad)} and input of dimension {input.ndim}"
        )
    if value and mode != "constant":
        raise RuntimeError(f'Padding mode "{mode}" doesn\'t take in value argument')
    if not pad:
        return input.clone()
    shape, amounts = input._shape, per_axis(pad, len(pad), "pad")
    border = amounts[-2::-2], amounts[::-2], mode.encode()
    growth = [0] * (len(shape) - len(pad) // 2) + [a + b for a, b in zip(*border[:2], strict=True)]
    sizes = [size + more for size, more in zip(shape, growth, strict=True)]
    if mode == "constant" and 0 in (*shape, *sizes):  # The kernel takes no empty planes.
        blank = input.new_full(sizes, value or 0)
        maps = (lambda x: x.new_zeros(sizes)), (lambda g: g.new_zeros(shape))
        return record_linear(blank, "Pad", *maps, input)

    def forward(x: Tensor, fill: float = 0) -> Tensor:
        return result_of(kernels.pad_nd, x, x, *border, fill)

    def adjoint(g: Tensor) -> Tensor:
        return result_of(kernels.pad_nd_gradient, g, shape, g, *border)

    filler = bool(value) if input.dtype is dtypes.boolean else value or 0
    return record_linear(forward(input, filler), "Pad", forward, adjoint, input)


def _scaled_sizes(sizes: Sequence[int], factor: Any) -> tuple[list[int], list[float]]:
    factors = list(factor) if isinstance(factor, Sequence) else [factor] * len(sizes)
    if len(factors) != len(sizes):
        raise ValueError(f"expected a scale_factor for each of {len(sizes)} axes, but got {factor}")
    return [math.floor(n * f) for n, f in zip(sizes, factors, strict=True)], factors


def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Resizes a batch of channels: "nearest", "linear", "bilinear", "trilinear" or "area"."""
    shape, rank = input._shape, input.ndim - 2
    if (size is None) == (scale_factor is None):
        raise ValueError("exactly one of size or scale_factor should be defined")
    if not 1 <= rank <= 3 or (mode not in ("nearest", "area") and _LINEAR_RANKS.get(mode) != rank):
        raise NotImplementedError(
            f"cannot interpolate a {input.ndim}D input in the mode {mode!r}: 'nearest' and 'area' "
            "take 3D to 5D, 'linear' 3D, 'bilinear' 4D and 'trilinear' 5D"
        )
    if align_corners is not None and mode not in _LINEAR_RANKS:
        raise ValueError("align_corners option can only be set with the interpolating modes")
    scales = None
    if size is None:
        size, factors = _scaled_sizes(shape[2:], scale_factor)
        scales = None if recompute_scale_factor else tensor(factors, dtype=dtypes.float64)
    sizes = per_axis(size, rank, "size")
    if mode == "area":
        return adaptive_average(input, sizes)
    kind = "nearest" if mode == "nearest" else "linear"
    options = (sizes, scales) if mode == "nearest" else (sizes, scales, bool(align_corners))
    return linear_map(
        f"Upsample{mode.title()}{rank}D",
        lambda x: result_of(getattr(kernels, f"upsample_{kind}_nd"), x, x, *options),
        lambda g: result_of(
            getattr(kernels, f"upsample_{kind}_nd_gradient"), g, shape, g, *options
        ),
        input,
    )


def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Moves each r * r channels into the r x r blocks of one larger plane."""
    *batch, channels, height, width = input._shape
    r = upscale_factor
    if r < 1 or channels % (r * r):
        raise RuntimeError(f"pixel_shuffle cannot split {channels} channels into {r}x{r} blocks")
    blocks = input.reshape(-1, r, r, height, width).permute(0, 3, 1, 4, 2)
    return blocks.reshape(*batch, channels // (r * r), height * r, width * r)
