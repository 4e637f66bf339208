"""luatorch.load_lua, its private inverse, and the public sample files."""

import csv
import warnings

import numpy as np
import pytest
import t7

import luatorch


def written(tmp_path, value):
    path = tmp_path / "file.t7"
    path.write_bytes(t7.dumps(value))
    return path


def test_data_survives_a_round_trip(tmp_path):
    weight = np.arange(6, dtype="f4").reshape(2, 3)
    data = {"list": [1, 2.5, "é", b"\xff", True], "nested": {3: {"a": 1}}}
    luatorch.save(data | {"weight": weight.T}, tmp_path / "data.t7")
    loaded = luatorch.load_lua(tmp_path / "data.t7")
    assert isinstance(loaded["weight"], luatorch.Tensor)
    np.testing.assert_array_equal(np.asarray(loaded.pop("weight")), weight.T, strict=True)
    assert loaded == data


def test_a_model_runs(tmp_path):
    linear = t7.layer("nn.Linear", "Cuda", weight=np.array([[1, 2]]), bias=np.array([3]))
    path = written(tmp_path, {"model": t7.layer("nn.Sequential", modules=[linear])})
    output = luatorch.load_lua(path)["model"].forward(np.array([10, 100], "f4"))
    assert np.asarray(output).tolist() == [213]


def test_bytecode_is_loaded_only_on_request(lua, tmp_path):
    path = written(tmp_path, t7.Function(lua.eval("string.dump(function() return 7 end)")))
    with pytest.raises(luatorch.LuaError, match="bytecode turned off"):
        luatorch.load_lua(path)()
    assert luatorch.load_lua(path, bytecode=True)() == 7


def test_a_missing_class_warns_unless_the_runtime_has_it(lua, tmp_path, capsys):
    path = written(tmp_path, t7.Object("Thing", [{"x": 2}]))
    with pytest.warns(UserWarning, match="not defined: Thing"):
        assert luatorch.load_lua(path).x == 2
    assert not capsys.readouterr().err
    lua.execute("torch.class('Thing').double = function(self) return 2 * self.x end")
    assert luatorch.load_lua(path, runtime=lua).double() == 4


def test_errors_are_pythons_own(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.t7"):
        luatorch.load_lua(tmp_path / "missing.t7")
    with pytest.raises(IsADirectoryError):
        luatorch.load_lua(tmp_path)
    with pytest.raises(ValueError, match=r"file\.t7.*cut off"):
        luatorch.load_lua(written(tmp_path, t7.Raw("int", 1)))
    (tmp_path / "full.t7").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"):
        luatorch.save(1, tmp_path / "full.t7")


WEIGHTS = """
local seen, count, sum = {}, 0, 0
local function visit(value)
  if type(value) == 'table' and not seen[value] then
    seen[value] = true
    for key, item in pairs(value) do
      if key == 'weight' and torch.isTensor(item) and item:nElement() > 0 then
        count, sum = count + 1, sum + item:double():clone():abs():sum()
      end
      visit(key)
      visit(item)
    end
  end
end
visit(torch.load(...))
return count, sum
"""


def test_public_files_have_the_values_of_their_index(lua, shared, tmp_path):
    with (shared / "t7" / "index.tsv").open() as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    assert rows
    for row in rows:
        path, again = shared / "t7" / row["file"], tmp_path / "again.t7"
        lua.execute("torch.save(select(2, ...), torch.load((...)))", path, again)
        expected = int(row["weight tensors"] or 0), float(row["sum of |weight|"] or 0)
        for source in (path, again):
            assert lua.execute(WEIGHTS, source) == pytest.approx(expected, rel=1e-6), row["file"]


# The sums of the outputs are Torch7's, once the missing fields were set.
@pytest.mark.parametrize(
    ("name", "shapes", "total"),
    [
        ("elab_face_2014.net", [(1, 32, 32)], -6.340775),
        ("elab_face_2014_ascii.net", [(1, 32, 32)], -6.340775),
        ("elab_road_u1net_2013.net", [(3, 16, 16)], -84.40425),
        ("ios_xor.net", [(2,)], 1.989775),
        ("torchfile_gmodule.t7", [(1,), (2,)], -0.3522752),
    ],
)
def test_public_models_run(shared, name, shapes, total):
    with warnings.catch_warnings(action="error"):
        model = luatorch.load_lua(shared / "t7" / name).float()
    inputs = [np.linspace(-1, 1, np.prod(shape), dtype="f4").reshape(shape) for shape in shapes]
    output = model.forward(inputs if len(inputs) > 1 else inputs[0])
    assert np.asarray(output).sum() == pytest.approx(total, rel=1e-4)
