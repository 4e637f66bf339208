"""What PyTorch keeps at this path."""

from luatorch.nn._layers.linear import Embedding

__all__ = ["Embedding"]
