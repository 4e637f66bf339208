import contextlib
import gc
import io
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import luatorch

# Leaves text in a file's buffer, which only the end of the Lua state writes out.
UNFLUSHED = "log = io.open(..., 'w') log:write('closed')"


def test_runtimes_are_independent(lua):
    lua.execute("x = 1 torch.setdefaulttensortype('torch.FloatTensor')")
    other = luatorch.Runtime()
    assert other.eval("x, torch.Tensor():type()") == (None, "torch.DoubleTensor")


def test_close_ends_the_state_but_not_its_tensors(tmp_path):
    with luatorch.Runtime() as lua:
        lua.execute(UNFLUSHED, tmp_path / "log")
        tensor, table = lua.eval("torch.Tensor(100000):fill(2), {}")
        array = lua.eval("torch.Tensor(100000):fill(3)").numpy()
        with pytest.raises(ZeroDivisionError) as kept_with_its_frames:
            lua.eval("(...)({})", lambda _: 1 / 0)
    assert (tmp_path / "log").read_text() == "closed"
    assert kept_with_its_frames.value.__traceback__
    luatorch.Runtime().execute("torch.Tensor(100000):fill(0) torch.Tensor(100000):fill(0)")
    assert (tensor.numpy().sum(), array.sum()) == (200000, 300000)
    assert "closed" in repr(table)
    for use in (lambda: table[1], lambda: len(table), lambda: lua.eval("1")):
        with pytest.raises(RuntimeError, match="runtime is closed"):
            use()
    lua.close()


def test_an_array_outlives_a_resize(lua):
    array = lua.execute("x = torch.Tensor(100000):fill(1) return x").numpy()
    lua.execute("x:resize(1000000):fill(0) torch.Tensor(100000):fill(5)")
    assert array.sum() == 100000


def test_a_callback_cannot_close_its_runtime(lua):
    with pytest.raises(RuntimeError, match="cannot be closed"):
        lua.eval("(...)()", lua.close)


def test_finalisers_can_call_python_on_close(lua):
    said = []
    lua.execute(
        "local f = ... p = newproxy(true) getmetatable(p).__gc = function() f(1) end", said.append
    )
    lua.close()
    assert said == [1]


def test_a_dropped_runtime_ends_without_the_cycle_collector(tmp_path):
    gc.disable()
    try:
        lua = luatorch.Runtime()
        lua.execute(UNFLUSHED, tmp_path / "log")
        lua.execute("require 'nn' torch.Timer():time() pcall(...)", lambda: 1 / 0)
        with contextlib.suppress(luatorch.LuaError):
            lua.execute("error({})")
        with contextlib.suppress(ZeroDivisionError):
            lua.execute("(...)()", lambda: 1 / 0)
        table = lua.eval("{5}")
        del lua
        assert table[1] == 5
        del table
        assert (tmp_path / "log").read_text() == "closed"
    finally:
        gc.enable()


def test_a_cycle_through_both_heaps_is_collected(tmp_path):
    def make():
        lua = luatorch.Runtime()
        lua.execute(UNFLUSHED, tmp_path / "log")
        lua.globals.callback = lambda: lua
        lua.execute("p = newproxy(true) getmetatable(p).__gc = function() pcall(callback) end")
        return weakref.ref(lua)

    reference = make()
    gc.collect()
    assert reference() is None
    assert (tmp_path / "log").read_text() == "closed"


def test_output_follows_sys_stdout_in_order(lua):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        print("a", end="")
        lua.execute("io.write('b', 1.5); (...)('c') io.stdout:write('\\195'):write('\\169')", print)
        lua.execute("print('d')")
    assert out.getvalue().rstrip() == "ab1.5c\néd"


def test_binary_output_and_stderr(lua, capsysbinary):
    lua.execute("io.write('a', '\\255') io.write('b') io.stderr:write('problem')")
    assert capsysbinary.readouterr() == (b"a\xffb", b"problem")


def test_io_output_still_redirects(lua, tmp_path, capsys):
    lua.execute("io.output(...) io.write('file') io.close() io.output(io.stdout)", tmp_path / "f")
    assert ((tmp_path / "f").read_text(), capsys.readouterr().out) == ("file", "")
    with pytest.raises(luatorch.LuaError, match="string expected, got table"):
        lua.execute("io.write({})")


def test_direct_output_never_enters_python(capfd, monkeypatch):
    lua = luatorch.Runtime(direct_output=True)
    monkeypatch.setattr(sys, "stdout", None)
    before = lua._bridge.crossings
    lua.execute("print('a') io.write('b') io.flush()")
    assert lua._bridge.crossings == before
    assert capfd.readouterr().out.split() == ["a", "b"]


def test_runtimes_on_two_threads_run_at_once():
    """Each spins in Lua until the other has run, which a shared lock would never allow."""
    flags = np.zeros(2)
    code = """
        local flags, mine = ...
        local deadline = os.time() + 60
        flags[mine] = 1
        while flags:sum() < 2 and os.time() < deadline do end
        return flags:sum()"""
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda i: luatorch.Runtime().execute(code, flags, i), (1, 2))) == [
            2,
            2,
        ]


def test_threads_can_share_a_runtime(lua):
    add = lua.execute("""
        total = 0
        return function(x, f) local before = total total = before + f({x:sum()}) return {x} end""")

    def work(n):
        array = np.full(2, float(n))
        return all(add(array, lambda t: t[1])[1].numpy()[0] == n for _ in range(100))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))
    assert lua.globals.total == 100 * 2 * (0 + 1 + 2 + 3)


def test_close_waits_for_another_thread(lua):
    entered = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(lua.execute, "(...)() for _ = 1, 1e7 do end return 5", entered.set)
        entered.wait()
        lua.close()
        assert result.result() == 5
