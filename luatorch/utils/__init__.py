"""Tools around training."""

from luatorch.utils import data

__all__ = ["data"]
