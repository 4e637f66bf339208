"""Normalisation layers."""

from collections.abc import Sequence
from typing import Any, ClassVar

from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.factories import ones, zeros
from luatorch.nn import functional as F
from luatorch.nn import init
from luatorch.nn._module import Module
from luatorch.nn._parameter import uninitialised


class _Affine(Module):
    """An optional gain that starts at 1, and an optional shift that starts at 0."""

    def __init__(self, sizes: Sequence[int], affine: bool, bias: bool, **placement: Any) -> None:
        super().__init__()
        for name, wanted in (("weight", affine), ("bias", affine and bias)):
            self.register_parameter(name, uninitialised(*sizes, **placement) if wanted else None)
        _Affine.reset_parameters(self)

    def reset_parameters(self) -> None:
        for parameter, value in ((self.weight, 1), (self.bias, 0)):
            if parameter is not None:
                init.constant_(parameter, value)


class _ByChannel(_Affine):
    _DIMENSIONS: ClassVar[tuple[int, ...]]
    _version = 2

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__([num_features], affine, bias, device=device, dtype=dtype)
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        statistics = {
            "running_mean": zeros(num_features, device=device, dtype=dtype),
            "running_var": ones(num_features, device=device, dtype=dtype),
            "num_batches_tracked": zeros((), device=device, dtype=dtypes.int64),
        }
        for name, start in statistics.items():
            self.register_buffer(name, start if track_running_stats else None)

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        super().reset_parameters()

    def _check(self, input: Tensor) -> None:
        if input.ndim not in self._DIMENSIONS:
            expected = " or ".join(f"{count}D" for count in self._DIMENSIONS)
            raise ValueError(f"expected {expected} input (got {input.ndim}D input)")

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_ByChannel):
    """Normalises each channel over the batch. A `momentum` of None averages all batches alike."""

    def forward(self, input: Tensor) -> Tensor:
        self._check(input)
        mean, variance, momentum = self.running_mean, self.running_var, self.momentum
        if self.training and not self.track_running_stats:
            mean = variance = None
        elif self.training and (count := self.num_batches_tracked) is not None:
            count.add_(1)
            momentum = 1 / count.item() if momentum is None else momentum
        options = self.training or mean is None, momentum or 0.0, self.eps
        return F.batch_norm(input, mean, variance, self.weight, self.bias, *options)


class BatchNorm1d(_BatchNorm):
    """Batch normalisation of batch x channels, or batch x channels x length."""

    _DIMENSIONS = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Batch normalisation of batch x channels x height x width."""

    _DIMENSIONS = (4,)


class BatchNorm3d(_BatchNorm):
    """Batch normalisation of batch x channels x depth x height x width."""

    _DIMENSIONS = (5,)


class _InstanceNorm(_ByChannel):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        *rest: Any,
        **named: Any,
    ) -> None:
        if track_running_stats:
            raise NotImplementedError("instance normalisation keeps no running statistics")
        super().__init__(num_features, eps, momentum, affine, False, *rest, **named)

    def forward(self, input: Tensor) -> Tensor:
        self._check(input)
        if input.ndim == self._DIMENSIONS[0]:
            return self.forward(input[None])[0]
        return F.group_norm(input, input.size(1), self.weight, self.bias, self.eps)


class InstanceNorm1d(_InstanceNorm):
    """Normalises each channel of each sequence."""

    _DIMENSIONS = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """Normalises each channel of each image."""

    _DIMENSIONS = (3, 4)


class LayerNorm(_Affine):
    """Normalises over the last dimensions, which have the sizes `normalized_shape`."""

    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        sizes = normalized_shape if isinstance(normalized_shape, Sequence) else [normalized_shape]
        super().__init__(sizes, elementwise_affine, bias, device=device, dtype=dtype)
        self.normalized_shape = tuple(sizes)
        self.eps, self.elementwise_affine = eps, elementwise_affine

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        affine = f"elementwise_affine={self.elementwise_affine}, bias={self.bias is not None}"
        return f"{self.normalized_shape}, eps={self.eps}, {affine}"


class GroupNorm(_Affine):
    """Normalises each sample's channels in groups."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(
                f"num_channels ({num_channels}) must be divisible by num_groups ({num_groups})"
            )
        super().__init__([num_channels], affine, bias, device=device, dtype=dtype)
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        affine = f"affine={self.affine}, bias={self.bias is not None}"
        return f"{self.num_groups}, {self.num_channels}, eps={self.eps}, {affine}"
