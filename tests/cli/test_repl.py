"""What the REPL makes of its input. test_terminal.py has the keys and the screen."""

import pytest
from prompt_toolkit.document import Document

from luatorch import LuaExit
from luatorch._repl.completion import LuaCompleter
from luatorch._repl.session import Session


@pytest.fixture
def session(lua):
    return Session(lua._bridge)


@pytest.fixture
def enter(session, capsys):
    def run(text):
        problem = session.attempt(text)
        return (capsys.readouterr().out + (problem or "")).strip()

    return run


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1 + 1", "2"),
        ("= 1, nil, 'a' -- three", "1\tnil\ta"),
        ("return 5", "5"),
        ("5;", ""),
        ("x = 5", ""),
        ("math.randomseed(1)", ""),
        ("{a = 1}", "{\n  a : 1\n}"),
        ("#setmetatable({}, {__len = function() return 7 end})", "7"),
        ("local a = 2\nlocal b = 3\na * b", "6"),
        ("a = 4\na\n$ echo b\na + 1", "4\t\nb\n5"),
        ("s = [[\nmath.abs(1)]]", ""),
        ("x = = 1", "stdin:1: unexpected symbol near '='"),
        (
            "error('no')",
            "stdin:1: no\nstack traceback:\n\t[C]: in function 'error'\n\tstdin:1: in main chunk",
        ),
    ],
)
def test_what_is_shown(enter, text, shown):
    assert enter(text) == shown


def test_a_line_that_continues_an_expression_is_no_result(enter):
    assert enter("a = 5\n- 1") == ""
    assert enter("a") == "4"


@pytest.mark.parametrize(
    "text", ["for i = 1, 2 do", "1 +", "f(", "{", "x =", "[[a", "'a\\", "--[["]
)
def test_unfinished_input(session, text):
    assert session.is_unfinished(text)


@pytest.mark.parametrize("text", ["x", "'open", "end", "1 + + 2", "?x(", "$ ls (", "", "x = 1 end"])
def test_finished_or_wrong_input(session, text):
    assert not session.is_unfinished(text)


def test_earlier_results_and_variables(enter):
    for text in ("7", "x = torch.ones(2, 3)", "8;", "require 'nn';", "$ printf out"):
        enter(text)
    assert enter("_, _LAST, _RESULTS[1], _RESULTS[2]") == "out\tout\t7\t8"
    assert enter("who()").split("\n") == [
        "== User Variables ==",
        "[x]                      = DoubleTensor - size: 2x3",
        "==",
    ]


def test_only_the_echo_summarises(enter):
    enter("x = torch.range(1, 2000):int()")
    assert enter("x") == "[   1    2    3 ... 1998 1999 2000]\n[torch.IntTensor of size 2000]"
    assert enter("x:storage()").endswith("2000]\n[torch.IntStorage of size 2000]")
    assert len(enter("print(x)").splitlines()) == 2001


@pytest.mark.parametrize("ending", ["", " -- a comment", "\n\n-- a comment\n", ";", " --[[a]] "])
@pytest.mark.parametrize(("start", "line"), [("", 1), ("\n= ", 2), ("a = 1\n$ true\n", 3)])
def test_errors_name_their_line(enter, start, line, ending):
    enter("x = torch.ones(2)")
    assert enter(f"{start}x[0]{ending}").startswith(f"stdin:{line}: index out of range")


def test_comments_at_the_end(enter):
    assert enter("'-- text' -- comment") == "-- text"
    assert enter("5; -- hidden") == ""
    assert enter("a = 1\na + 1 -- shown;\n-- the end") == "2"


def test_a_huge_table_is_summarised(enter):
    enter("t = {} for i = 1, 5000 do t[i] = {i, i} end")
    rows = [f"  {i} : {{2 entries}}" for i in (1, 2, 3, 4998, 4999, 5000)]
    assert enter("t").split("\n") == [
        "{",
        *rows[:3],
        "  ...",
        *rows[3:],
        "}",
        "[table of 5000 entries]",
    ]
    assert (
        enter("{all = t, n = 1}") == "{\n  all : {5000 entries}\n  n : 1\n}\n[table of 2 entries]"
    )
    assert len(enter("print(t)").splitlines()) > 20000
    enter("for i = 1, 5000 do t[i] = t end")
    assert enter("t").count("{5000 entries}") == 6


@pytest.mark.parametrize("word", ["exit", " exit ", "exit()"])
def test_exit_leaves(session, word):
    with pytest.raises(LuaExit, match="status 0"):
        session.attempt(word)


def test_a_function_named_exit_can_be_called(enter):
    enter("function exit() return 'mine' end")
    assert enter("exit()") == "mine"


def test_piped_input_has_no_prompts_and_goes_on_after_errors(th):
    lines = "for i = 1, 2 do\nio.write(i)\nend\nerror('e')\nio.read()\ndata\nos.exit(4)\n9"
    result = th(input=lines)
    assert (result.stdout, result.returncode) == ("12data\t\n", 4)
    assert result.stderr.startswith("stdin:1: e\n")


def test_the_repl_follows_a_script_or_runs_inside_it(th):
    assert th("-i", "-e", "x = 3 error('e')", input="x").stdout == "3\t\n"
    for call in ["require('trepl')()", "repl()"]:
        assert th("-e", f"x = 3 {call} print(x)", input="x = x + 1").stdout == "4\t\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("y = torch.rand", ["rand", "randn", "random", "randperm"]),
        ("x:narr", ["narrow"]),
        ("?tor", ["torch"]),
        ("'a' ..tor", ["torch"]),
        ("whi", ["while"]),
        ("t.", ["field", "list", "method"]),
        ("t:", ["method"]),
        ("t.list[1]:sq", ["sqrt", "squeeze"]),
        ("t['field']:upp", ["upper"]),
        ("f().tor", []),
        ("absent.x.", []),
        ("trap.a.", []),
        ("-- tor", []),
        ("f('done', 'da", ["data/"]),
        ('dofile("data/', ["a b.t7"]),
        ("$ ls da", ["data/"]),
    ],
)
def test_completion(lua, session, tmp_path, monkeypatch, line, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "a b.t7").touch()
    lua.execute("""
        x = torch.ones(2)
        t = {field = 's', list = {x}, method = print, _private = 1}
        function f() ran = true end
        trap = setmetatable({}, {__index = f, __pairs = f})""")
    completions = LuaCompleter(session.members).get_completions(Document(line), None)
    assert [completion.text for completion in completions] == expected
    assert lua.globals["ran"] is None


def test_the_prompt_survives_the_loss_of_the_standard_library(enter):
    enter("debug, type, table, string, next, pairs, io, error, unpack, tostring = true, 'cuda'")
    assert enter("1 + #'ab'") == "3"
    assert enter("#nil").startswith("stdin:1: attempt to get length")
