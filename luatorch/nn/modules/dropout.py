"""What PyTorch keeps at this path."""

from luatorch.nn._layers.activations import Dropout, Dropout1d, Dropout2d, Dropout3d

__all__ = ["Dropout", "Dropout1d", "Dropout2d", "Dropout3d"]
