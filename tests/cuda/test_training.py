"""Whole training steps: no host fallback, no needless wait, and no tensor on the wrong device."""

import ctypes
import re
from pathlib import Path

import pytest

import luatorch

torch = pytest.importorskip("torch")

from torch._subclasses.fake_tensor import FakeTensorMode  # noqa: E402

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
WORKLOADS = "train_mlp", "train_lenet", "train_resnet20", "train_lstm"
# With how many numbers one step reads: each loss, and a likelihood criterion's total weight.
MODELS = {"resnet50": 2, "dcgan": 3}


@pytest.fixture
def build(new_runtime, monkeypatch):
    monkeypatch.setenv("BATCH_SCALE", "0.0625")
    lua, path = new_runtime(), BENCHMARKS / "workloads.lua"
    definitions = re.split(r"^paths.dofile\(.timing", path.read_text(), flags=re.M)[0]
    setups = lua.eval("loadstring(...)()", definitions + "return setups", f"@{path}")
    models = lua.eval("dofile(...)", str(BENCHMARKS / "gpu_models.lua"))

    def make(name, tensor_type="torch.CudaTensor"):
        lua.execute("torch.manualSeed(1)")
        if name in MODELS:
            return models[name](2, 2, 32)
        lua.execute("torch.setdefaulttensortype(...)", tensor_type)
        return setups[name]()

    return make


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_benchmarks_models_train_as_on_the_cpu(build, fallbacks, name):
    def losses(step):
        return [step() for _ in range(3)]

    assert losses(build(name)) == pytest.approx(losses(build(name, "torch.FloatTensor")), 1e-3)
    assert not fallbacks


@pytest.mark.parametrize("name", MODELS)
def test_a_step_waits_only_for_the_numbers_that_it_reads(build, engine, fallbacks, name):
    step = build(name)
    step()
    before = engine.waits
    step()
    assert (engine.waits - before, dict(fallbacks)) == (MODELS[name], {})


@pytest.fixture
def device_guard():
    """Many ops select their GPU first. In a build without CUDA, the CPU's idle guard stands in."""
    c10 = ctypes.CDLL(str(Path(torch.__file__).parent / "lib/libc10.so"))
    guards = (ctypes.c_void_p * 2).in_dll(c10, "_ZN3c104impl26device_guard_impl_registryE")
    of_cpu, of_cuda = guards
    guards[1] = of_cuda or of_cpu
    yield
    guards[1] = of_cuda


@pytest.fixture
def fake_cuda(engine, device_guard, monkeypatch):
    """PyTorch's fake tensors have no values, refuse mixed devices, and raise at a hidden wait."""
    monkeypatch.setattr(engine, "places", [engine.places[0], torch.device("cuda", 0)])
    monkeypatch.setattr(engine, "wait", engine._checks.clear)
    monkeypatch.setattr(engine, "number", lambda value: 0.5)
    with FakeTensorMode(allow_non_fake_inputs=True):
        yield
    engine._checks.clear()


@pytest.mark.parametrize("name", [*WORKLOADS, "dcgan"])
def test_steps_run_on_fake_cuda_tensors(build, fake_cuda, fallbacks, name):
    assert build(name)() > 0
    assert not fallbacks


def python_step():
    nn, images = luatorch.nn, luatorch.randn(4, 3, 8, 8, device="cuda")
    net = nn.Sequential(
        *(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(True), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(36, 8), nn.GELU(), nn.LayerNorm(8), nn.Linear(8, 5)),
    ).cuda()
    classes, optimiser = luatorch.arange(4).cuda(), luatorch.optim.Adam(net.parameters())
    loss = nn.functional.cross_entropy(net(images), classes) + net(images)[classes, classes].mean()
    loss.backward()
    nn.utils.clip_grad_norm_(net.parameters(), 1)
    optimiser.step()


def test_a_python_step_never_waits(engine, fallbacks):
    before = engine.waits
    python_step()
    assert (engine.waits, dict(fallbacks)) == (before, {})


def test_a_python_step_runs_on_fake_cuda_tensors(fake_cuda, fallbacks):
    python_step()
    assert not fallbacks


def test_fake_tensors_notice_an_array_on_the_wrong_device(fake_cuda):
    with pytest.raises(RuntimeError, match="device"):
        torch.ones(2, device="cuda") + torch.ones(2)
