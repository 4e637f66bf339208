"""What PyTorch keeps at this path."""

from luatorch.nn._layers.normalization import GroupNorm, LayerNorm

__all__ = ["GroupNorm", "LayerNorm"]
