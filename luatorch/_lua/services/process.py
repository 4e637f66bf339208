"""What Lua asks of the process that it lives in."""

from typing import NoReturn

from luatorch._lua.errors import LuaExit


def leave(status: float) -> NoReturn:
    raise LuaExit(int(status))


def run_signal_handlers() -> None:
    """Python runs its pending signal handlers as soon as it runs anything."""


EXPORTS = {"leave": leave, "run_signal_handlers": run_signal_handlers}
