"""What PyTorch keeps at this path."""

from luatorch.nn._layers.shapes import Upsample

__all__ = ["Upsample"]
