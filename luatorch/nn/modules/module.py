"""What PyTorch keeps at this path."""

from luatorch.nn._module import Module

__all__ = ["Module"]
