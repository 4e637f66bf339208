"""The file that a command reads."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from luatorch._files import kinds
from luatorch._lua.runtime import Runtime

_PYTHONS_KINDS = ("pytorch-zip", "pytorch-pickles", "pytorch-tar", "safetensors")


class ConversionError(Exception):
    """What the user asked for cannot be done with this file or model."""

    __module__ = "luatorch"


@dataclass(frozen=True)
class Source:
    lua: Runtime
    value: Any  # as Lua holds it: tables are not copied
    warning: str | None = None  # about the classes that are missing
    count: int = 1  # of objects; with several, `value` lists them
    unread: str | None = None  # about bytes at the end that are no object

    def tool(self, name: str) -> Any:
        """A module of lua/luatorch/tools."""
        return self.lua.require(f"luatorch.tools.{name}")


def text_of(value: str | bytes) -> str:
    """A Lua string, which need not be UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


def _for_lua(value: Any) -> Any:
    """A checkpoint's tensors and containers, with what Lua has no counterpart for as text."""
    from luatorch._tensor import Tensor

    if isinstance(value, Mapping):
        return {k if type(k) in (str, int) else str(k): _for_lua(x) for k, x in value.items()}
    if isinstance(value, list | tuple):
        return [_for_lua(item) for item in value]
    if isinstance(value, Tensor):
        return value.detach()
    is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**53)
    return value if is_number or value is None or isinstance(value, str | bytes) else str(value)


def _torch7_file(lua: Runtime, path: str, bytecode: bool) -> Source:
    objects, warning = lua.require("torch.t7.loading")["read_for_python"](path, bytecode, True)
    count, unread = objects["count"], objects["unread"]
    objects["count"] = objects["unread"] = None
    lost = unread and f"the {unread:,} bytes after object {count} are no Torch7 object"
    value = objects if count > 1 else objects[1]
    return Source(lua, value, warning and text_of(warning), count, lost)


def _read(lua: Runtime, path: str, bytecode: bool, prototxt: str | None) -> Source:
    kind = kinds.of_file(path).name if os.path.isfile(path) else None
    if prototxt:
        return Source(lua, lua.require("loadcaffe")["load"](prototxt, path, "nn"))
    if kind == "caffemodel" or path.endswith(".caffemodel"):
        raise ConversionError("a Caffe model needs its definition too: give --prototxt FILE")
    if kind in _PYTHONS_KINDS:
        from luatorch._files.checkpoint import load  # with all of nn, which others do without

        try:
            return Source(lua, lua.eval("...", _for_lua(load(path))))
        except RuntimeError as error:
            raise ConversionError(str(error)) from None
    return _torch7_file(lua, path, bytecode)


def open_source(
    path: str,
    *,
    key: str = "",
    bytecode: bool = False,
    packages: Sequence[str] = (),
    prototxt: str | None = None,
) -> Source:
    # Class definitions often require cutorch or cudnn, though their layers need no GPU.
    lua = Runtime(cuda="cpu" if packages else None)
    if packages:
        lua.require("nn")
    for package in packages:
        if package.endswith(".lua") and os.path.isfile(package):
            lua.globals["dofile"](package)
        else:
            lua.require(package)
    whole = _read(lua, path, bytecode, prototxt)
    if not key:
        return whole
    return Source(lua, whole.tool("walk")["select"](whole.value, key), whole.warning)
