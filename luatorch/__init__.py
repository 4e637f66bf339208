"""Torch7, alive again: LuaJIT scripting and a PyTorch-style API over native tensor kernels."""

import importlib
from typing import TYPE_CHECKING, Any

from luatorch._distributed import launch as _launch  # noqa: F401
from luatorch._lua.errors import LuaError as LuaError
from luatorch._lua.errors import LuaExit as LuaExit
from luatorch._lua.objects import LuaObject as LuaObject
from luatorch._lua.runtime import Runtime as Runtime

if TYPE_CHECKING:
    from luatorch import accelerator as accelerator
    from luatorch import autograd as autograd
    from luatorch import backends as backends
    from luatorch import cuda as cuda
    from luatorch import distributed as distributed
    from luatorch import linalg as linalg
    from luatorch import nn as nn
    from luatorch import optim as optim
    from luatorch import utils as utils
    from luatorch import vision as vision
    from luatorch._files.checkpoint import load as load
    from luatorch._files.checkpoint import save as save
    from luatorch._files.t7 import load_lua as load_lua
    from luatorch._tensor.functions import *  # noqa: F403 (a generated stub)

__version__ = "0.1.0"

# `th` imports this package too, and starts sooner without the PyTorch-style API. That loads on
# first use: the submodules, the names below from their modules, and all else from `_tensor`.
_SUBMODULES = (
    "accelerator",
    "autograd",
    "backends",
    "cuda",
    "distributed",
    "linalg",
    "nn",
    "optim",
    "utils",
    "vision",
)
_ELSEWHERE = {
    "load": "luatorch._files.checkpoint",
    "save": "luatorch._files.checkpoint",
    "relu_": "luatorch.nn.functional",
    "load_lua": "luatorch._files.t7",
    "to_pytorch": "luatorch._convert.models",
    "to_onnx": "luatorch._convert.models",
    "ConversionError": "luatorch._convert.source",
}


def _public_names() -> list[str]:
    tensor_names = importlib.import_module("luatorch._tensor").NAMESPACE
    names = ["LuaError", "LuaExit", "LuaObject", "Runtime", *_SUBMODULES, *_ELSEWHERE]
    return sorted(name for name in (*names, *tensor_names) if not name.startswith("_"))


def _load(name: str) -> Any:
    if name == "__all__":
        return _public_names()
    if name in _SUBMODULES:
        value = importlib.import_module(f"luatorch.{name}")
    elif name in _ELSEWHERE:
        value = getattr(importlib.import_module(_ELSEWHERE[name]), name)
    elif not name.startswith("_") and name in _public_names():
        value = importlib.import_module("luatorch._tensor").NAMESPACE[name]
    else:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value
    return value


if not TYPE_CHECKING:  # which would accept any name
    __getattr__ = _load


def __dir__() -> list[str]:
    return [*_public_names(), "__version__"]


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext luatorch`, which adds the `%%lua` cell and the `%lua` line."""
    from luatorch._notebook.magic import install

    install(shell)
