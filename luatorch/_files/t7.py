"""Torch7's .t7 files from Python. The reader and the writer are those of lua/torch/t7."""

import errno
import os
import warnings
from typing import Any

from luatorch._lua.errors import LuaError
from luatorch._lua.objects import LuaObject, State
from luatorch._lua.runtime import Runtime


def _os_error(message: str, path: str) -> OSError | None:
    """The error for a message that ends with the system's own words, in brackets."""
    for number in errno.errorcode:
        if message.endswith(f"({os.strerror(number)})"):
            return OSError(number, os.strerror(number), path)
    return None


def _translated(error: LuaError, path: str) -> Exception:
    return _os_error(error.message, path) or ValueError(error.message)


def load_with_note(name: str, bytecode: bool, runtime: Runtime | None) -> tuple[Any, str | None]:
    """The file's object, and the note that `save` put after it, if any."""
    loading = (runtime or Runtime.shared()).require("torch.t7.loading")
    try:
        objects, warning = loading["read_for_python"](name, bytecode)
    except LuaError as error:
        raise _translated(error, name) from None
    if warning:
        warnings.warn(os.fsdecode(warning), stacklevel=3)
    value = objects[1]
    if isinstance(value, LuaObject) and value._bridge.operate("is_plain_table", value):
        value = value.to_python()
    return value, objects["note"]


def load_lua(
    path: str | os.PathLike[str], *, bytecode: bool = False, runtime: Runtime | None = None
) -> Any:
    """Loads a Torch7 file, of any age and from any device, as `torch.load` does in Lua.

    Tensors become `Tensor`s, and tables lists or dicts. A model is a `LuaObject`, which runs:
    `model.forward(x)`. Functions in the file can be called only with `bytecode=True`, which is for
    files that you trust. Pass a `runtime` in which the file's own classes are defined, if it has
    any. A file that cannot be read raises OSError, and one that is damaged ValueError.
    """
    return load_with_note(os.fsdecode(path), bool(bytecode), runtime)[0]


def save(value: Any, name: str, bridge: State | None, note: str | None) -> None:
    """Writes a binary .t7 file. `bridge` is the Lua state of the Lua objects in `value`, if any."""
    try:
        (bridge or Runtime()._bridge).module("torch.t7.saving")["for_python"](name, value, note)
    except LuaError as error:
        raise _translated(error, name) from None
