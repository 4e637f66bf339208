import pytest

from luatorch import LuaError

FILES = {
    "helper.lua": "runs = (runs or 0) + 1 return 'helper'",
    "sub/leaf.lua": "return 'leaf'",
    "sub/caller.lua": "return require('leaf') .. require('./leaf') .. require('../helper.lua')",
    "folder/init.lua": "return 'folder'",
    "a.b.lua": "return 'dotted'",
    "conf.json": '"json"',
    "broken.lua": "runs = (runs or 0) + 1 error('its own error')",
}


@pytest.fixture(autouse=True)
def project(lua, tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    lua.execute("torch.save('saved.th', 'saved') package.path = './?.lua'")


@pytest.mark.parametrize(
    ("name", "value"),
    [("helper.lua", "helper"), ("sub/leaf.lua", "leaf"), ("folder", "folder"), ("a.b", "dotted"),
     ("./conf.json", "json"), ("conf", "json"), ("./saved.th", "saved"), ("saved", "saved"),
     ("sub.caller", "leafleafhelper")],
)  # fmt: skip
def test_a_name_may_be_a_file(lua, name, value):
    assert lua.eval("require(...)", name) == value


def test_a_file_runs_each_time_and_a_package_once(lua):
    assert lua.execute("for _ = 1, 3 do require 'helper.lua' require 'helper' end return runs") == 4


def test_errors_are_the_first_ones(lua):
    with pytest.raises(LuaError, match="its own error"):
        lua.require("broken")
    assert lua.eval("runs") == 1
    with pytest.raises(LuaError, match="module 'sub' not found"):
        lua.require("sub")


@pytest.mark.parametrize("name", ["env", "display", "audio", "hdf5", "matio"])
def test_a_script_s_own_file_wins_over_a_supplied_package(lua, tmp_path, name):
    (tmp_path / f"{name}.lua").write_text("return 'mine'")
    assert lua.require(name) == "mine"


def test_env(lua):
    assert (
        lua.execute("require 'env' local t = table() t:insert('a') t:insert('b') return t:concat()")
        == "ab"
    )
