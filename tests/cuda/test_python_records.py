"""The records of Python's ops, layers and optimisers on a GPU, against the same on the CPU."""

import re

import numpy as np
import pytest
from layer_records import LAYERS
from tensor_checks import evaluate, operands, parts
from tensor_records import AT_KINKS, DIFFERENTIABLE, EXACT

import luatorch

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.filterwarnings("ignore")]
# These mix in host data, or ask where a tensor is.
ON_HOST = re.compile(
    r"np\.|torch\.(tensor|zeros|ones|empty|arange)\(|device|cpu|is_cuda|isinstance|apply_|f'|\.type\(|numpy\(\)|repr|str\("
)
TOLERANCES = {"float16": 4e-3, "float32": 1e-5, "float64": 1e-9}


def assert_same(on_gpu, on_cpu):
    if isinstance(on_cpu, tuple | list):
        for pair in zip(on_gpu, on_cpu, strict=True):
            assert_same(*pair)
    elif isinstance(on_cpu, luatorch.Tensor):
        assert (on_gpu.dtype, on_gpu.shape) == (on_cpu.dtype, on_cpu.shape)
        a, b = on_gpu.numpy(force=True), on_cpu.numpy(force=True)
        if tolerance := TOLERANCES.get(b.dtype.name):
            np.testing.assert_allclose(a, b, tolerance, tolerance)
        else:
            np.testing.assert_array_equal(a, b)
    else:
        assert (
            on_gpu == pytest.approx(on_cpu)
            if type(on_cpu) is float
            else repr(on_gpu) == repr(on_cpu)
        )


def with_gradients(results, leaves):
    outputs = [out for out in parts(results) if getattr(out, "requires_grad", False)]
    random = np.random.default_rng(0)
    seeds = [out.new_tensor(random.normal(size=tuple(out.shape))) for out in outputs]
    if not outputs:
        return results, ()
    return results, luatorch.autograd.grad(outputs, leaves, seeds, materialize_grads=True)


def run_op(expression, device):
    given = operands(luatorch, expression, expression in DIFFERENTIABLE + AT_KINKS)
    moved = {
        name: x.detach().to(device).requires_grad_(x.requires_grad) for name, x in given.items()
    }
    results = evaluate(luatorch, expression, moved)
    return with_gradients(results, [x for x in moved.values() if x.requires_grad])


def test_ops():
    failures = {}
    for expression in DIFFERENTIABLE + AT_KINKS + EXACT:
        if ON_HOST.search(expression):
            continue
        try:
            found, gradients = run_op(expression, "cuda")
            assert_same((found, gradients), run_op(expression, "cpu"))
            tensors = [x for x in (*parts(found), *gradients) if isinstance(x, luatorch.Tensor)]
            assert not operands(luatorch, expression) or all(x.is_cuda for x in tensors)
        except Exception as error:
            failures[expression] = repr(error)[:200]
    assert failures == {}


def run_layer(record, device):
    luatorch.manual_seed(3)
    scope = {"torch": luatorch, "nn": luatorch.nn, "F": luatorch.nn.functional}
    layer, leaves = eval(record[0], scope), []
    if isinstance(layer, luatorch.nn.Module):
        leaves += layer.to(device, luatorch.float64).parameters()

    def make(spec):
        if isinstance(spec, list):
            return tuple(map(make, spec))
        if isinstance(spec, np.ndarray):
            return luatorch.tensor(spec, device=device)
        leaves.append(luatorch.randn(spec, dtype=luatorch.float64, device=device).requires_grad_())
        return leaves[-1] * 1

    def flat(value):
        return [x for part in value for x in flat(part)] if isinstance(value, tuple) else [value]

    outputs = flat(layer(*map(make, record[1:])))
    state = list(getattr(layer, "state_dict", dict)().values())
    return with_gradients(outputs, [x for x in leaves if x.requires_grad]), state


def test_layers(fallbacks):
    failures = {}
    for record in LAYERS:
        if record[0].startswith("lambda") and ON_HOST.search(record[0]):
            continue
        try:
            assert_same(run_layer(record, "cuda"), run_layer(record, "cpu"))
        except Exception as error:
            failures[record[0]] = repr(error)[:200]
    assert (failures, dict(fallbacks)) == ({}, {})
