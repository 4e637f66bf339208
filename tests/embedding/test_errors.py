import pickle

import pytest

import luatorch
from luatorch import LuaError, LuaExit


def test_a_lua_error_has_its_message_and_traceback(lua):
    with pytest.raises(LuaError) as caught:
        lua.execute("local function fail()\n  error('boom')\nend\nfail()")
    assert caught.value.message == caught.value.value == "<python>:2: boom"
    assert caught.value.traceback.splitlines() == [
        "stack traceback:",
        "\t[C]: in function 'error'",
        "\t<python>:2: in function 'fail'",
        "\t<python>:4: in main chunk",
    ]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = = 1", "<python>:1: unexpected symbol near '='"),
        ("error()", "(error object is a nil value)"),
        ("error(setmetatable({}, {__tostring = function() return 'mine' end}))", "mine"),
        ("error(setmetatable({}, {__tostring = error}))", "(error object is a table value)"),
        ("error('\\255', 0)", "\ufffd"),
        ("local function f() return 1 + f() end f()", "stack overflow"),
        ("torch.Tensor(2^45)", "not enough memory"),
        ("return unpack({}, 1, 1e6)", "too many results"),
    ],
)
def test_the_runtime_outlives_any_error(lua, code, message):
    with pytest.raises(LuaError) as caught:
        lua.execute(code)
    assert message in caught.value.message
    assert lua.eval("1 + 1") == 2


def test_an_error_table_crosses_both_ways(lua):
    fail = lua.execute("problem = {code = 7} return function() error(problem) end")
    with pytest.raises(LuaError) as caught:
        fail()
    assert caught.value.value.code == 7
    assert lua.eval("select(2, pcall(...)) == problem", lambda: fail()) is True


def raising(error):
    def callback():
        raise error

    return callback


def test_a_python_exception_is_text_to_pcall(lua):
    code = "local f = ... return pcall(function() f() end)"
    assert lua.execute(code, raising(KeyError("k"))) == (False, "<python>:1: KeyError: 'k'")


@pytest.mark.parametrize(
    "code",
    [
        "local f = ... f()",
        "local f, g = ... local _, first = pcall(f) pcall(g) error('in layer 1: ' .. first)",
        "coroutine.wrap((...))()",
    ],
)
def test_an_uncaught_python_exception_is_itself(lua, code):
    error = ValueError("mine")
    with pytest.raises(ValueError, match="mine") as caught:
        lua.execute(code, raising(error), raising(OSError("other")))
    assert caught.value is error
    assert error.__notes__[0].startswith("Lua stack traceback:")


def test_a_caught_python_exception_is_forgotten(lua):
    with pytest.raises(LuaError, match="later"):
        lua.execute("pcall(...) error('later')", raising(ValueError("early")))


def test_endless_recursion_through_both_languages(lua):
    lua.globals.down = lambda: lua.execute("down()")
    with pytest.raises((RecursionError, LuaError)):
        lua.execute("down()")
    assert lua.eval("1") == 1
    lua.close()


def test_a_callback_from_a_coroutine_can_call_back(lua):
    kept = []

    def callback(table):
        kept.append(table)
        return lua.execute("collectgarbage() collectgarbage() return (...).n", table)

    code = "return coroutine.resume(coroutine.create(function(f) return f({n = 5}) + 1 end), ...)"
    assert lua.execute(code, callback) == (True, 6)
    lua.execute("collectgarbage()")
    assert kept[0].n == 5


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("os.exit()", 0),
        ("os.exit(false)", 1),
        ("while true do pcall(os.exit, 3) after = true end", 3),
        ("xpcall(os.exit, function() after = true end, 4) after = true", 4),
        ("coroutine.resume(coroutine.create(os.exit), 5) after = true", 5),
        ("return pcall(os.exit, 6)", 6),
        ("pcall(through_python) after = true", 7),
    ],
)
def test_os_exit_ends_only_the_script(lua, code, status):
    lua.globals.through_python = lambda: lua.execute("os.exit(7)")
    with pytest.raises(LuaExit) as caught:
        lua.execute(code)
    assert caught.value.status == status
    assert lua.eval("after, debug.gethook()")[:2] == (None, None)


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_pcall_does_not_stop_pythons_own_exits(lua, kind):
    with pytest.raises(kind):
        lua.execute("while true do pcall(...) end", raising(kind()))


def test_run_file(lua, tmp_path):
    script = tmp_path / "script.lua"
    script.write_text("#!th\nif arg[1] == 'exit' then os.exit(arg[2]) end return #arg, ...")
    assert lua.run_file(script, ["-lr", 0.5]) == (2, "-lr", "0.5")
    assert lua.run_file(script, ["exit", 0]) is None
    with pytest.raises(LuaExit, match="status 2"):
        lua.run_file(script, ["exit", 2])
    with pytest.raises(luatorch.LuaError, match=r"cannot open .*absent\.lua"):
        lua.run_file(tmp_path / "absent.lua")
    with pytest.raises(TypeError, match="list of arguments"):
        lua.run_file(script, "-lr 0.5")


def test_a_stack_overflow_says_where(lua):
    with pytest.raises(LuaError, match="stack overflow") as caught:
        lua.execute("local function f() return 1 + f() end f()")
    assert "<python>:1: in function 'f'" in caught.value.traceback
    assert "luatorch" not in caught.value.traceback
