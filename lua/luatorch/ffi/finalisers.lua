-- A finaliser can start between any two instructions, such as those that pack a tensor's sizes and
-- those that call its kernel. So the buffers that such steps share are saved before a script's
-- finaliser runs, and put back afterwards.
local ffi = require('ffi')

local finalisers = {}

local buffers = {}

-- Functions to call before each of a script's finalisers.
finalisers.preparations = {}

-- Returns `buffer`: FFI memory, or a table, that calls fill and read again a moment later.
function finalisers.preserved(buffer)
  buffers[#buffers + 1] = buffer
  return buffer
end

local function copy_fields(to, from)
  for key in next, to do
    to[key] = nil
  end
  for key, value in next, from do
    to[key] = value
  end
  return to
end

local function run_guarded(finaliser, object)
  local saved = {}
  for i, buffer in ipairs(buffers) do
    saved[i] = type(buffer) == 'table' and copy_fields({}, buffer)
      or ffi.string(buffer, ffi.sizeof(buffer))
  end
  for _, prepare in ipairs(finalisers.preparations) do
    prepare()
  end
  local ok, problem = pcall(finaliser, object)
  for i, contents in ipairs(saved) do
    if type(contents) == 'table' then
      copy_fields(buffers[i], contents)
    else
      ffi.copy(buffers[i], contents, #contents)
    end
  end
  if not ok then
    error(problem, 0)
  end
end

-- A guard holds its finaliser, so an entry lasts as long as some object uses the guard.
local guard_of = setmetatable({}, { __mode = 'kv' })

-- C functions use none of the buffers, and stay as they are.
function finalisers.guarded(finaliser)
  if type(finaliser) ~= 'function' then
    return finaliser
  end
  local guard = guard_of[finaliser]
  if not guard then
    guard = debug.getinfo(finaliser, 'S').what == 'C' and finaliser
      or function(object)
        return run_guarded(finaliser, object)
      end
    guard_of[finaliser], guard_of[guard] = guard, guard
  end
  return guard
end

local GUARDS_ITS_FINALISER = {
  __newindex = function(metatable, key, value)
    rawset(metatable, key, key == '__gc' and finalisers.guarded(value) or value)
  end,
}

local function guard_metatable(metatable)
  if type(metatable) == 'table' and rawget(metatable, '__gc') then
    rawset(metatable, '__gc', finalisers.guarded(rawget(metatable, '__gc')))
  end
  return metatable
end

-- Nothing reports a second assignment to `__gc`. So each proxy has a younger companion, which dies
-- with it and is finalised first. The companion's environment is the proxy's metatable.
local COMPANION = {
  __gc = function(companion)
    guard_metatable(debug.getfenv(companion))
  end,
}

-- Covers each way in which a script can set a finaliser.
function finalisers.install()
  local new_proxy, set_metatable, gc, metatype = newproxy, debug.setmetatable, ffi.gc, ffi.metatype
  function _G.newproxy(like)
    local proxy = new_proxy(like)
    if like == true then
      setmetatable(getmetatable(proxy), GUARDS_ITS_FINALISER)
    end
    if like then
      local companion = debug.setfenv(new_proxy(), debug.getmetatable(proxy))
      set_metatable(companion, COMPANION)
      debug.setfenv(proxy, { companion })
    end
    return proxy
  end
  function debug.setmetatable(value, metatable) -- luacheck: ignore 122
    return set_metatable(
      value,
      type(value) == 'userdata' and guard_metatable(metatable) or metatable
    )
  end
  function ffi.gc(object, finaliser)
    return gc(object, finalisers.guarded(finaliser))
  end
  function ffi.metatype(kind, metatable)
    return metatype(kind, guard_metatable(metatable))
  end
end

return finalisers
