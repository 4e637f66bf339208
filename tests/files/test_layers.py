"""Layers that an old nn or a GPU saved, run against their formulas."""

import numpy as np
import pytest
import t7

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype("f4")


def run(lua, layer, x):
    loaded = lua.eval("torch.deserialize(...)", t7.dumps(layer))
    return loaded, np.array(lua.eval("(...):totable()", loaded.forward(x)).to_python())


def gpu(name, **fields):
    return t7.layer(name, "Cuda", _type="torch.CudaTensor", **fields)


def test_a_grouped_cudnn_convolution(lua):
    weight, bias, x = floats(4, 3, 1, 1), floats(4), floats(1, 6, 2, 2)
    shape = {"nInputPlane": 6, "nOutputPlane": 4, "kW": 1, "kH": 1, "groups": 2}
    layer = gpu("cudnn.SpatialConvolution", weight=weight, bias=bias, convDescData={}, **shape)
    loaded, y = run(lua, layer, x)
    expected = np.einsum("goi,gihw->gohw", weight.reshape(2, 2, 3), x.reshape(2, 3, 2, 2))
    np.testing.assert_allclose(y[0], expected.reshape(4, 2, 2) + bias[:, None, None], atol=1e-5)
    assert lua.eval("torch.type(...)", loaded) == "nn.SpatialConvolution"
    assert (loaded["_type"], loaded["convDescData"]) == ("torch.FloatTensor", None)


@pytest.mark.parametrize(("mode", "corner"), [("INCLUDE", 0.25), ("EXCLUDE", 1)])
def test_cudnn_average_pooling(lua, mode, corner):
    window = {"kW": 2, "kH": 2, "dW": 2, "dH": 2, "padW": 1, "padH": 1}
    mode = f"CUDNN_POOLING_AVERAGE_COUNT_{mode}_PADDING"
    _, y = run(
        lua, gpu("cudnn.SpatialAveragePooling", mode=mode, **window), np.ones((1, 2, 2), "f4")
    )
    assert y.tolist() == [[[corner] * 2] * 2]


def test_cudnn_activations(lua):
    x = np.array([-1, 2, 9], "f4")
    assert run(lua, gpu("cudnn.ReLU"), x)[1].tolist() == [0, 2, 9]
    assert run(lua, gpu("cudnn.ClippedReLU", ceiling=6), x)[1].tolist() == [0, 2, 6]


def test_a_cudnn_temporal_convolution_keeps_its_padding(lua):
    weight, x = floats(1, 6), floats(3, 2)
    fields = {"weight": weight, "bias": np.zeros(1), "inputFrameSize": 2, "nOutputPlane": 1}
    fields |= {"kW": 2, "kH": 3, "dW": 1, "dH": 1}
    _, y = run(lua, gpu("cudnn.TemporalConvolution", **fields), x)
    np.testing.assert_allclose(y, [weight @ x.ravel()], atol=1e-5)
    _, y = run(lua, gpu("cudnn.TemporalConvolution", padH=1, **fields), x)
    frames = np.pad(x, [(1, 1), (0, 0)])
    np.testing.assert_allclose(y, [weight @ frames[t : t + 3].ravel() for t in range(3)], atol=1e-5)


@pytest.mark.parametrize("version", [1, 3])
def test_a_data_parallel_table_becomes_its_model(lua, capsys, version):
    fields, gpus = {"modules": [gpu("cudnn.ReLU"), gpu("cudnn.ReLU")]}, [1, 2]
    parallel = t7.Object("nn.DataParallelTable", [gpus, fields][version < 2 :], version)
    fields["impl"] = t7.Object("nn.DataParallelTable.Basic", [{"dpt": parallel}])
    loaded, y = run(lua, t7.layer("nn.Sequential", modules=[parallel, parallel]), floats(3) - 9)
    assert [str(module) for module in loaded["modules"]] == ["nn.ReLU"] * 2
    assert y.tolist() == [0, 0, 0]
    assert not capsys.readouterr().err


@pytest.mark.parametrize("name", ["nn.BatchNormalization", "cudnn.BatchNormalization"])
def test_running_std_becomes_running_var_and_train_0_is_false(lua, name):
    mean, std, x = floats(2), np.array([0.5, 2], "f4"), floats(3, 2)
    loaded, y = run(lua, t7.layer(name, running_mean=mean, running_std=std, eps=0.01, train=0), x)
    np.testing.assert_allclose(y, (x - mean) * std, atol=1e-5)
    assert (loaded["train"], loaded["running_std"]) == (False, None)


def test_a_convolution_with_the_single_padding_field(lua):
    shape = {"nInputPlane": 1, "nOutputPlane": 1, "kW": 1, "kH": 1, "padding": 1}
    layer = t7.layer("nn.SpatialConvolutionMM", weight=np.ones((1, 1)), bias=np.zeros(1), **shape)
    assert run(lua, layer, np.ones((1, 1, 1), "f4"))[1].tolist() == [
        [[0, 0, 0], [0, 1, 0], [0, 0, 0]]
    ]


def test_an_old_mean_still_averages(lua):
    assert run(lua, t7.layer("nn.Mean", dimension=1), np.ones((4, 2), "f4"))[1].tolist() == [1, 1]


def test_a_clone_does_not_regain_what_a_script_removed(lua):
    clone = lua.execute("""
        require('nn')
        local layer = nn.SpatialConvolution(1, 1, 1, 1)
        layer.bias, layer.gradBias, layer.gradWeight, layer.gradInput = nil
        return layer:clone()
    """)
    assert not {"bias", "gradBias", "gradWeight", "gradInput"} & set(clone.keys())


def test_every_class_in_the_table_exists(lua):
    lua.require("nn")
    for name, entry in lua.require("torch.t7.layers").items():
        assert lua.eval("torch.getmetatable(...) ~= nil", entry["twin"] or name), name


def test_a_cudnn_convolution_of_2015(lua):
    """It has a stale `padding`, and its 1x3 weight has the sizes of a 3x1 one."""
    shape = {"nInputPlane": 1, "nOutputPlane": 1, "kW": 3, "kH": 1, "padW": 1, "padH": 0}
    weight = np.array([1, 10, 100]).reshape(1, 1, 3, 1)
    layer = gpu("cudnn.SpatialConvolution", weight=weight, bias=np.zeros(1), padding=0, **shape)
    assert run(lua, layer, np.array([[[1, 2, 3]]], "f4"))[1].tolist() == [[[210, 321, 32]]]


def test_a_cudnn_normalisation_of_2015_has_a_capital_k(lua):
    layer = gpu("cudnn.SpatialCrossMapLRN", size=1, alpha=1, beta=1, K=3)
    assert run(lua, layer, np.ones((1, 1, 1), "f4"))[1].tolist() == [[[0.25]]]


def check_gradient(lua, layer, x):
    x, layer = x.astype("f8"), layer.clone().double()
    assert lua.eval("nn.Jacobian.testJacobian(...)", layer, x) < 1e-6


@pytest.mark.parametrize("shape", [(3, 4), (2, 3, 4), (2, 2, 3, 4)])
@pytest.mark.parametrize(("name", "undo"), [("SoftMax", np.asarray), ("LogSoftMax", np.exp)])
def test_cudnn_softmax_covers_a_whole_image(lua, name, undo, shape):
    x = floats(*shape)
    layer, y = run(lua, gpu(f"cudnn.{name}"), x)
    total = np.exp(x).sum(-1 if x.ndim == 2 else (-3, -2, -1), keepdims=True)
    np.testing.assert_allclose(undo(y), np.exp(x) / total, rtol=1e-5)
    check_gradient(lua, layer, x)


@pytest.mark.parametrize(("kind", "axes"), [("Spatial", "HW"), ("Volumetric", "THW")])
@pytest.mark.parametrize(("size", "window", "pad"), [(4, 3, 0), (4, 3, 1), (5, 2, 1), (5, 3, 0)])
@pytest.mark.parametrize("how", ["Max", "Average"])
def test_cudnn_pooling_that_rounds_up(lua, kind, axes, size, window, pad, how):
    """Every window is whole, as if the padding went on."""
    settings = {"k": window, "d": 2, "pad": pad}
    fields = {name + axis: value for name, value in settings.items() for axis in axes}
    x = floats(1, *[size] * len(axes))
    layer, y = run(lua, gpu(f"cudnn.{kind}{how}Pooling", ceil_mode=True, **fields), x)
    count = -((window - size - 2 * pad) // 2) + 1
    padded = np.pad(x[0], (pad, 9), constant_values=np.finfo("f4").min if how == "Max" else 0)
    windows = np.lib.stride_tricks.sliding_window_view(padded, [window] * len(axes))
    windows = windows[(slice(0, 2 * count, 2),) * len(axes)].reshape(*[count] * len(axes), -1)
    np.testing.assert_allclose(
        y[0], windows.max(-1) if how == "Max" else windows.mean(-1), atol=1e-6
    )
    check_gradient(lua, layer, x)


def test_a_full_volumetric_convolution_of_2015(lua):
    weight, x = floats(3, 2, 1, 1, 1), floats(1, 2, 3, 3, 3)
    fields = {"nInputPlane": 2, "nOutputPlane": 3, "kT": 1, "kW": 1, "kH": 1, "pT": 1, "pW": 0}
    layer = t7.layer("nn.VolumetricFullConvolution", weight=weight, bias=np.zeros(3), **fields)
    loaded, y = run(lua, layer, x)
    expected = np.einsum("oi,bithw->bothw", weight.reshape(3, 2), x[:, :, 1:2])
    np.testing.assert_allclose(y, expected, atol=1e-5)
    np.testing.assert_allclose(np.asarray(loaded.clone().forward(x)), expected, atol=1e-5)


WITH_INDICES = """
nn.Max(2) | x
nn.Min(2) | x
nn.Normalize(math.huge) | x[1]
nn.Maxout(4, 2, 2) | x[1]
nn.SpatialMaxPooling(2, 2) | x
nn.SpatialDilatedMaxPooling(2, 2, 1, 1, 0, 0, 1, 1) | x
nn.SpatialAdaptiveMaxPooling(2, 2) | x
nn.SpatialFractionalMaxPooling(2, 2, 2, 2):fixPoolingRegions(true) | x
nn.TemporalMaxPooling(2) | x
nn.TemporalDynamicKMaxPooling(2) | x
nn.VolumetricMaxPooling(2, 2, 2) | x:view(1, 4, 4, 4)
nn.LookupTable(5, 2) | torch.FloatTensor({ 1, 3 })
nn.LookupTable(5, 2):scaleGradByFreq() | torch.FloatTensor({ { 1, 3 } })
nn.CMaxTable() | { x[1], x[2] }
nn.CMinTable() | { x[1], x[2] }
nn.MaskedSelect() | { x, x:gt(0) }
nn.Index(1) | { x, torch.LongTensor({ 2 }) }
nn.OneHot(3) | torch.FloatTensor({ 1, 3 })
nn.Kmeans(2, 4) | x[1]
""".strip().splitlines()


@pytest.mark.parametrize("line", WITH_INDICES)
def test_a_gpu_kept_indices_and_masks_as_floats(lua, line):
    layer, argument = line.split(" | ")
    assert lua.execute(f"""
        require('nn')
        local x = torch.randn(4, 4, 4):float()
        local layer, input = {layer}:float(), {argument}
        local function pass(m)
          local y = m:forward(input):clone()
          m:backward(input, y)
          return y
        end
        local expected = pass(layer)
        layer:apply(function(m)
          for name, value in pairs(m) do
            m[name] = torch.isTensor(value) and value:float() or value
          end
        end)
        return pass(torch.deserialize(torch.serialize(layer))):equal(expected)
    """)
