import os
import random
import resource
import signal
import tracemalloc

import h5py
import numpy as np
import pytest

import luatorch
from luatorch import LuaError

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 5\n"
CUBE = np.arange(60, dtype=np.float32).reshape(3, 4, 5)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "my é data.h5"
    with h5py.File(path, "w") as file:
        file["set/cube"] = CUBE
        file.create_dataset("rows", data=CUBE[0], chunks=(2, 5), maxshape=(None, 5))
    return path


def run(lua, path, code):
    return lua.execute(f"require 'hdf5' local path = ... {code}", path)


@pytest.mark.parametrize(
    ("dtype", "name"),
    [("u1", "Byte"), ("i1", "Byte"), ("?", "Byte"), (">u2", "Short"), ("u4", "Int"), ("u8", "Long"),
     ("f2", "Float"), (">f4", "Float"), ("f8", "Double")],
)  # fmt: skip
def test_the_width_decides_the_type(lua, path, dtype, name):
    with h5py.File(path, "w") as file:
        file["x"] = np.array([[0, 1], [1, 0]], dtype)
    code = """local x = hdf5.open(path, 'r'):read('x')
        return torch.type(x:all()), torch.type(x:getTensorFactory()()),
          x:all():resize(3, 2):sub(1, 2)"""
    *types, values = run(lua, path, code)
    assert (types, values.tolist()) == ([f"torch.{name}Tensor"] * 2, [[0, 1], [1, 0]])


@pytest.mark.parametrize(("dtype", "value"), [("i1", -3), (">u2", 40000), ("u4", 2**32 - 1)])
def test_no_integer_wraps_around(lua, path, dtype, value):
    with h5py.File(path, "w") as file:
        file["x"] = np.array([1, value], dtype)
    code = "local x = hdf5.open(path, 'r'):read('x') return x:all()[2], x:partial({2, 2})[1]"
    assert run(lua, path, code) == (value, value)


def test_integers_that_do_not_fit_are_refused(lua, path):
    with h5py.File(path, "w") as file:
        file["huge"] = np.array([2**63], "u8")
        file.create_dataset("bytes", data=np.ones(1, "u1"), chunks=(1,), maxshape=(None,))
    file = run(lua, path, "return hdf5.open(path)")
    with pytest.raises(LuaError, match="no tensor holds the integer 9223372036854775808"):
        file.read("huge").all()
    with pytest.raises(LuaError, match="uint8, cannot hold these values"):
        file.append("bytes", np.array([300.0]))
    file.append("bytes", np.array([200.0]))
    assert file.read("bytes").all().tolist() == [1, 200]


def test_reading(lua, path):
    with h5py.File(path, "a") as file:
        file["title"], file["words"], file["count"] = "café", [b"a", b"bc"], 7
    file = run(lua, path, "return hdf5.open(path)")
    cube = file.read("/set/cube")
    assert list(cube.dataspaceSize()) == [3, 4, 5]
    part = run(
        lua, path, "return hdf5.open(path):read('set'):read{'cube'}:partial(2, {2, 4}, {5, 5})"
    )
    assert np.array_equal(part, CUBE[1:2, 1:4, 4:5])
    everything = file.all().to_python()
    assert np.array_equal(everything["set"]["cube"], CUBE)
    assert (everything["title"], everything["words"]) == ("café", ["a", "bc"])
    assert everything["count"].tolist() == [7]
    assert sorted(file["_rootGroup"]["_children"].keys()) == sorted(everything)


def test_a_partial_read_loads_only_its_part(lua, path):
    with h5py.File(path, "w") as file:
        file.create_dataset("huge", (10**7, 10**5), "f4", chunks=(1, 100), fillvalue=3)
    tracemalloc.start()
    part = run(lua, path, "return hdf5.open(path, 'r'):read('huge'):partial({9e6, 9e6 + 1}, 7)")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert part.tolist() == [[3], [3]]
    assert peak < 2**24


def test_writing(lua, path):
    code = """local file, x = hdf5.open(path, 'w'), torch.range(1, 6):view(2, 3)
        file:write('/a/b', x:t():char())
        file:write('/', {tables = {x:long(), empty = {}}})
        file:write('packed', x, hdf5.DataSetOptions():setChunked(32, 2):setDeflate())
        file:append('packed', x:float() * 2)
        local seen = hdf5.open(path, 'r'):read('packed'):all()
        file:close() file:close()
        return seen"""
    seen = run(lua, path, code)
    lua.close()
    with h5py.File(path) as file:
        assert (file["a/b"].dtype, file["a/b"][()].tolist()) == ("i1", [[1, 4], [2, 5], [3, 6]])
        assert (list(file), list(file["tables"])) == (["a", "packed", "tables"], ["1", "empty"])
        packed = file["packed"]
        assert (packed.chunks, packed.compression, packed.compression_opts) == ((2, 2), "gzip", 6)
        assert packed[:, 2].tolist() == seen[:, 2].tolist() == [3, 6, 6, 12]
    assert os.listdir(path.parent) == [path.name]


def test_adding_to_a_file_in_many_sessions(lua, path):
    inode, draw, rows = path.stat().st_ino, random.Random(1), [CUBE[0]]
    for i in range(20):
        rows.append(np.full((draw.randrange(1, 300), 5), i, np.float32))
        file = run(lua, path, "return hdf5.open(path)")
        file.append("rows", rows[-1])
        file.write(f"copies/{i}", rows[-1])
        file.close()
    with h5py.File(path) as file:
        assert np.array_equal(file["rows"], np.concatenate(rows))
        assert all(np.array_equal(file[f"copies/{i}"], rows[i + 1]) for i in range(20))
    assert path.stat().st_ino == inode


@pytest.mark.parametrize("mode", ["w", "a"])
def test_a_full_disk_leaves_the_old_file(lua, path, mode):
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    file = run(lua, path, f"return hdf5.open(path, '{mode}')")
    file.write("small", np.zeros(3))
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, limits[1]))
    try:
        with pytest.raises(LuaError, match=r"cannot write '/big' to .*data\.h5: File too large"):
            file.write("big", np.zeros(2**20))
        with pytest.raises(LuaError, match="which is unchanged: File too large"):
            file.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, [path.name])


def test_ctrl_c_inside_a_write_leaves_the_old_file(lua, path, monkeypatch):
    def interrupt(*arguments):
        monkeypatch.undo()
        raise KeyboardInterrupt

    before, file = path.read_bytes(), run(lua, path, "return hdf5.open(path)")
    monkeypatch.setattr(os, "pwrite", interrupt)
    with pytest.raises(KeyboardInterrupt):
        file.write("big", np.zeros(2**16))
    with pytest.raises(LuaError, match="unchanged: a write was interrupted"):
        file.close()
    assert path.read_bytes() == before


def test_a_kill_leaves_the_old_file(th, path):
    code = f"""require 'hdf5' local file = hdf5.open([[{path}]])
        file:append('rows', torch.ones(5000, 5)) file:write('new', torch.ones(1e6))
        os.execute('kill -9 $PPID')"""
    assert th("-e", code).returncode == -signal.SIGKILL
    with h5py.File(path) as file:
        assert (list(file), file["rows"][()].tolist()) == (["rows", "set"], CUBE[0].tolist())


@pytest.mark.parametrize(
    ("ending", "names"), [("", ["x"]), ("os.exit()", ["x"]), ("error('no')", ["rows", "set"])]
)
def test_a_file_that_is_never_closed(path, ending, names):
    try:
        with luatorch.Runtime() as lua:
            run(lua, path, f"hdf5.open(path, 'w'):write('x', torch.ones(2)) {ending}")
    except LuaError:
        assert ending
    with h5py.File(path) as file:
        assert list(file) == names
    assert os.listdir(path.parent) == [path.name]


def test_workers_open_files_and_take_open_ones(lua, path):
    code = """local file, sum = hdf5.open(path, 'r'), 0
        local pool = require('threads').Threads(2, function() require 'hdf5' end)
        for i = 1, 3 do
          pool:addjob(function()
            local own = hdf5.open(path, 'r')
            local half = own:read('set/cube'):partial(i, {1, 2}, {1, 5}):sum()
            own:close()
            return half + file:read('set/cube'):partial(i, {3, 4}, {1, 5}):sum()
          end, function(part) sum = sum + part end)
        end
        pool:terminate()
        return sum"""
    assert run(lua, path, code) == CUBE.sum()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("file:read('set/none')", "no such child 'set/none'"),
        ("file:read('rows'):partial({1, 5}, 1)", r"\{1, 5\} does not fit dimension 1, of size 4"),
        ("file:read('rows'):partial(0, 1)", "does not fit"),
        ("file:read('rows'):partial(1)", "Expected 2 but 1 were given"),
        ("file:write('rows', torch.ones(1))", "that name is taken"),
        ("file:write('x', 'text')", "expected a tensor or a table, got string"),
        ("file:append('set/cube', torch.ones(1, 4, 5))", "setChunked"),
        ("file:append('rows', torch.ones(1, 6))", "do not continue"),
        ("file:close() file:all()", "the file is closed"),
        ("hdf5.open(path, 'r'):write('x', torch.ones(1))", "its mode is 'r'"),
        ("hdf5.open(path, 'w-')", "it exists"),
        ("hdf5.open(path, 'rw')", "Unknown mode 'rw'"),
        ("hdf5.open(path .. 'x', 'r+')", "h5x: No such file"),
        ("hdf5.open(path .. 'x/y.h5', 'w')", r"y\.h5: No such file"),
    ],
)
def test_mistakes(lua, path, code, message):
    with pytest.raises(LuaError, match=message):
        run(lua, path, f"file = hdf5.open(path) {code}")
    lua.close()
    with h5py.File(path) as file:
        assert (list(file), file["rows"].shape) == (["rows", "set"], (4, 5))


@pytest.mark.parametrize("mode", ["r", "a"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda b: LFS, "LFS"), (lambda b: b[:2000], "cut off"), (lambda b: b"1,2\n", "not an HDF5")],
)
def test_bad_files(lua, path, mode, change, cause):
    contents = change(path.read_bytes())
    path.write_bytes(contents)
    with pytest.raises(LuaError, match=rf"data\.h5: .*{cause}"):
        run(lua, path, f"hdf5.open(path, '{mode}')")
    assert path.read_bytes() == contents
