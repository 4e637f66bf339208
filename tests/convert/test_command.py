"""`luatorch inspect`, and `luatorch convert` to everything but ONNX."""

import json
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

import luatorch

CHECKPOINT = """
    local net = nn.Sequential():add(nn.Linear(2, 3)):add(nn.BatchNormalization(3)):add(nn.ReLU())
    net:get(1).weight:copy(torch.range(1, 6))
    return {model = net:float(), epoch = 3, file = torch.LongTensor({{1, 2}, {3, 4}}):t(),
            history = {torch.ByteStorage({7})}, loss = nn.MSECriterion()}
"""


@pytest.mark.parametrize("words", [[], ["convert"]])
def test_version_as_a_process(words):
    command = [sys.executable, "-m", "luatorch", *words, "--version"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output == f"luatorch {luatorch.__version__}\n"


def test_inspect_a_model(saved, command):
    assert command("inspect", saved(CHECKPOINT), "--key", "model")[1].splitlines() == [
        "nn.Sequential [15 parameters]",
        "  1: nn.Linear(2 -> 3) [9 parameters]",
        "    weight: torch.FloatTensor 3x2",
        "    bias: torch.FloatTensor 3",
        "  2: nn.BatchNormalization (2D) (3) [6 parameters]",
        *(f"    {name}: torch.FloatTensor 3" for name in ("weight", "bias")),
        *(f"    running_{name}: torch.FloatTensor 3" for name in ("mean", "var")),
        "  3: nn.ReLU",
    ]


def test_inspect_counts_shared_parameters_once(saved, command):
    path = saved("""local layer = nn.Linear(2, 2)
        return nn.Sequential():add(layer):add(layer:clone('weight', 'bias')):add(layer)""")
    tree = json.loads(command("inspect", path, "--json")[1])
    assert (tree["parameters"], tree["children"][2]["same_as"]) == (6, "1")


def test_inspect_awkward_tables(saved, command):
    path = saved(r"""
        local class = torch.getmetatable('Absent') or torch.class('Absent')
        local root, deep = {big = {}, odd = Absent(), ['\27['] = '\255', nan = 0 / 0}, {}
        for i = 1, 20000 do root.big[i], deep = i, {deep} end
        root.self, root.deep = root, deep
        return root""")
    status, output, _ = command("inspect", path, "--json", "--limit", 6)
    parts = {
        node["key"]: node for node in json.loads(output, parse_constant=pytest.fail)["children"]
    }
    assert (status, parts["big"]["length"], parts["big"]["omitted"]) == (0, 20000, 19994)
    assert (parts["self"]["same_as"], parts["odd"]["missing"]) == ("", True)
    text = command("inspect", path)[1]
    assert "\x1b" not in text and "too deep" in text and "... and 19,950 more" in text
    assert "odd: Absent (missing class)" in text


def load_pth(path):
    return {name: tensor.numpy() for name, tensor in luatorch.load(path).items()}


@pytest.mark.parametrize(
    ("extension", "load"), [("npz", np.load), ("safetensors", load_file), ("pth", load_pth)]
)
def test_named_tensors(saved, command, tmp_path, extension, load):
    source, target = saved(CHECKPOINT), tmp_path / f"weights.{extension}"
    keys = list(luatorch.load_lua(source)["model"].stateDict()[1])
    assert command("convert", source, target) == (0, "", "")
    arrays = dict(load(target))
    assert set(arrays) == {"file", "history.1", *(f"model.{key}" for key in keys)}
    assert arrays["model.0.weight"].tolist() == [[1, 2], [3, 4], [5, 6]]
    assert (arrays["file"].tolist(), arrays["file"].dtype) == ([[1, 3], [2, 4]], np.int64)
    assert command("convert", source, target, "--key", "model")[0] == 0
    assert set(load(target)) == set(keys)


@pytest.mark.parametrize(
    ("layer", "sizes"),
    [
        ("SpatialConvolution(4, 6, 3, 3, 1, 1, 1, 1, 2)", (2, 4, 5, 5)),
        ("SpatialConvolution(4, 4, 3, 3, 1, 1, 0, 0, 4):noBias()", (4, 5, 5)),
        ("SpatialFullConvolution(4, 6, 3, 3, 2, 2, 0, 0, 0, 0, 2)", (2, 4, 3, 3)),
        ("VolumetricConvolution(4, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0, 2)", (2, 4, 3, 3, 3)),
        ("TemporalConvolution(4, 2, 3, 2, 2)", (2, 5, 4)),
        ("SpatialAveragePooling(3, 2, 2, 3, 1, 0):ceil()", (2, 2, 7, 6)),
        ("SpatialMaxPooling(2, 2, 3, 3):ceil()", (2, 5, 7)),
    ],
)
def test_t7_has_no_groups_or_padding_in_time(saved, command, tmp_path, layer, sizes):
    source = saved(
        f"local x = nn.Identity()() return nn.gModule({{x}}, {{cudnn.{layer}(x)}}):cuda()"
    )
    target = tmp_path / "clean.t7"
    assert command("convert", source, target) == (0, "", "")
    assert not any(word in target.read_bytes() for word in (b"groups", b"cudnn", b"Cuda"))
    x = np.random.default_rng(0).standard_normal(sizes).astype(np.float32)
    models = [luatorch.load_lua(path) for path in (source, target)]
    for layer in models[1].listModules():
        layer["asCudnn"] = None  # which Torch7 does not know
    before, after = (model.forward(x).numpy() for model in models)
    np.testing.assert_allclose(after, before, atol=1e-5)


def test_stored_functions_are_kept_and_load_only_on_request(saved, command, tmp_path):
    source = saved("local m = nn.Tanh() m.__tostring__ = function() return 'ran' end return {m}")
    target = tmp_path / "copy.t7"
    assert command("convert", source, target, "--key", 1)[0] == 0
    assert luatorch.load_lua(target, bytecode=True)["__tostring__"]() == "ran"
    source = saved("local m = nn.Linear(1, 1) m.parameters = function() error('ran') end return m")
    assert "--bytecode" in command("convert", source, tmp_path / "w.npz")[2]
    assert "ran" in command("convert", source, tmp_path / "w.npz", "--bytecode")[2]


@pytest.mark.parametrize(
    ("contents", "arguments", "status", "message"),
    [
        ("{}", "inspect absent.t7", 1, "absent.t7"),
        ("{}", "inspect old.npz", 1, "old.npz"),
        ("{a = 1, b = 2}", "inspect source.t7 --key c", 1, "no key 'c' among these: a, b"),
        ("{a = 1}", "convert source.t7 old.npz", 1, "no tensors"),
        ("{torch.ones(1), ['1'] = torch.ones(1)}", "convert source.t7 old.npz", 1, "named '1'"),
        ("cudnn.LSTM(1, 1, 1)", "convert source.t7 out.t7", 1, "no counterpart in nn"),
        ("{}", "convert source.t7 absent/out.t7", 1, "absent/out.t7"),
        ("torch.ones(1)", "convert source.t7 absent/out.pth", 1, "cannot write absent/out.pth"),
        ("{}", "convert source.t7 out.h5", 2, "must end in"),
        ("{}", "convert source.t7 out.onnx", 2, "needs --input-shape"),
        ("{}", "convert source.t7 out.onnx --input-shape 1,3", 2, "such as 1x3x224x224"),
        ("{}", "convert source.t7 out.t7 --input-shape 1x3", 2, "only for .onnx"),
    ],
)
def test_mistakes(saved, command, tmp_path, monkeypatch, contents, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    source, old = saved(f"return {contents}"), tmp_path / "old.npz"
    old.write_text("precious")
    result = command(*arguments.split())
    assert result[0] == status and message in result[2]
    assert set(tmp_path.iterdir()) == {source, old} and old.read_text() == "precious"


def test_inspect_shows_edges_and_output_sizes(saved, command):
    path = saved("""local x, y = nn.Identity()(), nn.Identity()()
        local a, b = nn.SplitTable(2)(nn.JoinTable(2)({x, y})):split(2)
        return nn.gModule({x, y}, {nn.CSubTable()({b, a}):annotate{name = 'gap'}})""")
    assert command("inspect", path, *["--input-shape=3x1"] * 2)[1].splitlines() == [
        "nn.gModule returns 5 => 3",
        "  1: nn.Identity from input[1] => 3x1",
        "  2: nn.Identity from input[2] => 3x1",
        "  3: nn.JoinTable from 1, 2 => 3x2",
        "  4: nn.SplitTable from 3 => {3, 3}",
        "  5: nn.CSubTable 'gap' from 4[2], 4[1] => 3",
    ]


@pytest.mark.parametrize("name", ["state.pth", "state.safetensors"])
def test_inspect_pytorchs_files(command, tmp_path, name):
    luatorch.save({"fc.weight": luatorch.ones(2, 3)}, tmp_path / name)
    assert "fc.weight: torch.FloatTensor 2x3" in command("inspect", tmp_path / name)[1]


def test_every_object_of_a_file_is_kept(author, command, tmp_path):
    source = tmp_path / "all.t7"
    write = "local f = torch.DiskFile(..., 'w') for i = 1, 3 do f:writeObject(torch.ones(i)) end"
    author.execute(f"{write} f:close()", str(source))
    assert command("convert", source, tmp_path / "copy.t7")[0] == 0
    assert command("convert", tmp_path / "copy.t7", tmp_path / "all.npz")[0] == 0
    assert {k: x.size for k, x in np.load(tmp_path / "all.npz").items()} == {"1": 1, "2": 2, "3": 3}
    author.execute(f"{write} f:writeString('the rest') f:close()", str(source))
    status, _, errors = command("convert", source, tmp_path / "all.npz")
    assert status == 1 and "the 8 bytes after object 3" in errors
    assert command("convert", source, tmp_path / "all.npz", "--key", 2)[0] == 0


def test_undefined_classes_keep_their_tensors(saved, command, tmp_path):
    source = saved("""local layer = nn.Gated(nn.CMul(1))
        layer.gain, layer.more = torch.ones(3), {torch.ones(2), nn.Add(1)}
        return S(layer)""")
    assert command("convert", source, tmp_path / "all.npz")[0] == 0
    assert set(np.load(tmp_path / "all.npz")) == {
        "0.gain",
        "0.inner.weight",
        "0.more.0",
        "0.more.1.bias",
    }
    assert "gain: torch.DoubleTensor 3" in command("inspect", source)[1]


@pytest.mark.parametrize(
    ("layer", "key", "shape"),
    [
        ("nn.SpatialConvolutionMM(3, 4, 2, 5)", "weight", (4, 3, 5, 2)),
        (
            "with(nn.SpatialConvolution(3, 4, 2, 5), 'weight', torch.randn(4, 3, 2, 5))",
            "weight",
            (4, 3, 5, 2),
        ),
        ("nn.TemporalConvolution(3, 4, 2)", "weight", (4, 3, 2)),
        ("nn.SpatialDepthWiseConvolution(3, 2, 2, 5)", "weight", (6, 1, 5, 2)),
        ("cudnn.BLSTM(3, 2, 1)", "weight_ih_l0_reverse", (8, 3)),
    ],
)
def test_named_weights_have_pytorchs_shapes_and_load_again(
    saved, command, tmp_path, layer, key, shape
):
    source = saved(f"return {layer}")
    assert command("convert", source, tmp_path / "w.npz")[0] == 0
    arrays, model = dict(np.load(tmp_path / "w.npz")), luatorch.load_lua(source)
    assert arrays[key].shape == shape
    own = {name: tensor.clone() for name, tensor in model.stateDict()[0].items()}
    for weights in (arrays, own):
        model.weight.zero_()
        model.loadStateDict(weights)
        assert luatorch.equal(model.weight, own["weight"])


def test_a_temporal_weight_has_pytorchs_order(saved, command, tmp_path):
    source, x = saved("return nn.TemporalConvolution(3, 4, 2)"), np.random.rand(2, 3)
    command("convert", source, tmp_path / "w.npz")
    arrays = np.load(tmp_path / "w.npz")
    expected = np.einsum("oik,ki->o", arrays["weight"], x) + arrays["bias"]
    np.testing.assert_allclose(luatorch.load_lua(source).forward(x).numpy()[0], expected)
