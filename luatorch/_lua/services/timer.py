"""torch.Timer.

A call from Lua takes tens of microseconds, which a stopwatch must not count. So lua/torch/timer.lua
reads the monotonic clock itself, and passes two stamps: when this call began, and when the last
call that zeroed the timer had returned.
"""

import functools
import resource
import time
from typing import Any, Self

from luatorch._lua.bridge import Bridge
from luatorch._lua.classes import register_class

_CLOCKS = ("real", "user", "sys")


def _now() -> dict[str, float]:
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return {"real": time.monotonic(), "user": usage.ru_utime, "sys": usage.ru_stime}


class Timer:
    """A stopwatch for wall-clock and processor time. It runs from the moment that it is made."""

    def __init__(self, *_ignored: Any) -> None:
        self._counted = dict.fromkeys(_CLOCKS, 0.0)
        self._started: dict[str, float] | None = _now()

    def __str__(self) -> str:
        return f"torch.Timer [status: {'running' if self._started else 'stopped'}]"

    def time(self, *_stamps: float) -> dict[str, float]:
        """The seconds counted so far, as a table with the fields real, user and sys."""
        if not self._started:
            return self._counted
        now, started = _now(), dict(self._started)
        if _stamps:
            now["real"], started["real"] = _stamps[0], max(_stamps[1], started["real"])
        return {name: self._counted[name] + (now[name] - started[name]) for name in _CLOCKS}

    def stop(self, *_stamps: float) -> Self:
        """Pauses the timer, which keeps what it has counted."""
        self._counted, self._started = self.time(*_stamps), None
        return self

    def resume(self, *_ignored: Any) -> Self:
        """Lets a paused timer count on."""
        self._started = self._started or _now()
        return self

    def reset(self, *_ignored: Any) -> Self:
        """Sets the count to zero. A paused timer stays paused."""
        self._counted = dict.fromkeys(_CLOCKS, 0.0)
        self._started = self._started and _now()
        return self

    def read(self, state: Any = None) -> None:
        """For torch.load. A timer starts afresh, unless its file has a count."""
        self._counted = {name: float(state[name]) if state else 0.0 for name in _CLOCKS}
        self._started = None if state and not state["running"] else _now()


def exports(bridge: Bridge) -> dict[str, Any]:
    return {"register": functools.partial(register_class, bridge, "torch.Timer", Timer)}
