"""What PyTorch keeps at this path."""

from luatorch.nn._layers.normalization import InstanceNorm1d, InstanceNorm2d, _InstanceNorm

__all__ = ["InstanceNorm1d", "InstanceNorm2d", "_InstanceNorm"]
