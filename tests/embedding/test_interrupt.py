"""Each Lua program here sends SIGINT to its own process."""

import os
import signal
import threading

import pytest

import luatorch

PREPARE = """
    local ffi = require 'ffi'
    ffi.cdef 'int raise(int)'
    function press() ffi.C.raise(2) end
"""


@pytest.fixture(autouse=True)
def handler():
    """A test runner in the background may have been told to ignore the signal."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def press_soon():
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()


@pytest.mark.parametrize(
    "loop",
    [
        "local x = torch.Tensor(8):zero() while true do x:add(1) end",
        "local x = torch.Tensor(8):zero() while true do pcall(x.add, x, 1) end",
        "jit.off() while true do end",
        "jit.off() while true do pcall(function() while true do end end) end",
        "jit.off() coroutine.resume(coroutine.create(function() while true do end end)) kept = 0",
        "while true do pcall(torch.Timer) end",
    ],
)
def test_ctrl_c_stops_a_loop_and_keeps_the_runtime(lua, loop):
    with pytest.raises(KeyboardInterrupt):
        lua.execute(f"kept = 1; (...)() {loop}", press_soon)
    assert lua.eval("kept + torch.Tensor(2):fill(1):sum()") == 3


def test_the_note_says_where(lua):
    with pytest.raises(KeyboardInterrupt) as caught:
        lua.execute(f"{PREPARE} press() while true do end")
    assert "<python>:5: in main chunk" in caught.value.__notes__[0]


def test_pythons_own_handler_decides(lua):
    presses = []
    signal.signal(signal.SIGINT, lambda *_: presses.append(1))
    assert lua.execute(f"{PREPARE} press() press() press() return 'done'") == "done"
    assert presses == [1, 1, 1]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    assert lua.execute("press() press() return 'done'") == "done"


def test_a_callback_may_catch_it(lua):
    def patient():
        for _ in range(3):
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)

    assert lua.execute("(...)() return torch.Tensor(2):fill(1):sum()", patient) == 2


def test_it_passes_through_an_outer_runtime(lua):
    inner = luatorch.Runtime()
    with pytest.raises(KeyboardInterrupt):
        lua.execute("while true do pcall(...) end", lambda: inner.execute(f"{PREPARE} press()"))
    assert (lua.eval("1"), inner.eval("2")) == (1, 2)


def test_other_threads_go_on(lua):
    flag, results = lua.eval("torch.Tensor(1):zero()"), []
    spin = "local flag = ... while flag:sum() == 0 do end return 'finished'"
    worker = luatorch.Runtime()
    thread = threading.Thread(target=lambda: results.append(worker.execute(spin, flag)))
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        lua.execute("local f, x = ... f() while true do x:sum() end", press_soon, flag)
    flag.numpy()[0] = 1
    thread.join()
    assert results == ["finished"]
