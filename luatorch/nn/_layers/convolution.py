"""Convolution layers."""

from typing import Any, ClassVar

from luatorch._tensor import Tensor
from luatorch.nn import functional as F
from luatorch.nn._functions.convolution import same_padding, transposed_sizes
from luatorch.nn._functions.nodes import per_axis
from luatorch.nn._layers.linear import Weighted, changed_options

_PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


class _ConvNd(Weighted):
    _RANK: ClassVar[int]
    _function: ClassVar[Any]
    transposed = False

    def __init_subclass__(cls, rank: int = 0) -> None:
        if rank:
            cls._RANK = rank
            cls._function = staticmethod(getattr(F, f"conv{'_transpose' * cls.transposed}{rank}d"))
            cls.__doc__ = cls._function.__doc__

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if groups <= 0:
            raise ValueError("groups must be a positive integer")
        for name, count in (("in_channels", in_channels), ("out_channels", out_channels)):
            if count % groups:
                raise ValueError(f"{name} must be divisible by groups")
        if padding_mode not in (modes := _PADDING_MODES[:1] if self.transposed else _PADDING_MODES):
            raise ValueError(f"padding_mode must be one of {modes}, but got {padding_mode!r}")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = per_axis(kernel_size, self._RANK, "kernel_size")
        self.stride = per_axis(stride, self._RANK, "stride")
        self.dilation = per_axis(dilation, self._RANK, "dilation")
        named = isinstance(padding, str) and not self.transposed
        self.padding: Any = padding if named else per_axis(padding, self._RANK, "padding")
        self.padding_mode, self.output_padding = padding_mode, (0,) * self._RANK
        self._sides()
        first, second = (out_channels, in_channels)[:: -1 if self.transposed else 1]
        sizes = (first, second // groups, *self.kernel_size)
        self._allocate(sizes, out_channels if bias else None, device=device, dtype=dtype)

    def _sides(self) -> list[int]:
        if isinstance(self.padding, str):
            return same_padding(self.padding, self.kernel_size, self.stride, self.dilation)
        return [amount for amount in reversed(self.padding) for _ in range(2)]

    def forward(self, input: Tensor) -> Any:
        return self._conv_forward(input, self.weight, self.bias)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Any:
        """Subclasses that transform their weights call it, as they do in PyTorch."""
        padding = self.padding
        if self.padding_mode != "zeros":
            input, padding = F.pad(input, self._sides(), self.padding_mode), 0
        window = self.stride, padding, self.dilation, self.groups
        return self._function(input, weight, bias, *window)

    def extra_repr(self) -> str:
        zeros, ones = (0,) * self._RANK, (1,) * self._RANK
        parts = [
            f"{self.in_channels}, {self.out_channels}",
            f"kernel_size={self.kernel_size}, stride={self.stride}",
            *changed_options(self, padding=zeros, dilation=ones, output_padding=zeros, groups=1),
            *["bias=False"] * (self.bias is None),
            *changed_options(self, padding_mode="zeros"),
        ]
        return ", ".join(parts)


class _ConvTransposeNd(_ConvNd):
    transposed = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Any = 1,
        *rest: Any,
        **named: Any,
    ) -> None:
        window = kernel_size, stride, padding, dilation
        super().__init__(in_channels, out_channels, *window, groups, bias, *rest, **named)
        self.output_padding = per_axis(output_padding, self._RANK, "output_padding")

    def forward(self, input: Tensor, output_size: Any = None) -> Any:
        extra: Any = self.output_padding
        if output_size is not None:
            window = self.kernel_size, self.stride, self.padding, self.dilation
            least = transposed_sizes(input._shape[-self._RANK :], *window)
            extra = [n - low for n, low in zip(output_size[-self._RANK :], least, strict=True)]
        options = self.stride, self.padding, extra, self.groups, self.dilation
        return self._function(input, self.weight, self.bias, *options)


class Conv1d(_ConvNd, rank=1): ...


class Conv2d(_ConvNd, rank=2): ...


class Conv3d(_ConvNd, rank=3): ...


class ConvTranspose1d(_ConvTransposeNd, rank=1): ...


class ConvTranspose2d(_ConvTransposeNd, rank=2): ...


class ConvTranspose3d(_ConvTransposeNd, rank=3): ...
