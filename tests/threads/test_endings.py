"""However a program ends, its workers neither hang it nor crash it."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import luatorch
from luatorch._lua.services import threads

ROOT = Path(__file__).parents[2]

# One worker each: blocked, asleep, calling kernels, and in a compiled loop that nothing can stop.
STUCK = """
threads = require 'threads'
threads.serialization('threads.sharedserialize')
local mutex, started = threads.Mutex(), torch.zeros(4)
local id = mutex:id()
mutex:lock()
local jobs = {
  function() require('threads').Mutex(id):lock() end,
  function() while true do pcall(require('sys').sleep, 1000) end end,
  function() local x = torch.zeros(9) while true do x:add(1) end end,
  function() while true do end end,
}
pool = threads.Threads(COUNT)
for i = 1, pool.N do pool:addjob(function() started[i] = 1 jobs[i]() end) end
while started:sum() < pool.N do sys.sleep(0.01) end
"""


def stuck(count):
    return STUCK.replace("COUNT", str(count))


def workers():
    return {thread for thread in threading.enumerate() if "luatorch worker" in thread.name}


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os.exit(3)", 3),
        ("error('stop')", 1),
        ("threads.Thread('os.exit(4)') pool:synchronize()", 4),
    ],
)
def test_th_ends_at_once(th, ending, status):
    result = th("-e", f"{stuck(4)} io.write('kept') {ending}")
    assert (result.returncode, result.stdout) == (status, "kept")
    assert "warning" not in result.stderr


def test_ctrl_c_ends_a_wait():
    script = f"{stuck(4)} print('waiting') io.flush() pool:synchronize()"
    command = [sys.executable, ROOT / "repl.py", "-e", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert b"waiting" in process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert b"interrupted!" in process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 130


def test_python_ends_without_closing_the_runtime():
    program = "import sys, luatorch; lua = luatorch.Runtime(); lua.execute(sys.argv[1])"
    command = [sys.executable, "-c", program, stuck(4)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, b"")


def test_close_gives_up_on_jobs_that_never_end(lua, monkeypatch, capsys):
    monkeypatch.setattr(threads, "PATIENCE", 0.1)
    monkeypatch.setattr(threads, "GRACE", 60)
    before = workers()
    lua.execute(stuck(3))
    lua.close()
    assert workers() <= before
    assert "no job has ended for 0.1 s" in capsys.readouterr().err


def test_close_finishes_outstanding_jobs(lua, capsys):
    lua.execute("""
        local pool = require('threads').Threads(1)
        pool:addjob(function() require('sys').sleep(0.1) return 'saved' end, print)
        pool:addjob(function() error('lost') end)
        pool = nil
        collectgarbage()""")
    lua.close()
    output = capsys.readouterr()
    assert "saved" in output.out
    assert "[thread 1 callback] <python>:4: lost" in output.err


def test_a_workers_exit_reaches_python(lua):
    with pytest.raises(luatorch.LuaExit) as ending:
        lua.execute("require('threads').Threads(2, function(i) if i == 2 then os.exit(5) end end)")
    assert ending.value.status == 5


def test_a_collected_pool_ends_its_workers(lua):
    before = workers()
    lua.execute("pool = require('threads').Threads(1)")
    (worker,) = workers() - before
    lua.execute("pool = nil collectgarbage() collectgarbage()")
    worker.join(60)
    assert not worker.is_alive()


def test_jobs_do_not_enter_python(lua, monkeypatch):
    run = lua.execute("""
        local pool, x = require('threads').Threads(1), torch.ones(2)
        return function()
          for _ = 1, 20 do pool:addjob(function() return x + 1 end) end
          pool:synchronize()
        end""")
    run()
    entered, bridge = [], type(lua._bridge)
    original = bridge._enter
    monkeypatch.setattr(bridge, "_enter", lambda *call: entered.append(1) or original(*call))
    run()
    assert not entered
    lua.execute("print()")
    assert entered
