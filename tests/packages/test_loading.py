import os
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = b"""local t = {"caf\xe9", [[a
b]]} -- it's #1
io.write(#t, #t[1], #t[2], " ", 1.5 + "0.25");
;
error("here")
"""
SYSTEM_MODULES = next(Path("/usr/lib").glob("*/lua/5.1/lxp.so"), None)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    "prefix", [b"", b"\xef\xbb\xbf", b"#!/bin/th", b"\xef\xbb\xbf#!/bin/th 'x"]
)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_scripts_as_people_save_them(lua, tmp_path, capsys, prefix, newline):
    script = tmp_path / "my é folder" / "é s.lua"
    script.parent.mkdir()
    script.write_bytes(prefix + (b"\n" + SCRIPT).replace(b"\n", newline))
    ok, message = lua.eval("pcall(dofile, ...)", str(script))
    assert (ok, capsys.readouterr().out) == (False, "243 1.75")
    assert message.endswith("é s.lua:6: here")


def test_decimal_comma_locale_and_latin1_path(th, tmp_path):
    build = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
    if not shutil.which("localedef") or subprocess.run(build, check=False).returncode:
        pytest.skip("cannot build a German locale")
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (folder / "part.lua").write_text("print(0.5, tonumber('1.25'), require('cjson').encode{2.5})")
    (folder / "main.lua").write_text(
        "include('part.lua') print(paths.filep(paths.thisfile()), torch.Tensor{1.5})"
    )
    result = th(folder / "main.lua", env=os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE"})
    assert result.stdout.split()[:5] == ["0.5", "1.25", "[2.5]", "true", "1.5000"], result.stderr


def test_require_relative_to_the_calling_file(lua, tmp_path):
    main = "local a, b, c = require './a', require './pack/', require '../top.lua' return a, b, c"
    files = {"a.lua": "return 1", "pack/init.lua": "return 2", "../top.lua": "return 3"}
    write(tmp_path / "sub", files | {"main.lua": main})
    assert lua.eval("dofile(...)", str(tmp_path / "sub" / "main.lua")) == (1, 2, 3)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("qt", "Qt"),
        ("nnx", "`luatorch rocks install nnx`"),
        ("lmdb", "`luatorch rocks install lmdb.torch`"),
        ("pl.lexer", "`luatorch rocks install penlight`"),
        ("clnn", "OpenCL"),
        ("inn", "THC"),
        ("cunn", "--cuda=cpu"),
    ],
)
def test_missing_packages_say_so(lua, name, reason):
    for _ in range(2):
        ok, message = lua.eval("pcall(require, ...)", name)
        assert not ok
        assert f"luatorch lacks the package '{name}'" in message
        assert reason in message
    assert (
        lua.execute("package.preload[...] = function() return 7 end return require(...)", name) == 7
    )


def test_lua_path(th, tmp_path):
    files = {
        "rnn/init.lua": "return #setmetatable({}, {__len = function() return 3 end})",
        "pl/utils.lua": "return {}",
        "pl/path.lua": "return 'theirs'",
        "sys.lua": "error('an old Torch7')",
        "cutorch.lua": "return true",
    }
    write(tmp_path, files)
    environment = os.environ | {"LUA_PATH": f"{tmp_path}/?.lua;{tmp_path}/?/init.lua;;"}
    code = "print(require 'rnn', path, tablex, sys.OS, (pcall(require, 'cutorch')))"
    assert th("-e", code, env=environment).stdout.split() == [
        "3",
        "theirs",
        "nil",
        "linux",
        "false",
    ]


@pytest.mark.skipif(not SYSTEM_MODULES, reason="needs Debian's lua-expat")
def test_lua_cpath(th):
    code = "require('lxp').new{StartElement = function(_, name) print(name) end}:parse('<a/>')"
    result = th("-e", code, env=os.environ | {"LUA_CPATH": f"{SYSTEM_MODULES.parent}/?.so"})
    assert result.stdout == "a\t\n", result.stderr
