"""A LuaJIT interpreter with Torch7 loaded."""

from collections.abc import Callable, Mapping
from typing import Any

from luatorch._lua.bridge import Bridge
from luatorch._lua.registry import register


class Runtime:
    """An interpreter in the state in which `th` starts a script."""

    def __init__(self) -> None:
        self._bridge = Bridge()
        self._bridge.module("luatorch.prelude")

    @property
    def globals(self) -> Any:
        """Lua's global table."""
        return self._bridge.module("_G")

    def execute(self, code: str | bytes, *arguments: Any) -> Any:
        """Runs statements, which see the arguments as `...`, and returns what they return."""
        return self._bridge.operate("execute", code, "=<python>", *arguments)

    def eval(self, expression: str, *arguments: Any) -> Any:
        """The value of an expression."""
        return self.execute(f"return {expression}", *arguments)

    def require(self, name: str) -> Any:
        """Loads a Lua package, and returns it."""
        return self._bridge.module(name)

    def register(self, target: str, functions: Mapping[str, Callable[..., Any]]) -> None:
        """Adds Python functions to a Torch class, as methods, or to a package for `require`."""
        register(self._bridge, target, functions)
