"""What PyTorch programs ask about, and set, before they choose a device."""

from luatorch.backends import cudnn, mps

__all__ = ["cudnn", "mps"]
