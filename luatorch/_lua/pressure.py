"""Tells when Lua should collect for Python's sake.

What Lua has borrowed can hold far more than it shows: a slice keeps its whole array, and a function
all that it closes over. No size of an object would tell, so this watches the process.
"""

import ctypes
import mmap
import time
from collections.abc import Callable

_GROWTH = 64 << 20
# Little memory can be touched in this time, and a look costs as much as a call.
_SECONDS_BETWEEN_LOOKS = 0.002


def _resident_bytes() -> int:
    with open("/proc/self/statm", "rb", buffering=0) as figures:
        return int(figures.read().split()[1]) * mmap.PAGESIZE


class Gauge:
    def __init__(self) -> None:
        self._next_look, self._lowest = 0.0, _resident_bytes()

    def has_risen(self) -> bool:
        if (now := time.monotonic()) < self._next_look:
            return False
        self._next_look, resident = now + _SECONDS_BETWEEN_LOOKS, _resident_bytes()
        self._lowest = min(self._lowest, resident)
        return resident - self._lowest > _GROWTH

    def relieve(self, collect: Callable[[], object]) -> None:
        """Collects, and then waits long enough that this takes at most half of the time."""
        start = time.thread_time()
        collect()
        ctypes.CDLL(None).malloc_trim(0)  # or each window would start above the last
        self._next_look = time.monotonic() + time.thread_time() - start
        self._lowest = _resident_bytes()
