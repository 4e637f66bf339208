"""Errors that cross between Lua and Python."""

from typing import Any


class LuaError(Exception):
    """An error that Lua code raised and did not catch.

    `message` is its text, `value` what was passed to `error`, and `traceback` the Lua stack.
    """

    __module__ = "luatorch"

    def __init__(self, message: str, traceback: str = "", value: Any = None) -> None:
        super().__init__(f"{message}\n{traceback}" if traceback else message)
        self.message = message
        self.traceback = traceback
        self.value = message if value is None else value

    def __reduce__(self) -> tuple[Any, ...]:
        # A Lua value cannot leave its process.
        return LuaError, (self.message, self.traceback)


class LuaExit(LuaError):
    """Lua code called `os.exit(status)`."""

    __module__ = "luatorch"

    def __init__(self, status: int) -> None:
        super().__init__(f"os.exit was called with status {status}")
        self.status = status

    def __reduce__(self) -> tuple[Any, ...]:
        return LuaExit, (self.status,)


class PlainError(Exception):
    """Raised by the Python beneath a Lua package: Lua gets the message alone, as its own error."""


def report_of(error: BaseException) -> str:
    """An error as a Lua programmer sees it: with the Lua stack, and without Python's."""
    if isinstance(error, LuaError):
        return str(error)
    interrupted = isinstance(error, KeyboardInterrupt)
    fallback = "interrupted!" if interrupted else f"{type(error).__name__}: {error}"
    return getattr(error, "_lua_report", fallback)
