"""What PyTorch keeps at this path."""

from luatorch.nn._layers.shapes import PixelShuffle

__all__ = ["PixelShuffle"]
