import random

import numpy as np
import pytest
from caffe import Net

import luatorch
from luatorch import LuaError

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 5\n"
IMAGES = np.random.default_rng(0).standard_normal((2, 4, 9, 9))
# What the original package gives for classifier(), in the old form.
NEXT_DRAW, PROBABILITIES = 3836764460, [0.0129260519363, 3.88161211612e-05, 0.987035131943]


def load(lua, *arguments):
    return lua.require("loadcaffe")["load"](*arguments)


def forward(net, images=IMAGES):
    net.evaluate()
    return np.array(net.forward(images.copy()))


def names(net):
    return [module["name"] for module in net["modules"]]


def classifier():
    net = Net()
    net.add("conv1", "Convolution", (6, 4, 3, 3), (6,), num_output=6, kernel_size=3, pad=1)
    net.add("relu1", "ReLU", top="conv1")
    net.add("norm1", "LRN", local_size=3, alpha=0.0001, beta=0.75)
    net.add("pool1", "Pooling", pool="MAX", kernel_size=2, stride=2)
    net.add("fc2", "InnerProduct", (7, 150), (7,), num_output=7)
    net.add("drop2", "Dropout", dropout_ratio=0.3)
    net.add("fc3", "InnerProduct", (3, 7), (3,), num_output=3)
    net.add("prob", "Softmax")
    return net


@pytest.mark.parametrize(
    "options", [{}, {"old": True}, {"old": True, "packed": False}, {"weights_only": True}]
)
def test_a_chain_is_as_in_torch7(lua, tmp_path, options):
    paths = classifier().save(tmp_path, **options)
    lua.execute("require 'nn' torch.manualSeed(1)")
    net = load(lua, *paths)
    assert lua.eval("torch.random()") == NEXT_DRAW
    assert " ".join(names(net)) == "conv1 relu1 norm1 pool1 torch_view fc2 drop2 fc3 prob"
    np.testing.assert_allclose(forward(net)[0], PROBABILITIES, rtol=1e-9)
    assert sorted(tmp_path.iterdir()) == sorted(paths)


def test_a_loaded_network_trains(lua, tmp_path):
    code = """local net, x = ...
        local weights, gradients = net:getParameters()
        local was_zero, slope = gradients:norm() == 0, torch.Tensor{{1, 0, 0}, {0, 0, 0}}
        net:evaluate()
        local before = net:forward(x)[1][1]
        net:backward(x, slope)
        weights:add(1e-7, gradients)
        return was_zero, (net:forward(x)[1][1] - before) / 1e-7 / gradients:norm() ^ 2"""
    net = load(lua, *classifier().save(tmp_path))
    assert lua.execute(code, net, IMAGES.copy()) == (True, pytest.approx(1, 1e-4))


@pytest.mark.parametrize("backend", ["nn", "cudnn", "ccn2", "clnn"])
def test_groups_in_any_backend(tmp_path, backend):
    net = Net()
    weight, bias = net.add(
        "c", "Convolution", (2, 2, 1, 1), (2,), num_output=2, kernel_size=1, group=2
    )
    net.add("r", "ReLU")
    lua = luatorch.Runtime(cuda="cpu")
    loaded = load(lua, *net.save(tmp_path), backend)
    output = lua.eval(
        "(function(n, x) return n:forward(x:typeAs(n:get(1).weight)):double() end)(...)",
        loaded,
        IMAGES,
    )
    expected = np.einsum("gc,ngchw->nghw", weight[..., 0, 0], IMAGES.reshape(2, 2, 2, 9, 9))
    np.testing.assert_allclose(output, np.maximum(expected + bias[:, None, None], 0), atol=1e-5)
    assert lua.eval("torch.type((...):get(1))", loaded).startswith("cudnn") == (backend == "cudnn")


def test_a_branching_network_against_pytorch(lua, tmp_path):
    torch = pytest.importorskip("torch")
    F, net = torch.nn.functional, Net()

    def add(*arguments, **settings):
        return [torch.from_numpy(b).double() for b in net.add(*arguments, **settings)]

    x = torch.from_numpy(IMAGES)
    settings = {"kernel_h": 1, "kernel_w": 3, "pad_w": 1, "pad_h": 0, "bias_term": False}
    a = F.conv2d(
        x, *add("a", "Convolution", (4, 4, 1, 3), num_output=4, **settings), padding=(0, 1)
    )
    mean, variance, total = net.add("bn", "BatchNorm", (4,), (4,), (1,), top="a")
    variance[:], total[:] = abs(variance) + 1, 4
    statistics = [torch.from_numpy(s).double() / 4 for s in (mean, variance)]
    a = F.batch_norm(a, *statistics, *add("scale", "Scale", (4,), (4,), top="a", bias_term=True))
    add("split", "Split", top="a1 a2")
    p = F.prelu(a, *add("p", "PReLU", (4,), bottom="a1"))
    add("leaky", "ReLU", bottom="a2", negative_slope=0.25)
    add("sum", "Eltwise", bottom="p leaky data", coeff=[1.0, -2.0, 0.5])
    y = p - 2 * F.leaky_relu(a, 0.25) + 0.5 * x
    add("slice", "Slice", top="low high", slice_point=1)
    add("square", "Eltwise", bottom="low low", operation="PROD")
    add("join", "Concat", bottom="high square")
    y = torch.cat([y[:, 1:], y[:, :1] ** 2], 1)
    settings = {"num_output": 6, "kernel_size": 4, "stride": 2, "pad": 1, "group": 2}
    y = F.conv_transpose2d(
        y, *add("up", "Deconvolution", (4, 3, 4, 4), (6,), **settings), 2, 1, 0, 2
    )
    settings = {"num_output": 4, "kernel_size": 3, "dilation": 2, "group": 2}
    y = F.conv2d(y, *add("wide", "Convolution", (4, 3, 3, 3), (4,), **settings), 1, 0, 2, 2)
    add("mean", "Pooling", pool="AVE", kernel_size=3, stride=2, pad=1)
    y = F.avg_pool2d(y, 3, 2, 1, ceil_mode=True)
    add("within", "LRN", local_size=3, alpha=0.5, beta=0.75, norm_region="WITHIN_CHANNEL")
    y = y * (1 + 0.5 * F.avg_pool2d(y * y, 3, 1, 1)) ** -0.75
    y = y * add("gain", "Scale", (4,))[0][:, None, None]
    add("power", "Power", power=2.0, scale=3.0, shift=1.0)
    add("global", "Pooling", pool="AVE", global_pooling=True)
    weight, bias = add("fc", "InnerProduct", (4, 5), (5,), num_output=5, transpose=True)
    y = ((3 * y + 1) ** 2).mean((2, 3)) @ weight + bias
    loaded = load(lua, *net.save(tmp_path))
    assert lua.eval("torch.type(...)", loaded) == "nn.gModule"
    np.testing.assert_allclose(forward(loaded), y.numpy(), rtol=1e-9)


def test_the_stored_chain_wins_over_the_prototxt_and_says_so(lua, tmp_path, capsys):
    whole, start = classifier(), classifier()
    del start.layers[4:]
    prototxt, caffemodel = start.save(tmp_path)
    prototxt.write_text(whole.prototxt())
    assert names(load(lua, prototxt, caffemodel)) == ["conv1", "relu1", "norm1", "pool1"]
    assert "differs in: fc2, drop2, fc3" in capsys.readouterr().err
    prototxt.write_text('net: "train_val.prototxt"\nbase_lr: 0.01\n')  # a solver's file
    assert len(names(load(lua, prototxt, caffemodel))) == 4


def test_training_layers_are_named_and_left_out(lua, tmp_path, capsys):
    net = Net()
    net.add("reader", "Data", bottom="", top="data label")
    net.add("fc", "InnerProduct", (3, 324), (3,), num_output=3)
    net.add("right", "Accuracy", bottom="fc label")
    net.add("loss", "SoftmaxWithLoss", bottom="fc label")
    prototxt, caffemodel = net.save(tmp_path, weights_only=True)
    only_in_training = 'layer { name: "x" type: "MVN" bottom: "fc" include { phase: TRAIN } }'
    prototxt.write_text(net.prototxt() + only_in_training)
    assert names(load(lua, prototxt, caffemodel)) == ["torch_view", "fc", "loss"]
    assert "'right [type Accuracy]'" in capsys.readouterr().out


@pytest.mark.parametrize("old", [False, True])
def test_an_unknown_layer_is_named_and_can_be_removed(lua, tmp_path, old):
    net = classifier()
    net.add("odd", "MVN")
    prototxt, caffemodel = net.save(tmp_path, old)
    with pytest.raises(LuaError, match="the layer 'odd' has the type MVN"):
        load(lua, prototxt, caffemodel)
    prototxt.write_text(classifier().prototxt(old))
    assert names(load(lua, prototxt, caffemodel))[-1] == "prob"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_prototxt_saved_on_windows(lua, tmp_path, encoding):
    prototxt, caffemodel = classifier().save(tmp_path, weights_only=True)
    prototxt.write_text(classifier().prototxt(), encoding, newline="\r\n")
    np.testing.assert_allclose(forward(load(lua, prototxt, caffemodel))[0], PROBABILITIES)


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda contents: LFS, "LFS"),
        (lambda contents: b"", "empty"),
        (lambda contents: b"<!DOCTYPE html><html>Not found</html>", "web page|HTML"),
        (lambda contents: contents[: len(contents) // 2], "cut off"),
    ],
)
def test_bad_files(lua, tmp_path, which, change, cause):
    paths = classifier().save(tmp_path)
    paths[which].write_bytes(change(paths[which].read_bytes()))
    with pytest.raises(LuaError, match=f"{paths[which].name}: .*({cause})"):
        load(lua, *paths)


def test_swapped_and_missing_files(lua, tmp_path):
    prototxt, caffemodel = classifier().save(tmp_path)
    with pytest.raises(LuaError, match=r"net\.prototxt: it is not a \.caffemodel"):
        load(lua, caffemodel, prototxt)
    with pytest.raises(LuaError, match="absent: No such file"):
        load(lua, prototxt, tmp_path / "absent")


def test_damage_loads_or_gives_our_own_error(lua, tmp_path):
    net = Net()
    net.add("c", "Convolution", (1, 1, 2, 2), (1,), num_output=1, kernel_size=2, stride=1, group=1)
    net.add("p", "Pooling", pool="MAX", kernel_size=2, stride=2)
    net.add("f", "InnerProduct", (1, 2), (1,), num_output=1)
    paths, whole, draw, refused = net.save(tmp_path), net.caffemodel(), random.Random(1), 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[draw.randrange(len(whole))] = draw.randrange(256)
        paths[1].write_bytes(damaged)
        try:
            load(lua, *paths)
        except LuaError as error:
            refused += 1
            assert "loadcaffe: " in error.message
    assert refused > 50
