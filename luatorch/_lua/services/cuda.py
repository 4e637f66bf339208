"""What cutorch asks of the process."""

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

from luatorch import _device
from luatorch._device.machine import Machine
from luatorch._lua.bridge import Bridge
from luatorch._lua.errors import PlainError
from luatorch._lua.registry import register_methods
from luatorch._native import door
from luatorch._native.handles import StorageHandle

# Never released: of all the runtimes in a process, the one that takes it speaks.
_first = threading.Lock()
_METHODS = "count current select memory properties synchronize configure version"


def _start(mode: str) -> str | None:
    """Returns why there is no CUDA in this mode, if there is none."""
    if mode != "cpu":
        try:
            _device.start(mode)
        except _device.UnavailableError as problem:
            return f"{problem}. Run the script with `th --cuda=cpu` to do its GPU work on the CPU"
    elif _first.acquire(blocking=False):
        print("luatorch: --cuda=cpu: this script's CUDA work runs on the CPU", file=sys.stderr)
    return None


def _with_plain_errors(method: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except (IndexError, RuntimeError, ValueError) as error:
        raise PlainError(str(error)) from None


def _machine(mode: str) -> dict[str, Any]:
    machine = Machine() if mode == "cpu" else _device.start(mode)
    return {
        name: functools.partial(_with_plain_errors, getattr(machine, name))
        for name in _METHODS.split()
    }


def _move_to_gpu(storage: StorageHandle) -> int:
    from luatorch._device.versions.memory import move_storage

    return move_storage(door.operand(storage._address))


def exports(bridge: Bridge) -> dict[str, Any]:
    return {
        "start": _start,
        "machine": functools.partial(_machine, bridge.options["cuda"]),
        "register_methods": functools.partial(register_methods, bridge, cuda=True),
        "host_fallbacks": lambda: dict(_device.host_fallbacks),
        "move_to_gpu": _move_to_gpu,
    }
