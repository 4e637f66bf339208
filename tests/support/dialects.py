"""Compiles and runs functions in the other Luas that lupa comes with.

They live in a process of their own: in ours, LuaJIT 2.1's symbols would stand in for theirs.
"""

import functools
import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import t7

NAMES = ["lua51", "lua52", "luajit20", "luajit21"]

# Returns a function that gives, as text, all that another returns for two lists of arguments.
OUTCOME = b"""
local function show(value)
  if type(value) ~= 'table' then
    return type(value) == 'number' and ('%.17g'):format(value)
      or tostring(value):gsub('%W', string.byte)
  end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = show(key) .. '=' .. show(item) end
  table.sort(parts)
  return '{' .. table.concat(parts, ' ') .. '}'
end
local function all(...) return show({ n = select('#', ...), ... }) end
return function(f) return all(f(3, 5, 7)) .. all(f(0, 2)) end
"""

_PARTS = b"""
local f, upvalues = ..., {}
for i = 1, debug.getinfo(f, 'u').nups do
  local name, value = debug.getupvalue(f, i)
  upvalues[i] = { name = name, id = i, value = name ~= '_ENV' and value or nil }
end
return string.dump(f), upvalues
"""


@functools.cache
def _interpreter(dialect):
    return importlib.import_module(f"lupa.{dialect}").LuaRuntime(encoding=None)


def _stored(lua, function):
    bytecode, upvalues = lua.execute(_PARTS, function)
    return t7.Function(bytecode, [dict(entry) for entry in upvalues.values()])


def _compile(dialect, source, name):
    lua = _interpreter(dialect)
    return _stored(lua, lua.execute(source.encode(), name=name))


def _programs(dialect):
    lua = _interpreter(dialect)
    functions = lua.execute(Path(__file__).with_name("programs.lua").read_bytes(), name="=programs")
    outcome = lua.execute(OUTCOME)
    return {
        name.decode(): (_stored(lua, f), outcome(f).decode())
        for name, f in sorted(functions.items())
    }


@functools.cache
def _process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def stored(dialect, source, tag=8, name="=source"):
    """The function that the source returns, as Torch7 on that Lua saves it."""
    function = _process().submit(_compile, dialect, source, name).result()
    if tag != 8:
        values = {entry[b"id"]: entry[b"value"] for entry in function.upvalues if b"value" in entry}
        return t7.Function(function.bytecode, values, tag)
    return function


@functools.cache
def programs(dialect):
    """The name of each of programs.lua -> its stored form, and its outcome on that Lua."""
    return _process().submit(_programs, dialect).result()
