"""`luatorch rocks` and `luatorch activate`, with the real LuaRocks and only local folders."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import luatorch
from luatorch._cli.tool import main
from luatorch._rocks import commands, prefix
from luatorch._rocks.catalogue import SUPPLIED, TORCH_SERVER

ROOT = Path(__file__).parents[2]


@pytest.fixture
def server(tmp_path):
    (tmp_path / "server").mkdir()
    return tmp_path / "server"


@pytest.fixture
def rocks(tree, server, monkeypatch, capfd):
    """Runs the command, which can reach only the folder `server`. Returns its status and output."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")

    def run(*arguments):
        subprocess.run(["luarocks-admin", "make-manifest", server], check=True, capture_output=True)
        status = main(["rocks", "--only-server", str(server), *arguments])
        return status, "".join(capfd.readouterr())

    return run


def publish(server, name, version, *, needs=(), url=None, build=None):
    """A rock whose one module returns its version."""
    source = server / f"{name}-{version}.lua"
    source.write_text(f"return '{version}'")
    build = build or f"type = 'builtin', modules = {{ {name} = '{source.name}' }}"
    (server / f"{name}-{version}-1.rockspec").write_text(
        f"package, version = '{name}', '{version}-1'\n"
        f"source = {{ url = '{url or f'file://{source}'}' }}\n"
        f"dependencies = {{ {', '.join(map(repr, needs))} }}\n"
        f"build = {{ {build} }}\n"
    )


MISH = """
require 'mish'
local x = torch.randn(5, 4):t():narrow(2, 2, 3)
local expected = torch.cmul(x, torch.exp(x):log1p():tanh())
assert(nn.Mish():forward(x):dist(expected) < 1e-12)
assert(nn.Mish():float():forward(x:float()):double():dist(expected) < 1e-6)
assert(nn.Jacobian.testJacobian(nn.Mish(), torch.Tensor(3, 4)) < 1e-7)
return select(2, pcall(nn.Mish.backward, nn.Mish(), x, x:t()))
"""


def test_the_example_rock_installs_from_a_folder_of_rocks(rocks, server, tmp_path):
    archive = shutil.make_archive(server / "custom_rock", "gztar", ROOT / "examples", "custom_rock")
    rockspec = (ROOT / "examples" / "custom_rock" / "mish-scm-1.rockspec").read_text()
    (server / "mish-scm-1.rockspec").write_text(rockspec.replace("'.'", f"'file://{archive}'"))
    status, output = rocks("install", "--local", "mish")
    assert status == 0, output
    assert "expected the size [4 x 3]" in luatorch.Runtime().execute(MISH)
    assert [path for path in (tmp_path / "home").iterdir() if path.name != ".cache"] == []

    on_cpu = (
        "require 'mish' require 'cunn' return nn.Mish():cuda():forward(torch.ones(1):cuda())[1]"
    )
    assert luatorch.Runtime(cuda="cpu").execute(on_cpu) == pytest.approx(0.8650984)

    assert rocks("remove", "mish")[0] == 0
    assert luatorch.Runtime().eval("(pcall(require, 'mish'))") is False


def test_a_cuda_part_is_left_out_or_named(rocks, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "custom_rock", tmp_path / "rock")
    monkeypatch.chdir(tmp_path / "rock")
    Path("CMakeLists.txt").write_text(
        "CMAKE_MINIMUM_REQUIRED(VERSION 2.6)\nPROJECT(old NONE)\nFIND_PACKAGE(Torch REQUIRED)\n"
        'FIND_PACKAGE(CUDA 6.5)\nMESSAGE("optional: ${CUDA_FOUND}")\nFIND_PACKAGE(CUDA REQUIRED)\n'
    )
    status, output = rocks("make")
    assert status == 1
    assert "optional: FALSE" in output
    assert "This package needs CUDA and THC" in output


@pytest.mark.parametrize(
    "arguments",
    [
        ["install", "nn"],
        ["--verbose", "install", "--local", "LUA-CJSON", "CC=gcc"],
        ["install", "--server", "somewhere", "hdf5", "20-0"],
        ["make", "hdf5-0-0.rockspec"],
        ["install", "https://example.invalid/master/display-scm-0.rockspec"],
    ],
)
def test_what_we_supply_installs_at_once(arguments, tree, monkeypatch, capsys):
    monkeypatch.setattr(commands, "_find_luarocks", lambda: None)
    assert main(["rocks", *arguments]) == 0
    assert "is part of luatorch" in capsys.readouterr().out
    assert not tree.exists()


def test_what_counts_as_supplied_is_there(tree):
    lua = luatorch.Runtime(cuda="cpu")
    installed = lua.eval("xlua.installed")
    assert [name for name, rock in SUPPLIED.items() if not installed(rock.module)] == []


def test_a_checkout_of_a_supplied_rock_wins_only_if_it_can_work(rocks, server, monkeypatch):
    monkeypatch.chdir(server)
    for name in ("npy4th", "hdf5"):
        publish(server, name, "0.1")
        assert rocks("make", f"{name}-0.1-1.rockspec")[0] == 0
    values = luatorch.Runtime().eval("require 'npy4th', type(require('hdf5').open)")
    assert values == ("0.1", "function")


def test_rocks_get_versions_of_their_time(rocks, server):
    publish(server, "moses", "1.6.1")
    publish(server, "moses", "2.1.0")
    publish(server, "user", "1.0", needs=["moses >= 1.3.1", "torch >= 7.0", "lua-cjson >= 2.1.0"])
    for arguments, version in [
        (["user"], "1.6.1"),
        (["moses", "2.1.0"], "2.1.0"),
        (["moses"], "1.6.1"),
    ]:
        status, output = rocks("install", *arguments)
        assert status == 0, output
        assert luatorch.Runtime().require("moses") == version


def test_a_dead_git_address_is_fetched_by_https(rocks, server, tmp_path, monkeypatch):
    """git's helper for https is ours here, and serves a local repository."""
    publish(server, "old", "1.0", url="git://github.com/someone/old")
    git = ["git", "-C", server, "-c", "user.name=a", "-c", "user.email=a@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], check=True)
    helper = tmp_path / "helpers" / "git-remote-https"
    helper.parent.mkdir()
    helper.write_text(
        f'#!/bin/sh\necho "asked for $2" >&2\nexec git remote-ext "$1" "git %s {server}"\n'
    )
    helper.chmod(0o755)
    monkeypatch.setenv("GIT_EXEC_PATH", str(helper.parent))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "https")
    status, output = rocks("install", "old")
    assert status == 0, output
    assert "asked for https://github.com/someone/old" in output
    assert luatorch.Runtime().require("old") == "1.0"


def test_torchs_server_is_listed(tree, monkeypatch, capfd):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    assert main(["rocks", "config", "rocks_servers"]) == 0  # this only prints
    assert TORCH_SERVER in capfd.readouterr().out


def test_activate_gives_the_old_commands(tree, tmp_path):
    (tmp_path / "show.lua").write_text("require 'nn' print(arg[0], #arg, type(nn), ...)")
    script = """
        eval "$("$0" -m luatorch activate)"; once=$PATH
        eval "$("$0" -m luatorch activate)"; test "$PATH" = "$once" && echo "$GIT_CONFIG_COUNT"
        luajit -O3 -e 'io.write(type(print_new), " ")' show.lua -x 'a b'
        qlua -lnn -e 'error("stop")' 2> /dev/null || luarocks config lua_version
    """
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_CONFIG")}
    result = subprocess.run(
        ["sh", "-c", script, sys.executable],
        cwd=tmp_path,
        env=environment | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.stdout == "1\nfunction show.lua\t2\ttable\t-x\ta b\n5.1\n", result.stderr


def test_what_is_missing_is_named(tree, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(prefix, "_HEADER_FOLDERS", ())
    assert "liblua5.1-0-dev" in (prefix.prepare(None) / "include" / "lua.h").read_text()

    monkeypatch.setattr(commands, "_find_luarocks", lambda: None)
    assert main(["rocks", "list"]) == 1
    assert "apt install luarocks" in capsys.readouterr().err

    assert main(["rocks", "install", "fblualib"]) == 1
    assert "fblualib cannot be built for luatorch: it needs TH++" in capsys.readouterr().err

    (tmp_path / "file").touch()
    monkeypatch.setenv("LUATORCH_ROCKS", str(tmp_path / "file"))
    assert main(["activate"]) == 1
    assert "Set LUATORCH_ROCKS" in capsys.readouterr().err


def test_headers_that_go_missing_leave_the_systems_own_alone(tree, monkeypatch):
    link = prefix.prepare(None) / "include" / "lua.h"
    system, text = link.resolve(), link.read_text()
    copy = shutil.copy(system, tree / "lua.h")
    link.unlink()
    link.symlink_to(copy)
    monkeypatch.setattr(prefix, "_HEADER_FOLDERS", ())
    prefix.prepare(None)
    assert (Path(copy).read_text(), link.is_symlink()) == (text, False)


def test_a_global_of_penlight_names_the_command(tree):
    with pytest.raises(luatorch.LuaError) as caught:
        luatorch.Runtime().execute("seq.range(1, 3)")
    assert "pl.seq, run `luatorch rocks install penlight`" in str(caught.value)
