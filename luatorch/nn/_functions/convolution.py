"""Convolutions. The forward pass and its two gradients each differentiate through the others."""

from typing import Any, NamedTuple

from luatorch._autograd.graph import record, tracks
from luatorch._native.library import kernels
from luatorch._tensor import Tensor
from luatorch._tensor.shapes import Shape
from luatorch.nn._functions.nodes import (
    Map,
    for_each_rank,
    per_axis,
    require_planes,
    require_same_type,
    result_of,
)
from luatorch.nn._functions.resampling import pad


class _Geometry(NamedTuple):
    input: Shape
    weight: Shape
    window: tuple[Shape, Shape, Shape, int]  # stride, padding, dilation and groups

    def output(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        out = result_of(kernels.convolution, x, x, weight, bias, *self.window)
        if not tracks(weight, x, bias):
            return out
        rules = (x, self.input_gradient, weight), (weight, self.weight_gradient, x)
        return record(out, "Convolution", *rules, (bias, _per_channel_total))

    def input_gradient(self, g: Tensor, weight: Tensor) -> Tensor:
        out = result_of(kernels.convolution_input_gradient, g, self.input, g, weight, *self.window)
        to_weight = (weight, lambda x, g: self.weight_gradient(g, x), g)
        return record(out, "Convolution", (g, self.output, weight), to_weight)

    def weight_gradient(self, g: Tensor, x: Tensor) -> Tensor:
        out = Tensor._filled(self.weight, g.dtype, 0, g._device)
        kernels.convolution_weight_gradient(out, None, x, g, 1, *self.window)
        to_g = (g, lambda weight, x: self.output(x, weight), x)
        to_x = (x, lambda weight, g: self.input_gradient(g, weight), g)
        return record(out, "ConvolutionBackward", to_g, to_x)


def _per_channel_total(g: Tensor) -> Tensor:
    return g.flatten(2).sum(2).sum(0)


def same_padding(padding: str, kernel: Shape, stride: Shape, dilation: Shape) -> list[int]:
    """What "same" or "valid" adds, in the order that `pad` takes."""
    if padding not in ("same", "valid"):
        raise ValueError(f"Invalid padding string {padding!r}, should be 'same' or 'valid'")
    if padding == "same" and set(stride) != {1}:
        raise ValueError("padding='same' is not supported for strided convolutions")
    totals = [(k - 1) * d * (padding == "same") for k, d in zip(kernel, dilation, strict=True)]
    return [side for total in reversed(totals) for side in (total // 2, total - total // 2)]


def _check(name: str, rank: int, x: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    require_planes(name, x, rank)
    require_same_type(x, weight=weight, bias=bias)
    if weight.ndim != rank + 2:
        raise RuntimeError(f"{name} expects a {rank + 2}D weight, but got {list(weight._shape)}")


def _require_channels(x: Tensor, weight: Tensor, groups: int, expected: int) -> None:
    if x._shape[1] != expected:
        raise RuntimeError(
            f"Given groups={groups}, weight of size {list(weight._shape)}, expected "
            f"input{list(x._shape)} to have {expected} channels, but got {x._shape[1]} channels "
            "instead"
        )


def _convolution(rank: int) -> Map:
    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Tensor:
        """Cross-correlation. `weight` is outputs x (inputs / groups) x the kernel's sizes."""
        _check(f"conv{rank}d", rank, input, weight, bias)
        if input.ndim == rank + 1:
            return convolve(input[None], weight, bias, stride, padding, dilation, groups)[0]
        sizes = weight._shape
        _require_channels(input, weight, groups, sizes[1] * groups)
        stride, dilation = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
        if isinstance(padding, str):
            sides = same_padding(padding, sizes[2:], stride, dilation)
            even = sides[::2] == sides[1::2]
            input, padding = (input, sides[::-2]) if even else (pad(input, sides), 0)
        window = stride, per_axis(padding, rank, "padding"), dilation, groups
        return _Geometry(input._shape, sizes, window).output(input, weight, bias)

    return convolve


def transposed_sizes(
    sizes: Shape, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape
) -> Shape:
    """The smallest that a convolution takes to `sizes`."""
    axes = zip(sizes, kernel, stride, padding, dilation, strict=True)
    return tuple((n - 1) * s - 2 * p + d * (k - 1) + 1 for n, k, s, p, d in axes)


def _transposed_convolution(rank: int) -> Map:
    def spread(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        dilation: Any = 1,
    ) -> Tensor:
        """A convolution's adjoint. `weight` is inputs x (outputs / groups) x the kernel's sizes."""
        _check(f"conv_transpose{rank}d", rank, input, weight, bias)
        if input.ndim == rank + 1:
            options = stride, padding, output_padding, groups, dilation
            return spread(input[None], weight, bias, *options)[0]
        _require_channels(input, weight, groups, weight._shape[0])
        stride, dilation = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
        padding, extra = (
            per_axis(padding, rank, "padding"),
            per_axis(output_padding, rank, "output_padding"),
        )
        if min(stride) < 1:
            raise RuntimeError(f"non-positive stride is not supported, but got {stride}")
        if not all(0 <= e < max(s, d) for e, s, d in zip(extra, stride, dilation, strict=True)):
            raise RuntimeError("output padding must be smaller than either stride or dilation")
        least = transposed_sizes(input._shape[2:], weight._shape[2:], stride, padding, dilation)
        sizes = tuple(map(sum, zip(least, extra, strict=True)))
        # So much extra output has room for more windows than there are inputs.
        if any(unfed := [e // s for e, s in zip(extra, stride, strict=True)]):
            input = pad(input, [side for count in reversed(unfed) for side in (0, count)])
        shape = (len(input), weight._shape[1] * groups, *sizes)
        geometry = _Geometry(shape, weight._shape, (stride, padding, dilation, groups))
        out = geometry.input_gradient(input, weight)
        return out if bias is None else out.add_(bias.view(shape[1], *[1] * rank))

    return spread


conv1d, conv2d, conv3d = for_each_rank("conv", _convolution)
conv_transpose1d, conv_transpose2d, conv_transpose3d = for_each_rank(
    "conv_transpose", _transposed_convolution
)
