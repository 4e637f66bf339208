"""One Lua state, and the one place where values, calls and errors cross to and from it.

lua/luatorch/host.lua is the other half.
"""

import functools
import importlib
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from luatorch._files import LUA_FOLDER
from luatorch._lua.errors import LuaError, PlainError
from luatorch._lua.objects import LuaObject
from luatorch._native.handles import GeneratorHandle, Handle, StorageHandle, TensorHandle
from luatorch._native.library import LIBRARY_PATH, kernels
from luatorch._tensor import Tensor

_HANDLES: dict[int, type[Handle]] = {
    handle._TAG: handle for handle in (Tensor, StorageHandle, GeneratorHandle)
}


@functools.cache
def _luajit() -> Any:
    try:
        module = importlib.import_module("lupa.luajit21")
    except ImportError as error:
        raise ImportError("this lupa has no LuaJIT 2.1: luatorch runs on Linux only") from error
    kernels.bind_lua(os.fsencode(module.__file__ or ""))
    return module


def as_bytes(text: str | bytes) -> bytes:
    """The bytes of a string that came from Lua, or is going there."""
    return text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")


class Bridge:
    def __init__(self) -> None:
        self.crossings = 0  # calls from Lua into Python
        self._raised: tuple[str, BaseException] | None = None
        self._lua_type = _luajit().lua_type
        self._state = _luajit().LuaRuntime(
            encoding=None, register_eval=False, register_builtins=False, unpack_returned_tuples=True
        )
        folder = os.fsencode(LUA_FOLDER)
        boot = self._state.globals()[b"loadfile"](folder + b"/luatorch/boot.lua")
        host = boot(folder, os.fsencode(LIBRARY_PATH), self._enter, self._import)
        self._host = {name.decode(): value for name, value in host.items()}
        self._operations = dict(self._host["operations"].items())

    def to_lua(self, value: Any, seen: dict[int, Any] | None = None) -> Any:
        if value is None or isinstance(value, bool | int | float | bytes):
            return value
        if isinstance(value, str):
            return as_bytes(value)
        if isinstance(value, LuaObject):
            if value._bridge is not self:
                raise ValueError("a Lua value belongs to one runtime, and cannot enter another")
            return value._value
        if isinstance(value, np.generic):
            return self.to_lua(value.item())
        if isinstance(value, np.ndarray):
            value = TensorHandle._from_array(value)
        if isinstance(value, Handle):
            return self._host["adopt"](value._address)
        if isinstance(value, Mapping | list | tuple):
            return self._table(value, {} if seen is None else seen)
        if callable(value):
            return self._host["wrap"](value)
        raise TypeError(f"Lua has no counterpart for a Python {type(value).__name__}")

    def _table(self, value: Any, seen: dict[int, Any]) -> Any:
        if id(value) not in seen:
            table = seen[id(value)] = self._state.table()
            for key, item in value.items() if isinstance(value, Mapping) else enumerate(value, 1):
                table[self.to_lua(key, seen)] = self.to_lua(item, seen)
        return seen[id(value)]

    def to_python(self, value: Any) -> Any:
        if isinstance(value, bytes):
            try:
                return value.decode()
            except UnicodeDecodeError:
                return value
        kind = self._lua_type(value)
        if kind is None:
            return value
        if kind == "userdata":
            tag, address = self._host["identify"](value)
            if tag:
                return _HANDLES[tag]._share(address)
        return LuaObject(self, value)

    def call(self, function: Any, *arguments: Any) -> Any:
        """Calls a Lua function. No result gives None, and several give a tuple."""
        outcome = self._host["protect"](function, *map(self.to_lua, arguments))
        if outcome is True:
            return None
        succeeded, *values = outcome
        if not succeeded:
            raise self._error(*values)
        results = tuple(map(self.to_python, values))
        return results[0] if len(results) == 1 else results

    def operate(self, operation: str, *arguments: Any) -> Any:
        return self.call(self._operations[operation.encode()], *arguments)

    def module(self, name: str) -> Any:
        return self.operate("require", name)

    def _error(self, message: bytes, traceback: bytes, value: Any) -> BaseException:
        text = message.decode(errors="replace")
        raised, self._raised = self._raised, None
        if raised and raised[0] in text:
            return raised[1]
        return LuaError(text, traceback.decode(errors="replace"), self.to_python(value))

    def _enter(self, function: Callable[..., Any], *arguments: Any) -> tuple[Any, ...]:
        """Every call from Lua into Python. Returns true and the results, or false and a message."""
        self.crossings += 1
        try:
            returned = function(*map(self.to_python, arguments))
            results = returned if isinstance(returned, tuple) else (returned,)
            return (True,) if returned is None else (True, *map(self.to_lua, results))
        except PlainError as error:
            return False, as_bytes(str(error))
        except BaseException as error:
            message = f"{type(error).__name__}: {error}"
            self._raised = message, error
            return False, as_bytes(message)

    def _import(self, name: str) -> Any:
        """The table of functions that a module of luatorch/_packages offers to Lua."""
        module = importlib.import_module(f"luatorch._packages.{name}")
        return module.exports(self) if hasattr(module, "exports") else module.EXPORTS
