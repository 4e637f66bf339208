"""PyTorch's devices, and every place where the host waits for one."""

import collections
import os
import threading
from typing import Any, NamedTuple

import torch

from luatorch._device.machine import Machine
from luatorch._distributed import launch

Array = torch.Tensor
# By element code.
DTYPES = (
    *(torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.float16, torch.float32, torch.float64),
)

# Past this many, the checks are settled although no number was asked for.
_MOST_CHECKS = 2048


class LateError(IndexError):
    """What a check on the device has found."""


class _Check(NamedTuple):
    least: Array
    most: Array
    low: int
    high: int
    complaint: str


class _Working(threading.local):
    device = 1  # of the call that this thread is in


class Engine(Machine):
    def __init__(self) -> None:
        super().__init__()
        self.places: list[Any] = [torch.device("cpu")]  # by the device's number; 0 is the host
        self.working = _Working()
        self.waits = 0
        self._checks = collections.deque[_Check]()

    def open(self, simulated: bool) -> None:
        self.simulated = simulated
        if simulated:
            self.places[1:] = self.places[:1] * int(os.environ.get("LUATORCH_SIMULATED_GPUS", "1"))
        else:
            self.places[1:] = [torch.device("cuda", n) for n in range(torch.cuda.device_count())]
        self.first = 1 + launch.local_rank() % self.count()
        self.configure("tf32", os.environ.get("LUATORCH_TF32") == "1")
        self.configure("hostMasks", simulated)

    def count(self) -> int:
        return len(self.places) - 1

    def options(self, element: int) -> dict[str, Any]:
        """For a new array on the device of this thread's call."""
        return {"dtype": DTYPES[element], "device": self.places[self.working.device]}

    def generator(self, place: Any) -> torch.Generator:
        """This thread's."""
        generators: dict[Any, torch.Generator] = vars(self.working).setdefault("generators", {})
        if place not in generators:
            generators[place] = torch.Generator(place)
        return generators[place]

    def memory(self, device: int) -> tuple[int, int]:
        if self.simulated:
            return super().memory(device)
        place = self.places[device]
        free, total = torch.cuda.mem_get_info(place)
        cached = torch.cuda.memory_reserved(place) - torch.cuda.memory_allocated(place)
        return free + cached, total

    def properties(self, device: int) -> dict[str, Any]:
        if self.simulated:
            return super().properties(device)
        found = torch.cuda.get_device_properties(self.places[device])
        return {
            "name": found.name,
            "major": found.major,
            "minor": found.minor,
            "multiProcessorCount": found.multi_processor_count,
        }

    def version(self) -> int:
        major, minor, *_ = (torch.version.cuda or "0.0").split(".")
        return 1000 * int(major) + 10 * int(minor)

    def configure(self, name: str, value: bool | None = None) -> bool:
        before = super().configure(name, value)
        if value is not None and name == "tf32":
            torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = bool(value)
        if value is not None and name == "benchmark":
            torch.backends.cudnn.benchmark = bool(value)
        return before

    def synchronize(self, device: int) -> None:
        if not self.simulated:
            torch.cuda.synchronize(self.places[device])
        self.wait()

    def empty_cache(self) -> None:
        torch.cuda.empty_cache()

    def check_later(self, values: Array, low: int, high: int, complaint: str) -> None:
        """The next wait fails unless all values are from `low` to `high`.

        `complaint` gets the offending one for its `{}`. A device assert would report it no sooner,
        and would end all use of the GPU in this process.
        """
        self._checks.append(_Check(*torch.aminmax(values), low, high, complaint))
        if len(self._checks) > _MOST_CHECKS:
            self.wait()

    def wait(self) -> None:
        """Comes before anything that needs a value from a device."""
        self.waits += 1
        while self._checks:
            try:
                check = self._checks.popleft()
            except IndexError:  # another thread took it
                return
            for extreme in (check.least.item(), check.most.item()):
                if not check.low <= extreme <= check.high:
                    self._checks.clear()
                    raise LateError(
                        f"{check.complaint.format(extreme)} (a GPU reports this when it is next "
                        "waited for, and the results since then are wrong)"
                    )

    def number(self, value: Array) -> Any:
        self.wait()
        return value.item()


engine = Engine()
