"""What scripts ask about devices, with the answers for the CPU. Devices count from 1."""

import collections
import os
import threading
from typing import Any

# The name of each kernel that has run on host copies -> how often it has.
host_fallbacks = collections.Counter[str]()


class _Choice(threading.local):
    number: int | None = None


class Machine:
    """`--cuda=cpu` uses it as it is, and the engine answers for GPUs."""

    simulated = False

    def __init__(self) -> None:
        self.first = 1  # the device of a thread that has chosen none
        self.settings = {"tf32": False, "benchmark": False, "hostMasks": True}
        self._choice = _Choice()

    def count(self) -> int:
        return 1

    def current(self) -> int:
        return self._choice.number or self.first

    def select(self, device: int) -> None:
        self._choice.number = device

    def memory(self, device: int) -> tuple[int, int]:
        """Free and total bytes."""
        page = os.sysconf("SC_PAGE_SIZE")
        return page * os.sysconf("SC_AVPHYS_PAGES"), page * os.sysconf("SC_PHYS_PAGES")

    def properties(self, device: int) -> dict[str, Any]:
        """Under cutorch's names."""
        return {
            "name": f"CPU (luatorch --cuda={'simulate' if self.simulated else 'cpu'})",
            "major": 0,
            "minor": 0,
            "multiProcessorCount": len(os.sched_getaffinity(0)),
        }

    def version(self) -> int:
        """CUDA's, as 1000 * major + 10 * minor."""
        return 0

    def synchronize(self, device: int) -> None:
        """Waits for the work given so far."""

    def empty_cache(self) -> None:
        """Frees the memory that the allocator keeps for reuse."""

    def configure(self, name: str, value: bool | None = None) -> bool:
        """Returns a setting as it was, and changes it if there is a value."""
        if name not in self.settings:
            raise ValueError(f"the settings are {', '.join(self.settings)}, not {name!r}")
        before = self.settings[name]
        if value is not None:
            self.settings[name] = bool(value)
        return before
