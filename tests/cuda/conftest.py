"""These tests run the back end under `simulate`, or with LUATORCH_CUDA=gpu on a real GPU."""

import os
from pathlib import Path

import pytest

import luatorch
from luatorch import _device

MODE = "gpu" if os.environ.get("LUATORCH_CUDA") == "gpu" else "simulate"
TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def engine():
    """Started for one file, so that the others meet a machine with no GPU."""
    pytest.importorskip("torch")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LUATORCH_SIMULATED_GPUS", "2")
        patch.setenv("LUATORCH_CUDA", MODE)
        patch.setattr(_device, "started", None)
        started = _device.start(MODE)
        started.configure("hostMasks", True)
        yield started


@pytest.fixture(scope="module")
def new_runtime(engine):
    def make():
        runtime = luatorch.Runtime(cuda=MODE)
        runtime.execute("package.path = ... .. ';' .. package.path", str(TESTS / "support/?.lua"))
        runtime.execute("require 'cudnn' require 'optim'")
        return runtime

    return make


@pytest.fixture
def fallbacks(engine):
    """The kernels that run on host copies during the test."""
    _device.host_fallbacks.clear()
    return _device.host_fallbacks
