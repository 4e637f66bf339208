"""Errors that cross between Lua and Python."""

from typing import Any


class LuaError(Exception):
    """An error that Lua code raised and did not catch.

    `message` is its text, `value` what was passed to `error`, and `traceback` the Lua stack.
    """

    def __init__(self, message: str, traceback: str = "", value: Any = None) -> None:
        super().__init__(f"{message}\n{traceback}" if traceback else message)
        self.message = message
        self.traceback = traceback
        self.value = message if value is None else value


class PlainError(Exception):
    """Raised by the Python beneath a Lua package: Lua gets the message alone, as its own error."""
