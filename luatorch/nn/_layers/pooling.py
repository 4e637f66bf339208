"""Pooling layers."""

from typing import Any

from luatorch.nn import functional as F
from luatorch.nn._layers.wrapping import FunctionLayer


class _Sliding(FunctionLayer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.stride: Any = self.kernel_size if self.stride is None else self.stride


class _MaxPool(_Sliding):
    def __init_subclass__(cls, function: Any = None) -> None:
        super().__init_subclass__(function, shown="padding dilation ceil_mode", last="ceil_mode")


class MaxPool1d(_MaxPool, function=F.max_pool1d): ...


class MaxPool2d(_MaxPool, function=F.max_pool2d): ...


class MaxPool3d(_MaxPool, function=F.max_pool3d): ...


class AvgPool1d(_Sliding, function=F.avg_pool1d, shown="padding"): ...


class AvgPool2d(_Sliding, function=F.avg_pool2d, shown="padding"): ...


class AvgPool3d(_Sliding, function=F.avg_pool3d, shown="padding"): ...


class AdaptiveMaxPool1d(FunctionLayer, function=F.adaptive_max_pool1d): ...


class AdaptiveMaxPool2d(FunctionLayer, function=F.adaptive_max_pool2d): ...


class AdaptiveMaxPool3d(FunctionLayer, function=F.adaptive_max_pool3d): ...


class AdaptiveAvgPool1d(FunctionLayer, function=F.adaptive_avg_pool1d): ...


class AdaptiveAvgPool2d(FunctionLayer, function=F.adaptive_avg_pool2d): ...


class AdaptiveAvgPool3d(FunctionLayer, function=F.adaptive_avg_pool3d): ...
