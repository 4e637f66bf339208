import contextlib
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import luatorch
from luatorch._cli.th import Options, UsageError, parse

COMMAND = [sys.executable, str(Path(__file__).parents[2] / "repl.py")]


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(code, name="s.lua"):
        Path(name).write_text(code)
        return name

    return write


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        ("-lnn -l optim -ex=1", Options([("-l", "nn"), ("-l", "optim"), ("-e", "x=1")])),
        ("-i -gg s.lua -e -h", Options([], "s.lua", ["-e", "-h"], True, "error")),
        ("-g -- -odd.lua --", Options([], "-odd.lua", ["--"], globals="warn")),
        ("- a", Options([], "-", ["a"])),
        ("--", Options()),
    ],
)
def test_options_end_at_the_script(argv, expected):
    assert parse(argv.split()) == expected


def test_help_version_and_bad_usage(th):
    assert th("--help").stdout.startswith("Usage: th [options] [script.lua [arguments]]")
    assert th("--version").stdout == f"luatorch {luatorch.__version__}\n"
    refused = th("--what")
    assert (refused.returncode, refused.stderr.splitlines()[0]) == (2, "th: unknown option --what")
    with pytest.raises(UsageError, match="-e needs a value"):
        parse(["-e"])


def test_steps_run_in_order_before_the_script(th, script):
    script("io.write('l')", "mine.lua")
    name = script("io.write(table.concat(arg, '|'), select('#', ...), arg[0]:match('[^/]*$'))")
    result = th("-e", "io.write('e')", "-lmine", name, "-lr", "a b", "")
    assert (result.stdout, result.returncode) == ("el-lr|a b|0repl.py", 0)


def test_more_arguments_than_lua_can_unpack(th, script):
    code = """
        io.write(#arg, ' ', #lapp('<files...> (string)').files, ' ')
        io.write(#select(2, xlua.OptionParser():parse()))
    """
    assert th(script(code), *range(9000)).stdout == "9000 9000 9000"


def test_a_dash_runs_the_standard_input_as_one_chunk(th):
    assert th("-", "x", input="local a = arg[1]\nio.write(a)").stdout == "x"


def test_a_dot_for_a_colon(th, script):
    result = th(script("io.write('before')\ntorch.Tensor(5).zero()"))
    assert (result.returncode, result.stdout) == (1, "before")
    assert result.stderr.splitlines() == [
        "th: s.lua:2: invalid arguments: no arguments provided",
        "expected arguments: *DoubleTensor*",
        "hint: 'zero' is a method: did you mean ':zero(...)', with a colon?",
        "stack traceback:",
        "\t[C]: in function 'zero'",
        "\ts.lua:2: in main chunk",
    ]


@pytest.mark.parametrize(
    ("code", "hinted"),
    [
        ("local x = torch.ones(2) x.size()", True),
        ("local x = torch.ones(2) x.mul(2)", True),
        ("require 'nn' nn.Sequential().add(nn.Identity())", True),
        ("require 'nn' nn.Identity().forward(torch.ones(2))", True),
        ("local x = torch.ones(2) x:mul('a')", False),
        ("torch.mm(1)", False),
        ("local t = {f = function(x) return x + 1 end} t.f()", False),
    ],
)
def test_the_hint_comes_only_when_a_colon_would_help(lua, code, hinted):
    with pytest.raises(luatorch.LuaError) as caught:
        lua.execute(code)
    assert ("with a colon?" in str(caught.value)) == hinted


def test_dot_calls_with_a_receiver_are_fine(lua):
    code = "local y, z = torch.ones(2), torch.ones(2) return z.zero(y) == y, y:sum(), z:sum()"
    assert lua.execute(code) == (True, 0, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.lua"], "cannot open absent.lua"),
        (["-labsent"], "module 'absent' not found"),
        (["-e", "x = = 1"], "(command line):1: unexpected symbol"),
        (["-e", "local function f() return 1 + f() end f()"], "stack overflow"),
        (["-e", "require('luatorch.bridge.host').import('absent')"], "ModuleNotFoundError"),
        (["-gg", "-e", "require 'nn' x = 1"], "created global variable: x @ (command line):1"),
    ],
)
def test_failures_show_no_python(th, arguments, message):
    result = th(*arguments, stdin=subprocess.DEVNULL)
    assert result.returncode == 1
    assert result.stderr.startswith("th: ")
    assert message in result.stderr.splitlines()[0]
    assert "Traceback" not in result.stderr
    assert ".py" not in result.stderr
    assert len(result.stderr.splitlines()) < 40


@pytest.mark.skipif("asan" in Path("/proc/self/maps").read_text(), reason="needs address space")
def test_running_out_of_memory(th, script):
    script("""
        local used = tonumber(io.open('/proc/self/statm'):read('*n')) * 4096
        local ffi = require 'ffi'
        ffi.cdef 'int setrlimit(int, const int64_t *)'
        ffi.C.setrlimit(arg[1] + 0, ffi.new('int64_t[2]', used + 3e7, used + 3e7))
        hoard = {}
        for i = 1, math.huge do hoard[i] = ('x'):rep(1e5) .. i end""")
    result = th("s.lua", resource.RLIMIT_AS)
    assert (result.returncode, result.stderr) == (1, "th: not enough memory\n")


@pytest.mark.parametrize(
    ("ending", "status"),
    [("", 0), ("error('x')", 1), ("xpcall(os.exit, function() os.exit(9) end, 3)", 3)],
)
def test_buffered_files_are_flushed_at_exit(th, script, ending, status):
    name = script(f"""
        a = io.open('a', 'w') a:write('one')
        b = torch.DiskFile('b', 'w') b:writeString('two')
        io.write('three') {ending}""")
    result = th(name)
    assert (Path("a").read_text(), Path("b").read_text(), result.stdout) == ("one", "two", "three")
    assert result.returncode == status


def test_penlight_is_no_stray_global(th):
    assert th("-gg", "-e", "io.write(path.join('a', 'b'))").stdout == "a/b"


def test_stray_globals_are_reported_once(th):
    assert th("-g", "-e", "require 'nn' a = b a = nil a = a").stdout.splitlines() == [
        "attempt to read undeclared variable: b @ (command line):1\t",
        "created global variable: a @ (command line):1\t",
    ]


def test_a_script_imports_neither_the_repl_nor_the_tensor_api():
    code = (
        "import sys; from luatorch._cli.th import main; main(['-lnn', '-e', 'print(1)']);"
        "sys.exit(any(m in sys.modules for m in ('prompt_toolkit', 'luatorch._tensor')))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(COMMAND[1]).parent)


@contextlib.contextmanager
def start(code):
    """Yields once the program has written its first line."""
    with subprocess.Popen(
        [*COMMAND, "-e", code],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def test_a_closed_pipe_ends_it_quietly():
    with start("while true do print('more') end") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", -signal.SIGPIPE)


def test_ctrl_c_gives_a_traceback_and_130():
    loop = "for i = 1, math.huge do pcall(x.add, x, 1) if i == 1e4 then print(i) end end"
    with start(f"x = torch.zeros(4)\n{loop}") as process:
        process.send_signal(signal.SIGINT)
        report = process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert report.startswith("th: interrupted!\nstack traceback:")
    assert "(command line):2: in main chunk" in report


def test_a_second_ctrl_c_ends_a_compiled_loop():
    spin = "local function spin(n) for _ = 1, n do end end spin(1e3) print(1) spin(math.huge)"
    with start(spin) as process:
        for _ in range(100):
            try:
                process.wait(0.1)
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGINT)
        process.kill()
        assert (process.wait(), "interrupted!" in process.stderr.read()) == (130, True)


def test_loading_nn_moves_the_random_stream_as_in_torch7(th):
    code = "torch.manualSeed(1) require 'nn' io.write(torch.random())"
    assert th("-e", code).stdout == "491263"
