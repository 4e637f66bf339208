"""What PyTorch keeps at this path."""

from luatorch.nn._layers.shapes import Flatten, Unflatten

__all__ = ["Flatten", "Unflatten"]
