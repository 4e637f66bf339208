"""Tells when Lua should collect for Python's sake.

What Lua has borrowed can hold far more than it shows: a slice keeps its whole array, and a function
all that it closes over. No size of an object would tell, so this watches the process.
"""

import ctypes
import mmap
import time

_SMALLEST_GROWTH = 64 << 20
# Little memory can be touched in this time, and a look costs as much as a call.
_SECONDS_BETWEEN_LOOKS = 0.002


def _resident_bytes() -> int:
    with open("/proc/self/statm", "rb", buffering=0) as figures:
        return int(figures.read().split()[1]) * mmap.PAGESIZE


class Gauge:
    def __init__(self) -> None:
        self._next_look, self._lowest = 0.0, _resident_bytes()

    def reset(self) -> None:
        """After a collection. Free memory that malloc kept would make each window start higher."""
        ctypes.CDLL(None).malloc_trim(0)
        self._lowest = _resident_bytes()

    def has_risen(self) -> bool:
        """Whether the process has grown by a quarter, and by 64 MB, since the last reset."""
        if (now := time.monotonic()) < self._next_look:
            return False
        self._next_look, resident = now + _SECONDS_BETWEEN_LOOKS, _resident_bytes()
        self._lowest = min(self._lowest, resident)
        return resident - self._lowest > max(_SMALLEST_GROWTH, self._lowest // 4)
