"""Layers that rearrange, pad or resize their input."""

from typing import Any, ClassVar

from luatorch._tensor import Tensor
from luatorch.nn import functional as F
from luatorch.nn._functions.nodes import per_axis
from luatorch.nn._layers.wrapping import FunctionLayer
from luatorch.nn._module import Module


class Identity(Module):
    """Returns its input. It accepts and ignores any options."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


def _flatten(input: Tensor, start_dim: int = 1, end_dim: int = -1) -> Tensor:
    """Merges a range of dimensions: by default, all but the batch."""
    return input.flatten(start_dim, end_dim)


def _unflatten(input: Tensor, dim: int, unflattened_size: Any) -> Tensor:
    """Splits one dimension into several."""
    return input.unflatten(dim, unflattened_size)


class Flatten(FunctionLayer, function=_flatten, shown="start_dim end_dim"): ...


class Unflatten(FunctionLayer, function=_unflatten): ...


class Upsample(FunctionLayer, function=F.interpolate, shown="mode"): ...


class PixelShuffle(FunctionLayer, function=F.pixel_shuffle): ...


class _Pad2d(Module):
    _MODE: ClassVar[str]

    def __init__(self, padding: Any) -> None:
        super().__init__()
        self.padding = per_axis(padding, 4, "padding")

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._MODE)

    def extra_repr(self) -> str:
        return str(self.padding)


class ZeroPad2d(_Pad2d):
    """Adds zeros to the left, right, top and bottom."""

    _MODE = "constant"


class ReflectionPad2d(_Pad2d):
    """Mirrors a plane at its edges."""

    _MODE = "reflect"


class ReplicationPad2d(_Pad2d):
    """Repeats the edges of a plane."""

    _MODE = "replicate"
