-- The Lua 5.2 habits that Torch7's LuaJIT is built with, and lupa's is not.
-- luacheck: ignore 122 142
local metatable, rawget, type, select = debug.getmetatable, rawget, type, select
local raw_pairs, raw_ipairs = pairs, ipairs
local order = require('luatorch.compat52.order')

local function metamethod(value, name)
  local meta = metatable(value)
  return meta and rawget(meta, name)
end

-- This file's own `#` is rewritten too, so the plain operator comes from one that is not.
local raw_length = require('luatorch.compat52.source').raw_length

debug.setmetatable(true, {
  __pow = function(left, value)
    local kind = type(value)
    if left ~= true then
      error('attempt to perform arithmetic on a boolean value', 2)
    elseif kind == 'table' then
      local handler = metamethod(value, '__len')
      if handler then
        return (handler(value, value))
      end
    elseif kind ~= 'string' and not metamethod(value, '__len') then
      error(
        'attempt to get length of ' .. require('luatorch.compat52.operand').describe(value, 2),
        2
      )
    end
    return raw_length(value)
  end,
})

local function iterator_factory(name, plain)
  local event = '__' .. name
  return function(value)
    local handler = metamethod(value, event)
    if handler then
      local step, state, first = handler(value)
      return step, state, first
    elseif type(value) ~= 'table' then
      error(("bad argument #1 to '%s' (table expected, got %s)"):format(name, type(value)), 2)
    end
    return plain(value)
  end
end

_G.next = order.next
_G.pairs = iterator_factory('pairs', order.pairs)
order.raw_pairs = iterator_factory('pairs', raw_pairs)
_G.ipairs = iterator_factory('ipairs', raw_ipairs)

function _G.rawlen(value)
  if type(value) ~= 'table' and type(value) ~= 'string' then
    error("bad argument #1 to 'rawlen' (table or string expected)", 2)
  end
  return raw_length(value)
end

function table.pack(...)
  return { n = select('#', ...), ... }
end

table.unpack = unpack
package.searchers = package.loaders
debug.getuservalue, debug.setuservalue = debug.getfenv, debug.setfenv

-- Lua 5.0's names, which the LuaJIT of older Torch7 releases kept.
string.gfind, math.mod = string.gmatch, math.fmod

local set_metatable = debug.setmetatable
function debug.setmetatable(value, meta)
  set_metatable(value, meta)
  return value
end

-- Lua 5.1 gives no handle on the main thread, so one that never runs stands for it.
local running, main_thread = coroutine.running, coroutine.create(error)
function coroutine.running()
  local thread = running()
  return thread or main_thread, thread == nil
end

require('luatorch.compat52.io')
