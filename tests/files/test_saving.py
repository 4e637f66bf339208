"""torch.save replaces a file only once the new one is whole."""

import contextlib
import ctypes
import os
import resource
import shutil
import signal
import stat
import subprocess
import sys
import threading

import pytest
import t7

import luatorch
from luatorch._files import atomic


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "model.t7"
    path.write_bytes(b"old")
    return path


def assert_untouched(old):
    assert old.read_bytes() == b"old"
    assert os.listdir(old.parent) == [old.name]


def test_an_unwritable_object_leaves_the_old_file(lua, old):
    with pytest.raises(luatorch.LuaError, match="Unwritable object"):
        lua.execute("torch.save(..., { torch.Tensor(100000), io.stdout })", old)
    assert_untouched(old)


@pytest.mark.parametrize("elements", [200, 100_000])
def test_a_disk_that_fills_leaves_the_old_file(th, old, elements):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    script = f"torch.save('model.t7', torch.zeros({elements}))"
    result = th("-e", script, cwd=old.parent, preexec_fn=limit)
    assert "cannot save <model.t7>: write error" in result.stderr
    assert "File too large" in result.stderr
    assert_untouched(old)


def test_a_kill_leaves_the_old_file(old):
    script = """
        torch.class('Fatal').write = ...
        torch.save(select(2, ...), { torch.zeros(100000), Fatal() })
    """
    program = (
        "import luatorch, os, sys;"
        "luatorch.Runtime().execute(sys.argv[1], lambda *_: os.kill(os.getpid(), 9), sys.argv[2])"
    )
    root = os.path.dirname(luatorch.__path__[0])
    result = subprocess.run([sys.executable, "-c", program, script, old], cwd=root, check=False)
    assert result.returncode == -signal.SIGKILL
    assert old.read_bytes() == b"old"


def test_permissions_are_kept_and_new_files_follow_the_umask(save, old):
    old.chmod(0o640)
    new, reference = old.with_name("new.t7"), old.with_name("reference")
    reference.touch()
    save(old, 1)
    save(new, 1)
    assert old.read_bytes() == new.read_bytes() == t7.dumps(1)
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    assert new.stat().st_mode == reference.stat().st_mode


@pytest.mark.parametrize("target", ["model.t7", "not-yet.t7"])
def test_a_symbolic_link_stays_one(save, old, target):
    link = old.with_name("latest.t7")
    link.symlink_to(target)
    save(link, 1)
    assert link.is_symlink()
    assert old.with_name(target).read_bytes() == t7.dumps(1)


@contextlib.contextmanager
def ordinary_permissions():
    """Even for root: this thread gives up the capability CAP_DAC_OVERRIDE meanwhile."""
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0)
    before, during = (ctypes.c_uint32 * 6)(), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, before) == libc.capget(header, during) == 0
    during[0] &= ~2
    assert libc.capset(header, during) == 0
    try:
        yield
    finally:
        libc.capset(header, before)


def save_by_name(path, data):
    with atomic.replacing_by_name(path) as name, open(name, "wb") as file:
        file.write(data)


def save_to_file(path, data):
    with atomic.replacing(path) as file:
        file.write(data)


@pytest.fixture(params=["lua", "python", "by name"])
def save(request, lua):
    """Saves a number as a .t7 file."""
    if request.param == "lua":
        return lua.eval("torch.save")
    writer = save_to_file if request.param == "python" else save_by_name
    return lambda path, number: writer(path, t7.dumps(number))


def test_read_only_files_and_folders(save, old):
    old.parent.chmod(0o555)
    with ordinary_permissions():
        save(old, 1)
        old.parent.chmod(0o755)
        old.chmod(0o444)
        with pytest.raises((luatorch.LuaError, PermissionError), match="Permission denied"):
            save(old, 2)
        with pytest.raises(PermissionError, match=old.name):
            luatorch.save(2, old)
    assert old.read_bytes() == t7.dumps(1)
    assert os.listdir(old.parent) == [old.name]


@pytest.mark.parametrize("replacing", [atomic.replacing, atomic.replacing_by_name])
def test_an_exception_leaves_the_old_file(old, replacing):
    with pytest.raises(ZeroDivisionError), replacing(old):
        _ = 1 / 0
    assert_untouched(old)


def test_a_kill_during_a_save_from_python_leaves_nothing_behind(old):
    program = (
        "import luatorch, os, sys\n"
        "class Fatal:\n  __reduce__ = lambda _: os.kill(os.getpid(), 9)\n"
        "luatorch.save(Fatal(), sys.argv[1])"
    )
    path, root = old.rename(old.with_suffix(".pth")), os.path.dirname(luatorch.__path__[0])
    result = subprocess.run([sys.executable, "-c", program, path], cwd=root, check=False)
    assert result.returncode == -signal.SIGKILL
    assert_untouched(path)


def test_standard_output_is_written_to_where_it_leads(th, old):
    with old.open("r+b") as output:
        th("-e", "torch.save('/dev/stdout', 1)", capture_output=False, stdout=output)
        output.seek(0)
        assert output.read() == t7.dumps(1)


def test_a_named_pipe_carries_an_object(lua, tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    script = "torch.save(..., { ('x'):rep(100000), torch.range(1, 50000) })"
    saver = threading.Thread(target=luatorch.Runtime().execute, args=[script, path])
    saver.start()
    summary = lua.execute("local t = torch.load(...); return #t[1], t[2][50000]", path)
    saver.join()
    assert summary == (100_000, 50_000)
    assert path.is_fifo()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing/model.t7", "No such file"), (".", "Is a directory"), ("a\0b", "zero byte")],
)
def test_a_bad_name_is_refused(lua, tmp_path, name, cause):
    with pytest.raises(luatorch.LuaError, match=f"cannot open .*{cause}"):
        lua.execute("torch.save(..., 1)", f"{tmp_path}/{name}")
    assert not os.listdir(tmp_path)


@pytest.mark.skipif(not shutil.which("localedef"), reason="no locale can be built")
def test_ascii_numbers_ignore_a_decimal_comma(th, tmp_path, monkeypatch):
    (tmp_path / "source").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    (tmp_path / "map").write_text("<code_set_name> ASCII\nCHARMAP\n<U002C> \\x2c\nEND CHARMAP\n")
    command = ["localedef", "-c", "-f", "./map", "-i", "./source", "./comma"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    script = """
        assert(os.setlocale('comma', 'numeric'))
        local ffi = require('ffi')
        ffi.cdef('double atof(const char *)')
        local text = torch.serialize(1.5, 'ascii')
        io.write(ffi.C.atof('2,5'), ' ', torch.deserialize(text), ' ', text)
    """
    assert th("-e", script).stdout == "2.5 1.5 1\n1.5\n"


SEEDED = """
for _ in (...):gmatch('%S+') do local _ = { {}, torch.randn(300) } end
require 'nngraph'; require 'optim'; require 'tds'
torch.manualSeed(1)
local x = nn.Identity()()
local sum = nn.CAddTable()({ nn.Tanh()(x), nn.Linear(4, 4)(x), nn.Sigmoid()(x), nn.Dropout()(x) })
local net = nn.Sequential():add(nn.SpatialConvolution(1, 1, 3, 3))
net:add(nn.SpatialBatchNormalization(1)):add(nn.View(4)):add(nn.gModule({ x }, { sum }))
local fresh = net:clone()
local input, state, weights, gradients = torch.randn(2, 1, 4, 4), {}, net:getParameters()
net:backward(input, net:forward(input))
optim.adam(function() return 0, gradients end, weights, state)
local words = { the = 1, cat = 2, sat = 3, on = 4, mat = 5, [0.5] = 6 }
local function settings() return { rate = 1, decay = 2, depth = 3, width = 4 }, words end
local numbered = { [{}] = 1, [{}] = 2, [{}] = 3, [torch.ones(1)] = 4 }
local all = { fresh, net, state, settings, numbered, tds.Hash(words), optim.sgd }
all.random = torch.getRNGState()
return torch.serialize(all), require('cjson').encode({ words, (settings()) })
"""


def test_the_same_values_give_the_same_bytes_whatever_came_before():
    earlier = ["", "mat depth on", "width sat decay cat " * 20]
    assert len({luatorch.Runtime().execute(SEEDED, words) for words in earlier}) == 1
