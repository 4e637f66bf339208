"""Each device version against its host kernel, on the calls that the other tests' records make."""

import importlib.resources
import re
from pathlib import Path

import pytest
from layer_records import LAYERS
from tensor_checks import evaluate, operands
from tensor_records import DIFFERENTIABLE, EXACT

import luatorch
from luatorch._native import door, library
from luatorch._native.library import kernels

torch = pytest.importorskip("torch")

from replay import Replay  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

from luatorch._device.table import VERSIONS  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")
TESTS = Path(__file__).parents[1]
LUA_FILES = [
    "ops/test_ops.lua",
    *(f"nn/test_{name}.lua" for name in ("activations", "batch_normalization", "criteria")),
    *(f"nn/test_{name}.lua" for name in ("convolution_layers", "linear", "lookup", "pooling")),
    *("nn/test_resampling.lua", "nn/test_local_normalization.lua", "packages/test_stn.lua"),
    "optim/test_first_order.lua",
]
RECURRENT = """
    local layers = require('nn.recurrent.cudnn')
    for _, name in ipairs({'LSTM', 'GRU'}) do
      local rnn, input = layers[name](3, 4, 1):double(), torch.randn(2, 2, 3)
      rnn:backward(input, rnn:forward(input):clone():normal())
    end
"""
# They take storages or generators, so test_backend.py and test_records.py have them.
NOT_REPLAYED = re.compile("[SG]")


class OpsUsed(TorchDispatchMode):
    """PyTorch's ops that the versions reach, with the type of their first tensor."""

    def __init__(self):
        super().__init__()
        self.found = set()

    def __torch_dispatch__(self, op, _types, arguments=(), keywords=None):
        first = next((a for a in arguments if isinstance(a, torch.Tensor)), None)
        self.found.add((op.name().removeprefix("aten::"), getattr(first, "dtype", None)))
        return op(*arguments, **keywords or {})


def run_layer(record):
    def make(spec):
        if isinstance(spec, list):
            return tuple(map(make, spec))
        if isinstance(spec, tuple):
            return luatorch.randn(spec, dtype=luatorch.float64, requires_grad=True) * 1
        return luatorch.tensor(spec)

    layer = eval(record[0], {"torch": luatorch, "nn": luatorch.nn, "F": luatorch.nn.functional})
    output = (layer.double() if hasattr(layer, "double") else layer)(*map(make, record[1:]))
    output = output[0] if isinstance(output, tuple) else output
    if output.requires_grad:
        seed = luatorch.randn_like(output).requires_grad_()
        (output * seed).sum().backward()


def run_lua_file(path):
    lua = luatorch.Runtime()
    lua.execute("package.path = ... .. ';' .. package.path", str(TESTS / "support/?.lua"))
    check = lua.require("check")
    for name in check["load"](str(TESTS / path)):
        if path != "ops/test_ops.lua" or "other layouts" in name:
            check["run"](name)


@pytest.fixture(scope="module")
def replayed(engine):
    replay = Replay(most=8)
    with OpsUsed() as used, door.observing(replay):
        for path in LUA_FILES:
            run_lua_file(path)
        luatorch.Runtime().execute(RECURRENT)
        replay.counts.clear()
        x = luatorch.randn(1, 1, 4)
        kernels.gemm(luatorch.ones(1, 1), 2, 3, x[0], x[0].T)
        kernels.max_unpool_nd_gradient(x.new(), x, luatorch.tensor([[[3, 0]]]), 1)
        for expression in DIFFERENTIABLE + EXACT:
            evaluate(luatorch, expression, operands(luatorch, expression))
        for record in LAYERS:
            run_layer(record)
    return replay, used.found


def test_versions_agree_with_the_host_and_const_operands_stay(replayed):
    assert replayed[0].faults == {}


def test_every_version_was_compared(replayed):
    wanted = {name for name in VERSIONS if not NOT_REPLAYED.search(library.signature(name)[0])}
    assert sorted(wanted - replayed[0].replayed) == []


def test_the_replay_notices_a_wrong_version_and_a_written_constant(engine):
    x, replay = luatorch.ones(3), Replay(most=9)

    def spoiling(name, arguments, finished, result):
        if finished and name == "mul":
            kernels.fill(arguments[0], 5)
        if finished and name == "neg":
            kernels.fill(arguments[1], 5)
        replay(name, arguments, finished, result)

    with door.observing(spoiling):
        x * x, -x
    assert [fault[:15] for fault in replay.faults.values()] == [
        "the device give",
        "a const operand",
    ]


def test_cuda_has_every_op_that_the_versions_use(replayed):
    """PyTorch's own list of ops says which back ends have each. It does not list their types."""
    listing = importlib.resources.files("torchgen") / "packaged/ATen/native/native_functions.yaml"
    entries = dict(
        re.findall(r"^- func: ([\w.]+)(.*?)(?=^- func|\Z)", listing.read_text(), re.M | re.S)
    )

    def has_cuda(name):
        entry = entries.get(name, "")
        if delegate := re.search(r"structured_delegate: (\S+)", entry):
            return has_cuda(delegate[1])
        is_composed = entry and "dispatch:" not in entry
        return is_composed or re.search(r"\b(CUDA|Composite\w+)\b[\w, ]*:|ufunc_inner_loop", entry)

    assert len(replayed[1]) > 300
    assert sorted({name for name, _ in replayed[1] if not has_cuda(name)}) == []
    floats_only = re.compile(r"(add|b|badd|addb)?m[mv]\b|dot|conv|.*pool|.*batch_norm|.*softmax")
    integers = {name for name, dtype in replayed[1] if dtype and not dtype.is_floating_point}
    assert sorted(filter(floats_only.match, integers)) == []
