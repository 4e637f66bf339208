"""What PyTorch keeps at this path."""

from luatorch.nn._layers.linear import Linear
from luatorch.nn._layers.shapes import Identity

__all__ = ["Identity", "Linear"]
