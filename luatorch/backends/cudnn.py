"""The flags of cuDNN. `benchmark` and `allow_tf32` reach a GPU, and the others change nothing."""

import sys
from types import ModuleType
from typing import Any

from luatorch import _device
from luatorch.cuda import is_available

__all__ = ["allow_tf32", "benchmark", "deterministic", "enabled", "is_available", "version"]

enabled = True
allow_tf32 = benchmark = deterministic = False
_SETTINGS = {"allow_tf32": "tf32", "benchmark": "benchmark"}


def version() -> int | None:
    return None


class _Flags(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        if name in _SETTINGS:
            _device.prefer(_SETTINGS[name], bool(value))
        super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Flags
