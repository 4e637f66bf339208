"""The GPU back end, with PyTorch as its engine. Nothing imports PyTorch until `start`."""

import importlib.util
import os
import threading

from luatorch._device.machine import Machine
from luatorch._device.machine import host_fallbacks as host_fallbacks

MODES = ("auto", "gpu", "cpu", "simulate")

_OLDEST_PYTORCH = "2.11.0.dev0"  # PyTorch compares its version with a string as versions
# Those of NVIDIA's driver, WSL's and AMD's. Without one, importing PyTorch would be time lost.
_DRIVER_FILES = ("/dev/nvidiactl", "/dev/nvhost-gpu", "/dev/dxg", "/dev/kfd")
_INSTALL = "install it with `pip install 'luatorch[gpu]'`"

_starting = threading.Lock()
started: Machine | None = None
_preferences: dict[str, bool] = {}


class UnavailableError(Exception):
    """Says what is missing."""


def chosen_mode(mode: str | None = None) -> str:
    """The given mode, or else the environment's."""
    source = "cuda" if mode is not None else "LUATORCH_CUDA"
    mode = mode if mode is not None else os.environ.get("LUATORCH_CUDA") or "auto"
    if mode not in MODES:
        raise ValueError(f"{source} must be one of {', '.join(MODES)}, got {mode!r}")
    return mode


def _require_engine(mode: str) -> None:
    if mode == "auto" and not any(map(os.path.exists, _DRIVER_FILES)):
        raise UnavailableError("this machine has no GPU driver")
    if not importlib.util.find_spec("torch"):
        raise UnavailableError(f"the GPU back end needs PyTorch: {_INSTALL}")
    import torch

    found = f"PyTorch {torch.__version__}"
    if torch.__version__ < _OLDEST_PYTORCH:
        raise UnavailableError(f"{found} is too old for the GPU back end: {_INSTALL}")
    if mode != "simulate" and not torch.cuda.is_available():
        built = torch.version.cuda or torch.version.hip
        lack = "sees no GPU" if built else "was built without CUDA"
        raise UnavailableError(f"{found} {lack}")


def prefer(name: str, value: bool) -> None:
    """Changes a setting, without starting the back end for it."""
    _preferences[name] = value
    if started:
        started.configure(name, value)


def start(mode: str) -> Machine:
    """The process's one back end."""
    global started
    with _starting:
        if started is None:
            _require_engine(mode)
            from luatorch._device import versions
            from luatorch._device.engine import engine

            engine.open(simulated=mode == "simulate")
            for name, value in _preferences.items():
                engine.configure(name, value)
            versions.serve()
            started = engine
        if mode != "simulate" and started.simulated:
            raise UnavailableError(
                "this process simulates a GPU already, and cannot use a real one"
            )
        if mode == "simulate" and not started.simulated:
            raise UnavailableError("this process uses a GPU already, and cannot simulate one")
        return started
