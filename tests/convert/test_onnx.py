"""Exported models give luatorch's outputs in onnxruntime."""

import re

import numpy as np
import pytest

import luatorch

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

PRELUDE = """
function S(...) return holding(nn.Sequential(), ...) end
function holding(container, ...)
  for _, layer in ipairs({...}) do container:add(layer) end
  return container
end
function trained(norm)
  norm.running_mean:normal() norm.running_var:uniform(0.5, 2)
  if norm.bias then norm.bias:normal() end
  return norm
end
function with(layer, name, value) layer[name] = value return layer end
function conv(i, o, k, d) return nn.SpatialConvolution(i, o, k, k, d, d, (k - 1) / 2) end
function norm(planes) return trained(nn.SpatialBatchNormalization(planes)) end
function residual(i, o, d)
  local branch = S(conv(i, o, 3, d), norm(o), nn.ReLU(true), conv(o, o, 3, 1), norm(o))
  local shortcut = i == o and nn.Identity() or S(nn.SpatialAveragePooling(1, 1, d, d),
    holding(nn.Concat(2), nn.Identity(), nn.MulConstant(0)))
  return S(holding(nn.ConcatTable(), branch, shortcut), nn.CAddTable(true), nn.ReLU(true))
end
function up(i, o, d, p) return nn.SpatialFullConvolution(i, o, 4, 4, d, d, p, p) end
function lstm(inputs, size)
  local x, c, h = nn.Identity()(), nn.Identity()(), nn.Identity()()
  local sums = nn.CAddTable()({nn.Linear(inputs, 4 * size)(x), nn.Linear(size, 4 * size)(h)})
  local i, f, o, g = nn.SplitTable(2)(nn.Reshape(4, size)(sums)):split(4)
  local function gated(gate, value) return nn.CMulTable()({nn.Sigmoid()(gate), value}) end
  local cell = nn.CAddTable()({gated(f, c), gated(i, nn.Tanh()(g))})
  return nn.gModule({x, c, h}, {cell, gated(o, nn.Tanh()(cell))})
end
"""

NETWORKS = {
    "vgg": (
        """S(conv(3, 4, 3, 1), nn.ReLU(true), nn.SpatialMaxPooling(2, 2):ceil(), conv(4, 8, 3, 1),
        norm(8), nn.ReLU(true), nn.SpatialMaxPooling(2, 2):ceil(), nn.View(72), nn.Dropout(),
        nn.Linear(72, 5), nn.LogSoftMax())""",
        "3x9x9",
    ),
    "resnet": (
        """S(conv(3, 4, 3, 1), residual(4, 4, 1), residual(4, 8, 2), nn.SpatialAveragePooling(4, 4),
        nn.View(8):setNumInputDims(3), nn.Linear(8, 5))""",
        "3x8x8",
    ),
    "dcgan": (
        """S(up(6, 8, 1, 0), norm(8), nn.ReLU(true), up(8, 4, 2, 1), norm(4), nn.ReLU(true),
        up(4, 3, 2, 1), nn.Tanh())""",
        "6x1x1",
    ),
    "lstm": ("lstm(3, 5)", "3 5 5"),
}

# The sizes of one sample of each input -> models. After "+" the values are indices from 1 to 4.
LAYERS = {
    "4": """
        nn.Abs(); nn.Exp(); nn.Sigmoid(); nn.Tanh(); nn.ReLU(); nn.Threshold(0.3, -2); nn.ReLU6()
        nn.HardTanh(); nn.Clamp(-0.5, 2); nn.LeakyReLU(0.2); nn.ELU(0.5); nn.PReLU(); nn.SoftPlus(2)
        nn.SoftSign(); nn.LogSigmoid(); nn.Square(); nn.Power(3); nn.SoftMax(); nn.LogSoftMax()
        nn.Dropout(); nn.Dropout(0.3, true); nn.WhiteNoise(0.5); nn.MulConstant(-3); nn.Mul()
        nn.AddConstant(2); nn.AddConstant(torch.randn(4)); nn.CMul(4); nn.Add(4); nn.Add(1, true)
        nn.Linear(4, 3); nn.Linear(4, 3, false); trained(nn.BatchNormalization(4)); nn.Identity()
        trained(nn.BatchNormalization(4, 0.1, 0.1, false)); nn.Normalize(2); nn.Normalize(1.5)
        nn.Normalize(math.huge); nn.Contiguous(); nn.ZeroGrad(); nn.GradientReversal(); nn.Copy()
        nn.Replicate(3); nn.Replicate(3, 2, 1); nn.Unsqueeze(2); nn.GPU(nn.Tanh(), 1)
        nn.DataParallelTable(1):add(nn.Tanh(), {1, 2})
        nn.Decorator(nn.Tanh()); holding(nn.ConcatTable(), nn.Identity(), nn.ReLU(true))
        holding(nn.Concat(2), nn.Linear(4, 2), nn.Tanh()); nn.Euclidean(4, 3)
        nn.Constant(torch.randn(2, 3), 1); nn.Constant(2)
    """,
    "+4": "nn.Log(); nn.Sqrt(); nn.LookupTable(4, 3); nn.OneHot(4)",
    "+": "nn.LookupTable(4, 3); nn.OneHot(5)",
    "6x4": """
        cudnn.TemporalConvolution(4, 3, 3, 2, 2)
        nn.TemporalConvolution(4, 3, 2, 2); nn.TemporalMaxPooling(3, 2); nn.Bottle(nn.Linear(4, 2))
        nn.Sum(2); nn.Sum(2, 2, true, false); nn.Mean(-1); nn.Max(2); nn.Min(2, 2); nn.CAdd(1, 6, 1)
        nn.View(-1, 4):setNumInputDims(2); nn.View(-1, 8); nn.Reshape(3, 8); nn.Collapse(2)
        nn.Select(2, 3); nn.Select(-1, -2); nn.Narrow(2, 2, 3); nn.Narrow(-1, 2, -1); nn.SoftMax()
        nn.Transpose({1, 2}, {2, 3}); nn.Transpose({1, 2}):setNumInputDims(2); nn.SplitTable(2, 2)
        nn.Padding(1, -2, 2, 7); nn.Padding(3, 1); nn.CMul(6, 4)
    """,
    "2x1x3": "nn.Squeeze(2, 3); holding(nn.Parallel(2, 3), nn.Tanh(), nn.Abs())",
    "4x7x8": """
        nn.SpatialConvolution(4, 3, 3, 2, 2, 1, 1, 0); nn.SpatialConvolutionMM(4, 2, 2, 3):noBias()
        cudnn.SpatialConvolution(4, 6, 3, 3, 1, 1, 1, 1, 2); nn.SpatialSubSampling(4, 2, 3, 2, 1)
        nn.SpatialDilatedConvolution(4, 2, 3, 2, 1, 1, 1, 1, 2, 3); norm(4); nn.PixelShuffle(2)
        nn.SpatialFullConvolution(4, 2, 3, 2, 2, 3, 1, 0, 1, 2); nn.SpatialDropout(0.2)
        cudnn.SpatialFullConvolution(4, 6, 3, 3, 1, 1, 0, 0, 0, 0, 2); nn.SpatialSoftMax()
        nn.SpatialConvolutionMap(nn.tables.random(4, 3, 2), 3, 2); nn.SpatialLogSoftMax()
        nn.SpatialMaxPooling(3, 2, 2, 2, 1, 0); nn.SpatialMaxPooling(3, 2, 2, 2, 1, 1):ceil()
        nn.SpatialAveragePooling(3, 2, 2, 2, 1, 1); nn.SpatialAveragePooling(3, 2, 2, 2, 1):ceil()
        nn.SpatialAveragePooling(3, 3, 2, 2, 1, 1):ceil():setCountExcludePad()
        with(nn.SpatialAveragePooling(2, 2), 'divide', false); nn.SpatialLPPooling(4, 2, 2, 2)
        nn.SpatialCrossMapLRN(3, 0.5, 0.6, 2); with(nn.PReLU(4), 'weight', torch.randn(4))
        nn.SpatialZeroPadding(1, 2, -1, 0); nn.SpatialReflectionPadding(1, 2, 3, -1)
        nn.SpatialReplicationPadding(1, 0, 2, 3); nn.SpatialUpSamplingNearest(3)
        nn.SpatialUpSamplingBilinear(2); nn.SpatialUpSamplingBilinear({oheight = 5, owidth = 9})
        nn.SpatialFullConvolutionMap(nn.tables.random(4, 3, 2), 3, 2, 2, 1)
        nn.SpatialSubtractiveNormalization(4, torch.rand(3, 5))
        nn.SpatialDivisiveNormalization(4, torch.rand(3), 2.5, 7)
        nn.SpatialContrastiveNormalization(4, torch.rand(5))
        holding(nn.DepthConcat(2), nn.Identity(), nn.SpatialConvolution(4, 1, 2, 4))
    """,
    "2x4x5x6": """
        nn.VolumetricConvolution(2, 3, 2, 3, 1, 1, 2, 1, 1, 0, 0); nn.VolumetricDropout(0.2)
        nn.VolumetricDilatedConvolution(2, 1, 2, 2, 2, 1, 1, 1, 0, 0, 0, 1, 2, 3)
        nn.VolumetricFullConvolution(2, 3, 2, 3, 1, 2, 1, 1); nn.VolumetricMaxPooling(2, 3, 2)
        nn.VolumetricAveragePooling(2, 3, 2); trained(nn.VolumetricBatchNormalization(2))
    """,
    "3 3": """
        nn.CAddTable(); nn.CSubTable(); nn.CMulTable(); nn.CMaxTable(); nn.CMinTable()
        nn.JoinTable(1); nn.JoinTable(1, 1); nn.DotProduct(); nn.CosineDistance(); nn.MM(true)
        nn.SelectTable(-1); nn.NarrowTable(2); nn.MapTable(nn.Linear(3, 2)); nn.MM(false, true)
        holding(nn.ParallelTable(), nn.Tanh(), nn.Linear(3, 2))
        S(holding(nn.ConcatTable(), nn.Identity(), nn.MapTable(nn.Abs())), nn.ZipTable())
        S(holding(nn.ConcatTable(), nn.Identity(), nn.CAddTable()), nn.FlattenTable())
    """,
    "3 +3": "nn.CDivTable()",
    "2x3 3x4": "nn.MM()",
    "2 2x3": """
        nn.MixtureTable()
        S(holding(nn.ParallelTable(), nn.SoftMax(), nn.SplitTable(2)), nn.MixtureTable())
    """,
    "2x3 6": "nn.CAddTable()",
}
CASES = [
    (model.strip(), shapes)
    for shapes, models in LAYERS.items()
    for model in re.split(r"[;\n]", models.strip())
]


@pytest.fixture(scope="module", autouse=True)
def _prelude(author):
    author.execute(PRELUDE)


def arrays_of(output):
    if isinstance(output, luatorch.LuaObject):
        return [array for item in output for array in arrays_of(item)]
    return [output.numpy()]


def sample(shape, batch, random):
    sizes = batch, *map(int, re.findall(r"\d+", shape))
    values = random.integers(1, 5, sizes) if "+" in shape else 3 * random.standard_normal(sizes)
    return values.astype(np.float32)


def compare(author, source, target, shapes, batches):
    onnx.checker.check_model(target, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, random = onnxruntime.InferenceSession(target, options), np.random.default_rng(0)
    model = author.execute("local m = torch.load(...):float() m:evaluate() return m", str(source))
    for batch in batches:
        inputs = [sample(shape, batch, random) for shape in shapes.split()]
        names = [declared.name for declared in session.get_inputs()]
        actual = session.run(None, dict(zip(names, inputs, strict=True)))
        expected = arrays_of(model.forward(inputs if len(inputs) > 1 else inputs[0]))
        for ours, theirs in zip(expected, actual, strict=True):
            # nn.View drops a batch of one.
            assert ours.shape == theirs.shape or (batch == 1 and ours.shape == theirs.shape[1:])
            np.testing.assert_allclose(theirs.reshape(ours.shape), ours, rtol=1e-6, atol=1e-4)
    return session


@pytest.mark.parametrize(("model", "shapes"), NETWORKS.values(), ids=NETWORKS)
def test_networks_through_the_command(author, saved, command, tmp_path, model, shapes):
    source, target = saved(f"return {model}"), tmp_path / "model.onnx"
    options = [f"--input-shape=1x{shape}" for shape in shapes.split()]
    assert command("convert", source, target, *options) == (0, "", "")
    session = compare(author, source, target, shapes, (1, 5))
    assert {end.shape[0] for end in (*session.get_inputs(), *session.get_outputs())} == {"batch"}


@pytest.mark.parametrize(("model", "shapes"), CASES)
def test_each_layer_alone(author, saved, tmp_path, model, shapes):
    from luatorch._convert.onnx.export import write_onnx
    from luatorch._convert.source import Source

    source, target = saved(f"return {model}"), tmp_path / "model.onnx"
    sizes = [(1, *map(int, re.findall(r"\d+", shape))) for shape in shapes.split()]
    loaded = Source(author, author.eval("torch.load(...)", str(source)), None)
    write_onnx(loaded, str(target), sizes, False)
    compare(author, source, target, shapes, (4, 7))


def test_every_rule_has_a_case():
    from luatorch._convert.onnx.export import CONTAINERS, RULES

    tested = set(re.findall(r"nn\.(\w+)", PRELUDE + "".join(LAYERS.values())))
    # Building this wrapper takes a process group, so it is checked to share a tested rule.
    assert CONTAINERS["DistributedDataParallel"] is CONTAINERS["DataParallelTable"]
    assert (RULES | CONTAINERS).keys() - {"DistributedDataParallel"} <= tested


def test_a_fixed_batch_and_a_key(author, saved, command, tmp_path):
    source, target = saved("return {net = nn.SplitTable(1)}"), tmp_path / "model.onnx"
    options = "convert", source, target, "--input-shape", "2x3"
    assert "Choose one with --key: net" in command(*options)[2]
    assert "try --fixed-batch" in command(*options, "--key", "net")[2]
    assert command(*options, "--key", "net", "--fixed-batch")[0] == 0
    compare(author, saved("return nn.SplitTable(1)"), target, "3", (2,))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("S(nn.Tanh(), S(nn.Abs(), nn.Kmeans(4, 2)))", "layer 2.2 (nn.Kmeans): that class"),
        ("S(nn.Linear(5, 2))", "layer 1 (nn.Linear), given Nx4: "),
        ("lstm(4, 2)", "it has 3 inputs"),
        ("nn.CAddTable()", "the model (nn.CAddTable), given Nx4"),
        ("nn.Dropout(0.5, false, false, true)", "at random"),
        ("S(nn.View(1, 2, 2), nn.SpatialMaxPooling(1, 1, 3, 3):ceil())", "outside the input"),
        ("S(nn.View(4, 1, 1), nn.SpatialCrossMapLRN(3, 0))", "not positive"),
        (
            "holding(nn.ConcatTable(), nn.Identity(), S(nn.View(4), nn.MulConstant(2, true)))",
            "overwrites a result",
        ),
    ],
)
def test_what_cannot_be_exported_is_named(saved, command, tmp_path, model, message):
    source = saved(f"return {model}")
    status, _, errors = command("convert", source, tmp_path / "model.onnx", "--input-shape=1x4")
    assert status == 1 and message in errors
    assert list(tmp_path.iterdir()) == [source]
