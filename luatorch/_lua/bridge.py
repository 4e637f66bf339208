"""One Lua state, and the calls and errors that cross to and from it.

lua/luatorch/bridge/host.lua is the other half.
"""

import contextlib
import functools
import importlib
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from luatorch._locations import LUA_FOLDER
from luatorch._lua.errors import LuaError, LuaExit, PlainError
from luatorch._lua.pressure import Gauge
from luatorch._lua.transfer import Ledger, Message
from luatorch._native.library import LIBRARY_PATH, kernels

# How a call ended. `pcall` cannot stop one that ends with _UNWINDING.
_RETURNED, _FAILED, _FAILED_WITH_VALUE, _UNWINDING = range(4)
# Longer messages travel in a table, since Lua's stack is limited.
_MOST_ON_STACK = 200


@functools.cache
def _luajit() -> Any:
    try:
        module = importlib.import_module("lupa.luajit21")
    except ImportError as error:
        raise ImportError("this lupa has no LuaJIT 2.1: luatorch runs on Linux only") from error
    kernels.bind_lua(os.fsencode(module.__file__ or ""))
    return module


def _enter(reference: "weakref.ref[Bridge]", *message: Any) -> tuple[Any, ...]:
    bridge = reference()
    if bridge is None:
        return _FAILED, None, b".", b"the runtime is closed"
    return bridge._enter(*message)


def _import(bridge: "Bridge", name: str) -> Any:
    """The table of functions that a module of luatorch/_lua/services offers to Lua."""
    module = importlib.import_module(f"luatorch._lua.services.{name}")
    return module.exports(bridge) if hasattr(module, "exports") else module.EXPORTS


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode(errors="replace")


class Bridge:
    """Lua refers to it only weakly, so the state ends with the last Python reference."""

    def __init__(self) -> None:
        self.crossings = 0  # calls from Lua into Python
        self.ledger = Ledger()
        self.options: dict[str, Any] = {}  # the Runtime's arguments, which its workers get too
        self.owns_process = False  # whether `os.exit` in a worker ends the process
        self.closing: list[Callable[[bool], None]] = []  # what `close` calls first
        self.lock = threading.RLock()  # held for each call; hold it to make several as one
        self._gauge = Gauge()
        self._depth = 0
        # The exceptions that Lua saw last, by their text, to be raised again if it lets one pass.
        self._raised: deque[tuple[str, BaseException]] = deque(maxlen=16)
        self._unwinding: BaseException | None = None
        self._reply: Message | None = None
        self._state = _luajit().LuaRuntime(
            encoding=None, register_eval=False, register_builtins=False, unpack_returned_tuples=True
        )
        folder = os.fsencode(LUA_FOLDER)
        self._protect = self._state.globals()[b"loadfile"](folder + b"/luatorch/boot.lua")(
            folder, os.fsencode(LIBRARY_PATH), functools.partial(_enter, weakref.ref(self))
        )
        self.operate("connect", functools.partial(_import, weakref.proxy(self)))

    def __del__(self) -> None:
        # In a cycle, Lua's finalisers must run before the collector takes lupa's objects apart.
        self._protect = self._state = None

    @property
    def closed(self) -> bool:
        return self._protect is None

    def own_process(self) -> None:
        """For `th`: a repeated Ctrl-C, or `os.exit` in a worker, may end the process."""
        self.owns_process = True
        kernels.interrupt_own_process()

    def close(self, orderly: bool = True) -> None:
        """Ends the state, which runs Lua's finalisers. Waits for a call on another thread.

        Unless the end is `orderly`, workers are stopped without finishing their jobs.
        """
        with self.lock:
            if self._depth:
                raise RuntimeError("a runtime cannot be closed by a function that it is calling")
            try:
                while self.closing:
                    self.closing.pop()(orderly)
            finally:
                self._protect = self._state = None
                self.ledger = Ledger()
                self._forget_call()

    def call(self, function: Any, *arguments: Any) -> Any:
        """Calls a Lua function. No result gives None, and several give a tuple."""
        return self.operate("call", function, *arguments)

    def operate(self, operation: str, *arguments: Any) -> Any:
        """The same for a function of lua/luatorch/bridge/operations.lua."""
        results = self.results_of(operation, *arguments)
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def module(self, name: str) -> Any:
        return self.operate("require", name)

    def results_of(self, operation: str, *arguments: Any) -> list[Any]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        with self.lock:
            if self.closed:
                raise RuntimeError("the Lua runtime is closed")
            self._relieve()
            message = Message(self.ledger, arguments)
            try:
                self._depth += 1
                ending, *reply = self._protect(
                    operation.encode(), on_main_thread, *self._spread(message)
                )
                results = self.ledger.receive(self, *reply)
                if ending != _RETURNED:
                    raise self._error(ending, *results)
                return results
            finally:
                self._depth -= 1
                if not self._depth:
                    self._forget_call()

    def _relieve(self) -> None:
        if self.ledger.has_lent and self._gauge.has_risen():
            self.ledger.has_lent = False
            self._gauge.relieve(lambda: self.operate("collect"))

    def _forget_call(self) -> None:
        self._raised.clear()
        self._reply = self._unwinding = None

    def _spread(self, message: Message) -> tuple[Any, ...]:
        head = self.ledger.give_back(), bytes(message.kinds)
        if len(message.values) > _MOST_ON_STACK:
            return *head, self._state.table_from(message.values)
        return *head, *message.values

    def _error(self, ending: int, message: str | bytes, stack: str | bytes, value: Any) -> Any:
        text, traceback = _text(message), _text(stack)
        if ending == _UNWINDING:
            error = self._unwinding
        else:
            error = next((error for seen, error in reversed(self._raised) if seen in text), None)
        if error is None:
            return LuaError(text, traceback, value)
        # A frozen exception takes no note, and one that crosses twice needs only the first.
        with contextlib.suppress(AttributeError):
            if traceback and not hasattr(error, "_lua_report"):
                error._lua_report = f"{text}\n{traceback}"  # type: ignore[attr-defined]
                error.add_note(f"Lua {traceback}")
        return error

    def _enter(self, escaped: BaseException | None, *message: Any) -> tuple[Any, ...]:
        """Every call from Lua into Python. The first value of the message is the function.

        A signal handler can raise outside any `try`; Lua then hands back what `escaped`.
        """
        self.crossings += 1
        try:
            if escaped is not None:
                raise escaped
            function, *arguments = self.ledger.receive(self, *message)
            self._relieve()
            returned = function(*arguments)
            if not isinstance(returned, tuple):
                returned = () if returned is None else (returned,)
            return self._answer(_RETURNED, returned)
        except BaseException as error:
            return self._refuse(error)

    def _answer(self, ending: int, values: Iterable[Any]) -> tuple[Any, ...]:
        self._reply = Message(self.ledger, values)  # Lua reads it after we have returned
        return ending, *self._spread(self._reply)

    def _refuse(self, error: BaseException) -> tuple[Any, ...]:
        if isinstance(error, PlainError):
            return self._answer(_FAILED, [str(error)])
        if isinstance(error, KeyboardInterrupt | SystemExit | LuaExit):
            self._unwinding = error
            interrupted = isinstance(error, KeyboardInterrupt)
            return self._answer(_UNWINDING, ["interrupted!" if interrupted else "exiting"])
        if isinstance(error, LuaError):
            with contextlib.suppress(TypeError, ValueError):  # the value of another runtime
                return self._answer(_FAILED_WITH_VALUE, [error.value])
        text = f"{type(error).__name__}: {error}".encode(errors="replace").decode()
        self._raised.append((text, error))
        return self._answer(_FAILED, [text])
