"""A LuaJIT interpreter with Torch7 loaded."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from luatorch._device import chosen_mode
from luatorch._lua.bridge import Bridge
from luatorch._lua.classes import register_class
from luatorch._lua.errors import LuaExit
from luatorch._lua.registry import register

_open: "weakref.WeakKeyDictionary[Bridge, None]" = weakref.WeakKeyDictionary()  # oldest first
_shared: "weakref.WeakSet[Bridge]" = weakref.WeakSet()
_sharing = threading.Lock()


class Runtime:
    """An interpreter in the state in which `th` starts a script.

    Lua's output follows `sys.stdout` and `sys.stderr`. With `direct_output` it goes straight to
    the process's own streams, without entering Python. `cuda` says where cutorch, cunn and cudnn
    do their work: "auto", "gpu", "cpu" or "simulate". The default is LUATORCH_CUDA, or "auto".
    """

    __module__ = "luatorch"

    def __init__(self, *, direct_output: bool = False, cuda: str | None = None) -> None:
        self._cuda, mode = cuda, chosen_mode(cuda)
        self._bridge = Bridge()
        self._bridge.options = {"direct_output": direct_output, "cuda": mode}
        if not direct_output:
            self._bridge.module("luatorch.bridge.output")["follow_python"]()
        self._bridge.module("luatorch.environment")
        self._bridge.module("luatorch.cuda")["enable"](mode)
        _open[self._bridge] = None

    @classmethod
    def shared(cls, *, cuda: str | None = None) -> Self:
        """The runtime that `load_lua`, unpickling and `%%lua` use, so that their models combine.

        Like any other it ends with its last reference, and then the next call makes a new one.
        So does a call that names another `cuda` mode than it has.
        """
        with _sharing:
            bridge = next((bridge for bridge in _shared if not bridge.closed), None)
            fits = bridge is not None and cuda in (None, bridge.options["cuda"])
            runtime = cls._around(bridge) if bridge and fits else cls(cuda=cuda)
            _shared.clear()
            _shared.add(runtime._bridge)
            return runtime

    @classmethod
    def _around(cls, bridge: Bridge) -> Self:
        runtime = object.__new__(cls)
        runtime._cuda, runtime._bridge = None, bridge
        return runtime

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_exception: object) -> None:
        self._bridge.close(orderly=kind is None)

    def close(self) -> None:
        """Frees the interpreter and closes its files. Tensors and arrays from it stay valid."""
        self._bridge.close()

    @property
    def cuda(self) -> str | None:
        """The `cuda` argument that it was made with."""
        return self._cuda

    @property
    def globals(self) -> Any:
        """Lua's global table."""
        return self._bridge.module("_G")

    def execute(self, code: str | bytes, *arguments: Any) -> Any:
        """Runs statements, which see the arguments as `...`, and returns what they return."""
        return self._bridge.operate("execute", code, "=<python>", *arguments)

    def eval(self, expression: str, *arguments: Any) -> Any:
        """The value of an expression."""
        return self._bridge.operate("evaluate", expression, "=<python>", *arguments)

    def run_file(self, path: str | os.PathLike[str], argv: Iterable[Any] = ()) -> Any:
        """Runs a script as `th path argv...` would, and returns what it returns.

        Each of `argv` arrives as a string. `os.exit(0)` is an ordinary end.
        """
        if isinstance(argv, str | bytes):
            raise TypeError("argv is a list of arguments, not one string")
        words = [word if isinstance(word, bytes) else str(word) for word in argv]
        try:
            return self._bridge.module("luatorch.bridge.script")["run"](os.fspath(path), words)
        except LuaExit as ending:
            if ending.status:
                raise
            return None

    def require(self, name: str) -> Any:
        """Loads a Lua package, and returns it."""
        return self._bridge.module(name)

    def register(self, target: str, functions: Mapping[str, Callable[..., Any]]) -> None:
        """Adds Python functions to a Torch class, as methods, or to a package for `require`."""
        register(self._bridge, target, functions)

    def register_class(self, name: str, cls: type) -> None:
        """Makes a Python class the Torch class `name`, with its methods and operators."""
        register_class(self._bridge, name, cls)


def runtime_defining(classes: Iterable[str], first: Runtime) -> Runtime | None:
    """A runtime that has all these Torch classes: `first`, or the newest that is not busy."""
    names = list(classes)
    for reference in (weakref.ref(first._bridge), *reversed(_open.keyrefs())):
        bridge = reference()
        # A worker holds its runtime for good.
        if bridge is None or not bridge.lock.acquire(timeout=0.05):
            continue
        try:
            if not bridge.closed and all(map(bridge.module("torch")["getmetatable"], names)):
                return Runtime._around(bridge)
        finally:
            bridge.lock.release()
    return None
