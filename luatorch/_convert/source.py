"""The file that a command reads."""

from dataclasses import dataclass
from typing import Any

from luatorch._lua.runtime import Runtime


class ConversionError(Exception):
    """What the user asked for cannot be done with this file."""


@dataclass(frozen=True)
class Source:
    lua: Runtime
    value: Any  # as Lua holds it: tables are not copied
    warning: str | None  # about the classes that are missing

    def tool(self, name: str) -> Any:
        """A module of lua/luatorch/tools."""
        return self.lua.require(f"luatorch.tools.{name}")


def text_of(value: str | bytes) -> str:
    """A Lua string, which need not be UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


def open_source(path: str, *, key: str = "", bytecode: bool = False) -> Source:
    lua = Runtime()
    value, warning = lua.require("torch.t7.loading")["read_for_python"](path, bytecode)
    chosen = lua.require("luatorch.tools.walk")["select"](value, key)
    return Source(lua, chosen, warning and text_of(warning))
