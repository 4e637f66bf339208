"""A folder that looks to a rock's build like an installation of Torch7.

Rockspecs find Torch7 at `$(LUA_BINDIR)/..`. That folder is made inside the tree of rocks, of links
and small scripts, and each command brings it up to date, so it follows upgrades and moves.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from luatorch import _locations
from luatorch._files.atomic import replacing
from luatorch._rocks.catalogue import SUPPLIED

CONFIG = "luarocks-config.lua"

_HEADER_FOLDERS = ("lua5.1", "lua-5.1", "lua/5.1", ".", "luajit-2.1", "luajit-2.0")
# LuaRocks reads the version from lua.h even for a rock that has no C.
_NO_LUA_HEADERS = """\
#define LUA_VERSION_NUM 501
#error "C packages need the headers of Lua 5.1: run `apt install liblua5.1-0-dev` or \
`conda install -c conda-forge luajit`"
"""
# Lua 5.1 lacks these, so packages define their own. LuaJIT has gained them since Torch7's time.
_ADDED_TO_LUAJIT = ("luaL_setfuncs", "luaL_setmetatable", "luaL_testudata")
_LAUXLIB = "".join(
    [
        "#pragma once\n",
        *(f"#define {name} luatorch_hidden_{name}\n" for name in _ADDED_TO_LUAJIT),
        '#include "installed-lauxlib.h"\n',
        *(f"#undef {name}\n" for name in (*_ADDED_TO_LUAJIT, "luaL_newlib", "luaL_newlibtable")),
        "#ifndef luaL_reg\n#define luaL_reg luaL_Reg\n#define luaL_getn lua_objlen\n#endif\n",
    ]
)
_NO_THC = """\
#error "this package needs THC, cutorch's C library, which luatorch does not have: only CPU code \
can be built"
"""
# Torch7 has these headers too. Ours hold their contents elsewhere.
_PARTS_OF_TH = (
    "THAllocator THAtomic THHalf THLogAdd THSize THTensorDimApply THTensorMacros THVector"
)
_ELEMENT_TYPES = "Byte Char Short Int Long Half Float Double"
_ONE_TYPE = """\
#define TH_REAL_IS_{}
#include "instantiate.h"
#ifndef THGenerateManyTypes
#undef TH_GENERIC_FILE
#endif
"""
_PARTS_OF_THC = "THC THCGeneral THCTensor THCApply THCStorage"
# A rock that links to Lua gets ours instead: a second Lua in the process would crash it.
_LIBRARIES = ("TH", "luaT", "luajit", "lua")


def prepare(luarocks: Path | None) -> Path:
    """Makes the folder, and returns it. Lua's headers are also looked for beside `luarocks`."""
    root = Path(_locations.rocks_tree(), "luatorch")
    for name, content in _contents(root, luarocks):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            _link(path, content)
        else:
            _write(path, os.fsencode(content))
    return root


def _contents(root: Path, luarocks: Path | None) -> Iterator[tuple[str, str | Path]]:
    """Each file's name, with its text or the target of its link."""
    yield CONFIG, _config(root)
    yield from _programs()
    yield from _lua_headers(luarocks)
    yield from _mirror("include", _locations.INCLUDE_FOLDER)
    yield from _mirror("share/cmake/torch", _locations.CMAKE_FOLDER)
    yield from ((f"include/TH/{name}.h", '#include "TH.h"\n') for name in _PARTS_OF_TH.split())
    for name in _ELEMENT_TYPES.split():
        yield f"include/TH/THGenerate{name}Type.h", _ONE_TYPE.format(name.upper())
    yield from ((f"include/THC/{name}.h", _NO_THC) for name in _PARTS_OF_THC.split())
    yield from ((f"lib/lib{name}.so", Path(_locations.native_library())) for name in _LIBRARIES)
    yield from ((f"{name}/lua", root.parent / name / "lua") for name in ("lib", "share"))


def _mirror(name: str, source: str) -> Iterator[tuple[str, Path]]:
    """Links to files and not to folders, since rocks install files of their own among them."""
    for path in Path(source).rglob("*"):
        if path.is_file():
            yield f"{name}/{path.relative_to(source)}", path


def _programs() -> Iterator[tuple[str, str]]:
    python = [sys.executable, "-P"]  # -P keeps the user's folder off Python's path
    start = 'import sys; from luatorch._cli.th import main; sys.argv[0] = "th"; sys.exit(main())'
    th = [*python, "-c", start]
    luajit = [*th, os.path.join(_locations.LUA_FOLDER, "luatorch", "rocks", "luajit.lua")]
    luarocks = [*python, "-m", "luatorch", "rocks"]
    for name, command in {"th": th, "luajit": luajit, "qlua": luajit, "luarocks": luarocks}.items():
        yield f"bin/{name}", f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'


def _lua_headers(luarocks: Path | None) -> Iterator[tuple[str, str | Path]]:
    found = _find_lua_headers(luarocks)
    yield "include/lauxlib.h", _LAUXLIB
    yield "include/installed-lauxlib.h", found / "lauxlib.h" if found else _NO_LUA_HEADERS
    for name in ("lua.h", "luaconf.h", "lualib.h", "lua.hpp"):
        yield f"include/{name}", found / name if found else _NO_LUA_HEADERS


def _find_lua_headers(luarocks: Path | None) -> Path | None:
    """lupa ships none. Any of Lua 5.1 or LuaJIT will do: they share one binary interface."""
    beside = [luarocks.resolve().parent.parent] if luarocks else []
    for system in (Path(sys.prefix), *beside, Path("/usr/local"), Path("/usr")):
        for name in _HEADER_FOLDERS:
            found = system / "include" / name
            header = found / "lua.h"
            if header.is_file() and re.search(rb"LUA_VERSION_NUM\s+501", header.read_bytes()):
                return found
    return None


def _lua_string(value: str | Path) -> str:
    """Every byte but the plainest is escaped, so a folder's name stays text."""
    escaped = re.sub(rb"[^\w/.\- ]", lambda found: b"\\%03d" % found[0][0], os.fsencode(value))
    return f'"{escaped.decode()}"'


def _config(root: Path) -> str:
    tree = _lua_string(root.parent)
    variables: dict[str, str | Path] = {
        "LUA": root / "bin" / "luajit",
        "LUA_DIR": root,
        "LUA_BINDIR": root / "bin",
        "LUA_INCDIR": root / "include",
        "LUA_LIBDIR": root / "lib",
        "LUALIB": "",
    }
    lines = [
        "-- Each `luatorch rocks` command writes this file anew.",
        'lua_interpreter = "luajit"',
        f'rocks_trees = {{ {{ name = "luatorch", root = {tree} }} }}',
        f"home_tree = {tree}",
        "local_by_default = false",
        *(f"variables.{name} = {_lua_string(value)}" for name, value in variables.items()),
        "rocks_provided = {",
        *(f'  ["{name}"] = "{rock.version}",' for name, rock in SUPPLIED.items()),
        "}\n",
    ]
    return "\n".join(lines)


def _write(path: Path, content: bytes) -> None:
    if path.is_symlink():
        path.unlink(missing_ok=True)  # or its target would be replaced
    if not (path.is_file() and path.read_bytes() == content):
        with replacing(path) as file:
            file.write(content)
    if content.startswith(b"#!") and not os.access(path, os.X_OK):
        path.chmod(0o755)


def _link(path: Path, target: Path) -> None:
    if not (path.is_symlink() and path.readlink() == target):
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        draft.symlink_to(target)
        draft.replace(path)
