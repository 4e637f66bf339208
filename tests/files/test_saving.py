"""torch.save replaces a file only once the new one is whole."""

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


def test_permissions_are_kept_and_new_files_follow_the_umask(lua, old):
    old.chmod(0o640)
    new, reference = old.with_name("new.t7"), old.with_name("reference")
    reference.touch()
    lua.execute("for _, path in ipairs({ ... }) do torch.save(path, 1) end", old, new)
    assert old.read_bytes() == new.read_bytes() == t7.dumps(1)
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    assert new.stat().st_mode == reference.stat().st_mode


@pytest.mark.parametrize("target", ["model.t7", "not-yet.t7"])
def test_a_symbolic_link_stays_one(lua, old, target):
    link = old.with_name("latest.t7")
    link.symlink_to(target)
    lua.execute("torch.save(..., 1)", link)
    assert link.is_symlink()
    assert old.with_name(target).read_bytes() == t7.dumps(1)


@pytest.mark.skipif(os.geteuid() == 0, reason="root ignores permissions")
def test_read_only_files_and_folders(lua, old):
    old.parent.chmod(0o555)
    lua.execute("torch.save(..., 1)", old)
    old.chmod(0o444)
    with pytest.raises(luatorch.LuaError, match="Permission denied"):
        lua.execute("torch.save(..., 2)", old)
    assert old.read_bytes() == t7.dumps(1)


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
