"""What conversion makes of whole models: the source, free sizes, custom layers and refusals."""

import importlib.util
import inspect

import numpy as np
import pytest
from caffe import Net

import luatorch

onnxruntime = pytest.importorskip("onnxruntime")
torch = pytest.importorskip("torch")

AWKWARD = """
define('Peek', function(_, x) return x / x:max() end)
function nn.Peek:updateGradInput(x, gradient) return gradient / x:max() end
define('Element', function(self, x) return x * self.weight[1] end,
  function(self) self.weight, self.gradWeight = torch.Tensor({3}), torch.zeros(1) end)
function nn.Element:updateGradInput(_, gradient)
  self.gradInput = gradient * self.weight[1]
  return self.gradInput
end
function nn.Element:accGradParameters(x, gradient) self.gradWeight:add(x:dot(gradient)) end
define('Apply', function(_, x) return x:clone():apply(math.sin) end)
define('Pointer', function(_, x) return x * x:data()[0] end)
define('Stored', function(_, x) return x * x:storage()[1] end)
define('Foreign', function(_, x)
  local y = x.new(x:size())
  require('ffi').copy(y:cdata().storage.data, x:cdata().storage.data, 4 * x:nElement())
  return y
end)
define('Sly', function(_, x)
  local y = x:clone()
  y:cdata().storage.data[0] = 100
  return y
end)
define('Noisy', function(_, x) return x.new(x:size()):bernoulli(1 - 1e-9):cmul(x) end)
define('Total', function(self, x)
  self.total = (self.total or x.new(x:size()):zero()):add(x)
  return self.total
end)
"""


@pytest.fixture(scope="module", autouse=True)
def _awkward(author):
    author.execute(AWKWARD)


@pytest.fixture(autouse=True)
def _seeded(author):
    torch.manual_seed(0)
    author.execute("torch.manualSeed(0)")


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def source_of(net):
    return inspect.getsource(inspect.getmodule(net))


def evaluated(author, code):
    return author.execute(f"local model = ({code}):float() model:evaluate() return model")


def test_the_command_writes_plain_source_and_its_weights(author, saved, command, tmp_path):
    source = saved("""return S(conv(3, 4, 3, 1), residual(4, 4, 1), residual(4, 8, 2),
      residual(8, 8, 1),
        nn.SpatialAveragePooling(4, 4), nn.View(8):setNumInputDims(3), nn.Dropout(),
          nn.Linear(8, 5))""")
    status, output, _ = command("convert", source, tmp_path / "net.py", "--input-shape=1x3x8x8")
    assert status == 0 and output.startswith(
        "checked in PyTorch on 4x3x8x8: the largest difference"
    )
    text = (tmp_path / "net.py").read_text()
    assert {line for line in text.splitlines() if "import" in line} == {
        *("import torch", "import torch.nn as nn", "import torch.nn.functional as F")
    }
    for line in (
        "nn.Conv2d(channels, channels, 3, padding=1),",
        "return F.relu(self.branch(x) + x)",
        "Residual1(8),",
        "nn.Flatten(),",
    ):
        assert line in text
    net, x = imported(tmp_path / "net.py").load(), torch.randn(3, 3, 8, 8)
    expected = evaluated(author, f"torch.load('{source}')").forward(x.numpy()).numpy()
    np.testing.assert_allclose(net(x).detach(), expected, atol=1e-4)
    assert not torch.equal(net.train()(x), net(x))


def test_training_follows_lua(author):
    model = author.eval("S(conv(2, 3, 3, 1), norm(3), nn.SpatialLPPooling(3, 2, 2, 2)):float()")
    x = torch.randn(4, 2, 4, 4)
    net = luatorch.to_pytorch(model, x).train()
    np.testing.assert_allclose(net(x).detach(), model.forward(x.numpy()).numpy(), atol=1e-5)
    np.testing.assert_allclose(net[1].running_var, model.get(2).running_var.numpy(), atol=1e-5)


def test_a_window_of_zeros_has_no_gradient(author):
    x = torch.zeros(2, 1, 2, 2, requires_grad=True)
    luatorch.to_pytorch(author.eval("nn.SpatialLPPooling(1, 2, 2, 2)"), x)(x).sum().backward()
    assert not x.grad.any()


def test_the_live_model_is_left_alone(author):
    model = author.eval("S(nn.Linear(2, 2), nn.BatchNormalization(2), nn.Total())")
    before = author.eval("torch.serialize(...)", model)
    net = luatorch.to_pytorch(luatorch.nn.LuaModule(model), torch.randn(2, 2))
    net[0].weight.data.zero_()
    assert author.eval("torch.serialize(...)", model) == before
    assert "carries a state" in source_of(net)


def test_names_are_kept_and_stay_text(saved, command, tmp_path):
    evil = '\'"""\\nraise SystemExit # \\255\\\\\''
    source = saved(f"""
        local x = nn.Identity()():annotate{{name = 'class'}}
        local y = nn.Linear(2, 2)(x):annotate{{name = 'fc/1'}}
        local z = S(with(nn.Linear(2, 2), 'name', {evil}), with(nn.Tanh(), 'name', 'forward'))(y)
        return {{[({evil}):sub(1, 20)] = nn.gModule({{x}},
          {{nn.Abs()(z):annotate{{name = 'F'}}, y}})}}""")
    options = "--input-shape=1x2", '--key="""\nraise SystemExit'
    assert command("convert", source, tmp_path / "net.py", *options)[0] == 0
    net = imported(tmp_path / "net.py").load()
    assert [key for key in net.state_dict() if "weight" in key] == [
        "fc_1.weight",
        "layers.raise_SystemExit_xff.weight",
    ]
    assert list(inspect.signature(net.forward).parameters) == ["class_"]


@pytest.mark.parametrize(
    ("code", "size"),
    [
        ("unet()", (20, 12)),
        (
            "S(nn.Crop(1), nn.Contiguous(), nn.Instance(3),"
            " nn.SpatialUpSamplingBilinear(2), nn.Gram())",
            (7, 13),
        ),
        ("unpooled(nn.SpatialMaxPooling(2, 2), nn.SpatialMaxUnpooling)", (7, 13)),
        (
            "S(nn.SpatialMaxPooling(3, 3, 2, 2):ceil(),"
            " nn.SpatialAveragePooling(3, 3, 2, 2, 1, 1):ceil())",
            (14, 9),
        ),
        ("holding(nn.DepthConcat(2), nn.Identity(), nn.SpatialConvolution(3, 1, 2, 4))", (5, 6)),
        ("S(nn.SpatialContrastiveNormalization(3, torch.rand(3)), nn.Mean(3), nn.Sum(3))", (5, 6)),
    ],
)
def test_free_sizes(author, tmp_path, code, size):
    model, x, path = evaluated(author, code), torch.randn(3, 3, *size), tmp_path / "net.onnx"
    net = luatorch.to_pytorch(model, torch.randn(1, 3, 8, 8), free=(3, 4))
    luatorch.to_onnx(model, path, torch.rand(1, 3, 8, 8).numpy(), free=(3, 4))
    session = onnxruntime.InferenceSession(path)
    assert session.get_inputs()[0].shape == ["batch", 3, "size_3", "size_4"]
    expected = author.require("luatorch.tools.trial")["run"](
        model, x.numpy().copy(), "torch.FloatTensor"
    )
    for actual in (net(x).detach(), session.run(None, {"input": x.numpy()})[0]):
        np.testing.assert_allclose(actual, expected.numpy(), atol=1e-4)


def test_a_loop_over_time_stays_a_loop(author, tmp_path):
    model, path = (
        evaluated(author, "S(nn.Elman(3, 4), nn.Bottle(nn.Linear(4, 2)))"),
        tmp_path / "a.onnx",
    )
    net = luatorch.to_pytorch(model, torch.randn(1, 6, 3), free=(2,))
    luatorch.to_onnx(model, path, torch.randn(1, 6, 3), free=(2,))
    assert source_of(net).count("tanh") == 1
    for x in (torch.randn(2, 1, 3), torch.randn(3, 20, 3)):
        expected = model.forward(x.numpy()).numpy()
        session = onnxruntime.InferenceSession(path)
        for actual in (net(x).detach(), session.run(None, {"input": x.numpy()})[0]):
            np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_a_loop_whose_rounds_differ_is_written_out(author):
    author.execute("""define('Uneven', function(self, x)
        self.output:resizeAs(x)
        for t = 1, x:size(2) do self.output[{{}, t}]:mul(x[{{}, t}], t > 5 and 3 or 2) end
        return self.output end)""")
    net = luatorch.to_pytorch(author.eval("nn.Uneven()"), torch.randn(1, 7, 2))
    assert net(torch.ones(1, 7, 2))[0, :, 0].tolist() == [2, 2, 2, 2, 2, 3, 3]


def test_work_that_nothing_reads_may_change_with_the_size(author):
    model = author.eval("""with(nn.Identity(), 'updateOutput', function(self, x)
        self.kept = x:size(1) > 2 and x:clone() or x:clone():exp()
        return x * 2 end)""")
    assert luatorch.to_pytorch(model, torch.ones(1, 1))(torch.ones(1, 1)).item() == 2


def test_a_size_that_is_in_the_code_is_enforced(author):
    net = luatorch.to_pytorch(author.eval("nn.Crop(1)"), torch.randn(1, 1, 6, 6))
    with pytest.raises(ValueError, match="expected Nx1x6x6"):
        net(torch.randn(1, 1, 8, 6))


def test_integer_and_nested_inputs(author, tmp_path):
    x, at = torch.arange(12.0).view(4, 3) - 2, torch.tensor([2, 1, 2])
    model = author.eval(
        "S(holding(nn.ParallelTable(), nn.CAddTable(), nn.Identity()), nn.Index(2))"
    )
    assert torch.equal(luatorch.to_pytorch(model, [x, x], at)([x, x], at), 2 * x[:, at - 1])
    luatorch.to_onnx(author.eval("nn.MaskedSelect()"), tmp_path / "net.onnx", x, x > 0)
    inputs = {"input_1": x.numpy(), "input_2": (x < 0).byte().numpy()}
    assert np.array_equal(
        onnxruntime.InferenceSession(tmp_path / "net.onnx").run(None, inputs)[0], x[x < 0]
    )


def test_tables_with_names(author, tmp_path):
    model = author.eval("""with(nn.Identity(), 'updateOutput',
        function(_, t) return {sum = t.b + t.a[1], first = t.a[2]} end)""")
    given = {"b": torch.randn(2, 3), "a": [torch.randn(2, 3), torch.randn(2, 1)]}
    output = luatorch.to_pytorch(model, given)(given)
    torch.testing.assert_close(output, {"first": given["a"][1], "sum": given["b"] + given["a"][0]})
    luatorch.to_onnx(model, tmp_path / "net.onnx", given)
    inputs = onnxruntime.InferenceSession(tmp_path / "net.onnx").get_inputs()
    assert [declared.shape[1] for declared in inputs] == [3, 1, 3]


def test_a_layer_can_go_on_in_lua(author):
    model = author.eval("S(nn.Linear(2, 2), nn.Element(), nn.Tanh())")
    with pytest.raises(luatorch.ConversionError, match="reads an element"):
        luatorch.to_pytorch(model, torch.randn(2, 2))
    net = luatorch.to_pytorch(model, torch.randn(2, 2), wrap=True)
    linear, gain, xs = net[0], net[1].weight, [torch.randn(3, 2), torch.randn(5, 2)]
    gain.data.fill_(0.5)
    wanted = torch.autograd.grad(
        sum(torch.tanh(linear(x) * gain).sum() for x in xs), [gain, linear.weight]
    )
    sum(net(x).sum() for x in xs).backward()
    torch.testing.assert_close((gain.grad, linear.weight.grad), wanted)


def test_one_message_lists_every_obstacle(author):
    author.execute("define('Gone', function(_, x) return x end)")
    model = author.execute("""
        local text = torch.serialize(S(nn.Apply(), nn.Gone(), S(nn.Peek(), nn.Tanh(), nn.Peek()),
          nn.Pointer(), nn.Stored(), nn.Foreign(), nn.Noisy(), nn.Dropout(0.5, false, false, true)))
        return torch.deserialize((text:gsub('nn.Gone', 'nn.Lost')))""")
    with pytest.raises(luatorch.ConversionError) as caught:
        luatorch.to_pytorch(model, torch.randn(2, 3))
    expected = [
        "cannot convert these layers:",
        "layer 2 (nn.Lost): its class is undefined",
        "layer 1 (nn.Apply): it cannot be traced: it runs a Lua function",
        "layers 3.1, 3.3 (nn.Peek): it cannot be traced: it reads a number",
        "layer 4 (nn.Pointer): it cannot be traced: it reaches",
        "layer 5 (nn.Stored): it cannot be traced: it reads an element",
        "layer 6 (nn.Foreign): it cannot be traced: it uses numbers that change",
        "layer 7 (nn.Noisy): it cannot be traced: it draws random",
        "layer 8 (nn.Dropout): it cannot be traced: it drops values at random",
    ]
    for line, start in zip(str(caught.value).splitlines(), expected, strict=True):
        assert line.strip().startswith(start)


@pytest.mark.parametrize("extension", ["py", "onnx"])
def test_a_result_that_differs_is_not_written(saved, command, tmp_path, extension):
    source, classes = saved("return nn.Sly()"), tmp_path / "classes.lua"
    classes.write_text("""torch.class('nn.Sly', 'nn.Module').updateOutput = function(self, x)
        self.output = x:clone() self.output:cdata().storage.data[0] = 100 return self.output end""")
    options = "convert", source, tmp_path / f"net.{extension}", "--input-shape=1x4"
    assert "the model (nn.Sly): its class is undefined" in command(*options)[2]
    status, _, errors = command(*options, "-l", classes)
    assert status == 1 and "differs from Lua's by" in errors
    assert set(tmp_path.iterdir()) == {source, classes}


def test_an_example_of_zeros_hides_nothing(author):
    with pytest.raises(luatorch.ConversionError, match="differs"):
        luatorch.to_pytorch(author.eval("nn.Foreign()"), torch.zeros(2, 3))


def test_a_helper_that_evaluate_does_not_reach_goes_on_training(author):
    model, x = evaluated(author, "nn.Gated(trained(nn.BatchNormalization(3)))"), torch.randn(5, 3)
    actual = luatorch.to_pytorch(model, x)(x).detach()
    np.testing.assert_allclose(actual, model.forward(x.numpy()).numpy(), atol=1e-5)


def test_a_fixed_batch_and_a_key(saved, command, tmp_path):
    source, target = saved("return {net = nn.SplitTable(1)}"), tmp_path / "model.onnx"
    options = "convert", source, target, "--input-shape", "2x3"
    assert "Choose one with --key: net" in command(*options)[2]
    assert "try --fixed-batch" in command(*options, "--key", "net")[2]
    assert command(*options, "--key", "net", "--fixed-batch")[0] == 0
    rows = onnxruntime.InferenceSession(target).run(None, {"input": np.eye(2, 3, dtype="f")})
    assert np.array_equal(rows, np.eye(2, 3))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("S(nn.Linear(5, 2))", "", "it does not run on 1x4: "),
        ("lstm(4, 2)", "", "expecting table of 3 inputs"),
        ("nn.Linear(4, 2)", "--free=2", "it depends on the size of dimension 2"),
        ("S(nn.View(4), nn.Linear(4, 2))", "--free=2", "another number of samples"),
        ("nn.Tanh()", "--free=3", "no input has a dimension 3"),
        ("S(nn.View(1, 2, 2), nn.SpatialMaxPooling(1, 1, 3, 3):ceil())", "", "outside the input"),
        ("with(nn.Identity(), 'updateOutput', function(_, x) return x * 2 end)", "", "bytecode"),
    ],
)
def test_what_cannot_be_converted_is_named(saved, command, tmp_path, model, options, message):
    source = saved(f"return {model}")
    status, _, errors = command(
        "convert", source, tmp_path / "net.onnx", "--input-shape=1x4", *options.split()
    )
    assert status == 1 and message in errors
    assert list(tmp_path.iterdir()) == [source]


def test_a_stored_method_is_traced(saved, command, tmp_path):
    source = saved("return with(nn.Dropout(), 'updateOutput', function(_, x) return x * 2 end)")
    assert (
        command("convert", source, tmp_path / "net.py", "--input-shape=1x1", "--bytecode")[0] == 0
    )
    assert imported(tmp_path / "net.py").load()(torch.full((1, 1), 3.0)).item() == 6


def test_a_caffe_model_keeps_its_names(command, tmp_path):
    caffe = Net()
    caffe.add("conv1/3x3", "Convolution", (2, 4, 3, 3), (2,), num_output=2, kernel_size=3)
    caffe.add("pool1", "Pooling", pool="MAX", kernel_size=2, stride=2)
    caffe.add("fc", "InnerProduct", (3, 32), (3,), num_output=3)
    prototxt, weights = caffe.save(tmp_path)
    options = "convert", weights, tmp_path / "net.py", "--input-shape=1x4x9x9"
    assert "--prototxt" in command(*options)[2]
    assert command(*options, "--prototxt", prototxt)[0] == 0
    net = imported(tmp_path / "net.py").load()
    assert [name for name, _ in net.named_children()] == ["conv1_3x3", "pool1", "torch_view", "fc"]
