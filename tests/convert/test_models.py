"""Each record gives Lua's outputs in onnxruntime and in PyTorch, and Lua's gradients in PyTorch."""

import re

import numpy as np
import pytest
from model_records import CASES, LAYERS, NETWORKS, PRELUDE

import luatorch
from luatorch._convert import models
from luatorch._convert.graph.nodes import leaves, mapped

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

OURS = re.findall(r"define\('(\w+)'", PRELUDE)
# Their backward passes in Lua are no derivatives, or their forward passes change their weights.
NO_GRADIENT = (
    "Kmeans",
    "LookupTable(4, 3, 0, 0.5)",
    "MulConstant(2, true)",
    "Identity(), nn.ReLU(true)",
)
# These have no backward pass in evaluation mode, so they are checked as our own are.
BY_DIFFERENCES = (*OURS, "WhiteNoise", "SpatialDropout", "VolumetricDropout")


def plain(value):
    return value.to_python() if isinstance(value, luatorch.LuaObject) else value


def arrays_of(value):
    return [tensor.numpy().copy() for tensor in leaves(plain(value))]


def samples(shapes, batch, dtype=np.float32):
    random, arrays = np.random.default_rng(batch), []
    for shape in shapes.split():
        sizes = batch, *map(int, re.findall(r"\d+", shape))
        arrays.append(
            random.integers(1, 5, sizes) if "+" in shape else 3 * random.standard_normal(sizes)
        )
    return [array.astype(dtype) for array in arrays]


def lua_input(arrays):
    return [array.copy() for array in arrays] if arrays[1:] else arrays[0].copy()


def build(author, code, kind="float"):
    return author.execute(
        f"""torch.manualSeed(1)
        local model = torch.deserialize(torch.serialize({code})):{kind}()
        model:evaluate()
        return model"""
    )


def forward(author, model, arrays):
    kind = "torch.FloatTensor" if arrays[0].dtype == np.float32 else "torch.DoubleTensor"
    return author.require("luatorch.tools.trial")["run"](model, lua_input(arrays), kind)


def assert_close(actual, expected, tolerance=1e-4):
    for found, wanted in zip(actual, expected, strict=True):
        assert found.shape == wanted.shape
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=tolerance)


def onnx_outputs(path, arrays):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options)
    names = [declared.name for declared in session.get_inputs()]
    return session.run(None, dict(zip(names, arrays, strict=True)))


def lua_gradients(author, model, arrays, weights):
    """Those of the inputs, and the dot product of the parameters with theirs."""
    output, remaining = plain(forward(author, model, arrays)), iter(weights)
    model.zeroGradParameters()
    given = mapped(lambda _: next(remaining).copy(), output)
    gradients = arrays_of(model.backward(lua_input(arrays), given))
    listed = author.execute("local p, g = (...):parameters() return {p or {}, g or {}}", model)
    pairs = zip(*(listed[i] for i in (1, 2)), strict=True)
    distinct = {p.data_ptr(): (p.numpy().ravel() ** 3) @ g.numpy().ravel() for p, g in pairs}
    return gradients, sum(distinct.values())


def slope(author, model, x, step, weights, small=1e-7):
    """The derivative as `x` moves along `step`, and each parameter along its cube."""
    before = (arrays_of(forward(author, model, [x]))[0] * weights).sum()
    for tensor in author.eval("(...):parameters() or {}", model):
        tensor.numpy()[...] += small * tensor.numpy() ** 3
    after = (arrays_of(forward(author, model, [x + small * step]))[0] * weights).sum()
    return (after - before) / small


@pytest.mark.parametrize(("code", "shapes"), [*CASES, *NETWORKS.values()])
def test_onnx(author, tmp_path, code, shapes):
    model, path = build(author, code), str(tmp_path / "model.onnx")
    request = models.request_for([x.shape for x in samples(shapes, 1)], (), False)
    models.write_onnx(model, request, path)
    arrays = samples(shapes, 5)
    assert_close(onnx_outputs(path, arrays), arrays_of(forward(author, model, arrays)))


@pytest.mark.parametrize(("code", "shapes"), [*CASES, *NETWORKS.values()])
def test_pytorch(author, code, shapes):
    torch = pytest.importorskip("torch")
    model = build(author, code, "double")
    net = models.to_pytorch(model, *samples(shapes, 2, np.float64))
    arrays = samples(shapes, 5, np.float64)
    inputs = [torch.tensor(array, requires_grad=True) for array in arrays]
    outputs = list(leaves(net(*inputs)))
    expected = arrays_of(forward(author, model, arrays))
    assert_close(
        [x.detach().numpy() for x in outputs], expected, 1e-5
    )  # Torch7 interpolates in float
    if any(part in code for part in NO_GRADIENT):
        return
    weights = [np.random.default_rng(0).standard_normal(x.shape) for x in outputs]
    total = sum((x * torch.tensor(w)).sum() for x, w in zip(outputs, weights, strict=True))
    (total + sum(0 * x.sum() for x in inputs)).backward()
    found = sum(
        (p.detach() ** 3 * p.grad).sum().item() for p in net.parameters() if p.requires_grad
    )
    if any(f"nn.{name}(" in code for name in BY_DIFFERENCES):
        found += 0 if "+" in shapes else (inputs[0].grad.numpy() * np.sin(arrays[0])).sum()
        step = 0 * arrays[0] if "+" in shapes else np.sin(arrays[0])
        assert found == pytest.approx(slope(author, model, arrays[0], step, weights[0]), 1e-4, 1e-6)
        return
    gradients, summary = lua_gradients(author, model, arrays, weights)
    for x, wanted in zip(inputs, gradients, strict=False):
        assert_close([x.grad.numpy()], [wanted.reshape(x.shape)], 1e-5)
    assert found == pytest.approx(summary, rel=1e-5, abs=1e-7)


def test_every_stock_layer_has_a_record_or_a_reason(author):
    # They take sparse or integer inputs, which test_tracing.py covers where they convert; draw at
    # random; print; need other processes; or are criteria or bases.
    elsewhere = """SparseLinear IndexLinear Index MaskedSelect SpatialFractionalMaxPooling
        VolumetricFractionalMaxPooling PrintSize DistributedDataParallel Module Container
        CriterionTable ModuleFromCriterion"""
    stock = author.execute(
        """local names = {}
        for name, class in pairs(nn) do
          local metatable = torch.getmetatable('nn.' .. name)
          if metatable and torch.isTypeOf(setmetatable({}, metatable), 'nn.Module') then
            names[#names + 1] = name
          end
        end
        return table.concat(names, ' ')"""
    )
    recorded = re.findall(r"nn\.(\w+)", PRELUDE + "".join(LAYERS.values()))
    assert set(stock.split()) - {*recorded, *elsewhere.split(), *author.globals["defined"]} == set()
