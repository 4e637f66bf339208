"""What Python saves as .t7 comes back the same, and Lua reads what PyTorch saved."""

import io
import pickle
import random
import struct
import tarfile
import zipfile
from collections import Counter, OrderedDict, namedtuple

import numpy as np
import pytest

import luatorch
from luatorch import nn

LEAVES = [
    *(None, True, False, 0, 1, -0.0, 2.0, 0.5, float("nan"), float("inf"), 2**60, 1e300),
    *("", "é", "\udcff", b"text", b"\xff", np.float32(1), np.int64(3), np.bool_(True)),
    *(np.zeros((0, 2)), np.array(2.0), np.array([True]), np.arange(3, dtype=">i2")),
    *(luatorch.zeros(0, 4), luatorch.tensor(7), luatorch.tensor([True, False]), luatorch.Size([2])),
    *(luatorch.ones(2, requires_grad=True), nn.Parameter(luatorch.ones(1), False), Counter("aab")),
]
KEYS = [1, 2, 3, 0, -1, 2.0, 0.5, True, False, "a", "z", b"b", b"\xfe", np.int64(7), 2**60]


def drawn(draw, depth):
    kind = draw.choice([list, tuple, dict, OrderedDict, None, None]) if depth else None
    if kind is None:
        return draw.choice(LEAVES)
    items = [drawn(draw, depth - 1) for _ in range(draw.randrange(4))]
    return kind(items if kind in (list, tuple) else zip(draw.sample(KEYS, 3), items, strict=False))


def test_values_come_back_as_they_were(tmp_path):
    draw, path = random.Random(0), tmp_path / "a.t7"
    values = [*LEAVES, {1: "a", 2: "b"}, [1, None], [[drawn(draw, 3)] for _ in range(300)]]
    for value in [values, None, 1.0]:
        luatorch.save(value, path)
        assert repr(luatorch.load(path)) == repr(value)


def test_shared_values_stay_shared(tmp_path):
    pair, mask = (1, 2), luatorch.tensor([True])
    luatorch.save({"z": pair, "a": [pair, mask, mask]}, tmp_path / "a.t7")
    loaded = luatorch.load(tmp_path / "a.t7")
    assert loaded["a"][0] is loaded["z"]
    assert loaded["a"][1] is loaded["a"][2]


def test_lua_sees_only_the_natural_form(lua, tmp_path):
    luatorch.save({"pair": (1, 2.0), "none": None}, path := tmp_path / "a.t7")
    assert lua.eval("torch.load(...)", path).to_python() == {"pair": [1, 2]}
    assert lua.require("torch.t7.loading")["read_for_python"](path, False, True)[0]["count"] == 1
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(ValueError, match="cut off"):
        luatorch.load(path)


def looped():
    values = []
    values.append(values)
    return values


@pytest.mark.parametrize(
    "value",
    [{1}, 1j, {(1, 2): 3}, {None: 1}, {"a": 1, b"a": 2}, namedtuple("P", "x")(1), looped(), print],
)
def test_what_would_not_come_back_is_refused(tmp_path, value):
    with pytest.raises((TypeError, ValueError), match=r"cannot"):
        luatorch.save(value, tmp_path / "a.t7")
    assert not list(tmp_path.iterdir())


def tar_checkpoint():
    """{"w": a Parameter, "part": a view of a part of its storage}, as PyTorch 0.1 wrote it."""

    def entry(key, second, name):
        return pickle.dumps((key, second, "?"), 0).replace(b"V?\n", b"ctorch\n%s\n" % name)

    def count(n):
        return pickle.dumps(n, 2)

    members = {
        "sys_info": pickle.dumps({"little_endian": True}, 2),
        "pickle": b"\x80\2}(Vw\nctorch.nn.parameter\nParameter\n)R"
        b"(V20\nQNN\x88\x89tbVpart\nV21\nQu.",
        "tensors": count(2)
        + entry(20, 10, b"DoubleTensor")
        + struct.pack("<2i5q", 2, -1, 2, 2, 2, 1, 0)
        + entry(21, 11, b"DoubleTensor")
        + struct.pack("<2i3q", 1, 0, 2, 1, 1),
        "storages": count(1)
        + entry(10, "cpu", b"DoubleStorage")
        + struct.pack("<q4d", 4, 1, 2, 3, 4)
        + pickle.dumps([(11, 10, 1, 3)], 2),
    }
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for name, contents in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(contents), 1.5
            archive.addfile(member, io.BytesIO(contents))
    return data.getvalue()


@pytest.mark.parametrize("weights_only", [True, False])
def test_pytorchs_tar_files_load(weights_only):
    loaded = luatorch.load(io.BytesIO(tar_checkpoint()), weights_only=weights_only)
    assert (type(loaded["w"]), loaded["w"].requires_grad) == (nn.Parameter, True)
    assert (loaded["w"].tolist(), loaded["part"].tolist()) == ([[1, 2], [3, 4]], [3, 4])
    with pytest.raises(RuntimeError, match="cut off"):
        luatorch.load(io.BytesIO(tar_checkpoint()[:6000]))


def test_pytorch_agrees_and_its_variants_load(tmp_path):
    torch = pytest.importorskip("torch")
    (path := tmp_path / "a.pth").write_bytes(tar_checkpoint())
    theirs = torch.load(path, weights_only=False)
    assert (theirs["w"].tolist(), theirs["part"].tolist()) == ([[1, 2], [3, 4]], [3, 4])
    torch.serialization.set_crc32_options(False)
    try:
        torch.save({"x": torch.ones(2), "version": torch.__version__}, path)
    finally:
        torch.serialization.set_crc32_options(True)
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip()
    loaded = luatorch.load(path)
    assert (loaded["x"].tolist(), loaded["version"]) == ([1, 1], str(torch.__version__))


@pytest.mark.parametrize("name", ["a.pth", "a.safetensors"])
def test_lua_loads_the_tensors_of_pythons_files(lua, tmp_path, name):
    model = nn.BatchNorm1d(2)
    # With this key, the length of safetensors' header reads like an ascii .t7 file's nil.
    for padding in range(2240, 2320, 8):
        luatorch.save(model.state_dict() | {"x" * padding: luatorch.ones(1)}, tmp_path / name)
        script = "local t = torch.load(...); return t.weight:sum(), t.num_batches_tracked:type()"
        assert lua.execute(script, tmp_path / name) == (2, "torch.LongTensor")


def test_lua_runs_no_code_from_a_pickle(lua, tmp_path):
    luatorch.save({"dtype": luatorch.float32, "sizes": (2, 3)}, path := tmp_path / "a.pth")
    assert lua.eval("torch.load(...)", path).to_python()["sizes"] == [2, 3]
    luatorch.save(nn.Linear(1, 1), path)
    with pytest.raises(luatorch.LuaError, match=r"a\.pth.*could run any code"):
        lua.eval("torch.load(...)", path)
