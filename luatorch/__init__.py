"""Torch7, alive again: LuaJIT scripting and a PyTorch-style API over native tensor kernels."""

from luatorch._lua.errors import LuaError
from luatorch._lua.runtime import Runtime
from luatorch._tensor import Tensor

__version__ = "0.1.0"
__all__ = ["LuaError", "Runtime", "Tensor"]
