"""Torch7, alive again: LuaJIT scripting and a PyTorch-style API over native tensor kernels."""

from typing import TYPE_CHECKING, Any

from luatorch._lua.errors import LuaError, LuaExit
from luatorch._lua.objects import LuaObject
from luatorch._lua.runtime import Runtime

if TYPE_CHECKING:
    from luatorch._tensor import Tensor

__version__ = "0.1.0"
__all__ = ["LuaError", "LuaExit", "LuaObject", "Runtime", "Tensor"]


def __getattr__(name: str) -> Any:
    # `th` imports this package too, and starts sooner without the Python tensor API.
    if name != "Tensor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from luatorch._tensor import Tensor

    return Tensor


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext luatorch`, which adds the `%%lua` cell and the `%lua` line."""
    from luatorch._repl.magic import install

    install(shell)
