-- The frames of a stack, with variables that can be read and set by name. While the functions are
-- still running, their own variables are used. Afterwards, the values that they had.
local class = require('luatorch.class')
local passes = require('luatorch.debugging.passes')
local sources = require('luatorch.debugging.sources')

local getinfo, getlocal, setlocal = debug.getinfo, debug.getlocal, debug.setlocal

local MOST_LEVELS = 300

local frames = {}

local function running_coroutine()
  local thread, is_main = coroutine.running()
  return not is_main and thread or nil
end

-- Calls a function of the debug library on a coroutine, or else on the running thread. It leaves no
-- frame of its own.
local function on(thread, action, ...)
  if thread then
    return action(thread, ...)
  end
  return action(...)
end

-- The level of a thread's outermost frame, as the caller counts.
local function bottom_level(thread)
  local low, high = 0, 2
  while on(thread, getinfo, high, '') do
    low, high = high, 2 * high
  end
  while high - low > 1 do
    local middle = math.floor((low + high) / 2)
    if on(thread, getinfo, middle, '') then
      low = middle
    else
      high = middle
    end
  end
  return thread == running_coroutine() and low - 1 or low
end

-- A coroutine has no way to name the main thread.
local function is_reachable(frame)
  return frame.is_running and (frame.thread or not running_coroutine())
end

local function get_local(frame, slot)
  if is_reachable(frame) then
    local level = bottom_level(frame.thread) - frame.height
    frame.values[slot] = select(2, on(frame.thread, getlocal, level, slot))
  end
  return frame.values[slot]
end

local function set_local(frame, slot, value)
  if is_reachable(frame) then
    on(frame.thread, setlocal, bottom_level(frame.thread) - frame.height, slot, value)
  end
  frame.values[slot] = value
end

-- A frame that no function has: `variables` is a list of names and values in turn.
function frames.made_up(title, variables, count)
  local frame =
    { title = title, names = {}, slots = {}, values = {}, varargs = { n = 0 }, is_layer = true }
  for slot = 1, count do
    frame.names[slot], frame.values[slot] = variables[2 * slot - 1], variables[2 * slot]
    frame.slots[frame.names[slot]] = slot
  end
  return frame
end

local function read_frame(level, info)
  level = level + 1
  local frame = { func = info.func, names = {}, slots = {}, values = {}, varargs = { n = 0 } }
  for slot = 1, math.huge do
    local name, value = getlocal(level, slot)
    if not name then
      break
    elseif name:find('^[^(]') then
      frame.names[#frame.names + 1] = not frame.slots[name] and name or nil
      frame.slots[name], frame.values[slot] = slot, value
    end
  end
  while info.isvararg and getlocal(level, -frame.varargs.n - 1) do
    frame.varargs.n = frame.varargs.n + 1
    frame.varargs[frame.varargs.n] = select(2, getlocal(level, -frame.varargs.n))
  end
  return frame
end

local function layer_of(frame)
  local owner = frame.values[frame.slots.self]
  local is_layer = class.isTypeOf(owner, 'nn.Module') or class.isTypeOf(owner, 'nn.Criterion')
  return is_layer and owner or nil
end

local function title_of(frame, info, caller)
  if info.what == 'main' then
    return 'the main chunk'
  elseif info.name and caller and sources.is_users(caller) then
    return ("function '%s'"):format(info.name)
  end
  return frame.layer and passes.title(frame.layer)
    or ('the function of line %d'):format(info.linedefined)
end

-- The user's frames, innermost first, after that of our own layer if one is computing. The second list
-- has every layer that is computing, containers too.
function frames.capture()
  local stack, layers, thread = {}, {}, running_coroutine()
  local bottom = bottom_level(thread)
  for level = 2, math.min(bottom, MOST_LEVELS) do
    local info = getinfo(level, 'Slnfu')
    local frame = info.what ~= 'C' and read_frame(level, info)
    if frame then
      frame.height, frame.thread, frame.layer = bottom - level, thread, layer_of(frame)
      layers[#layers + 1] = frame.layer
      if sources.is_users(info) then
        frame.file, frame.line = sources.name_of(info), info.currentline
        frame.title = title_of(frame, info, getinfo(level + 1, 'Sl'))
        stack[#stack + 1] = frame
      elseif #stack == 0 and frame.layer and frame.slots.input then
        frame.title, frame.is_layer = passes.title(frame.layer), true
        stack[1] = frame
      end
    end
  end
  return stack, layers
end

-- Says whether the stack's functions are still running.
function frames.set_running(stack, is_running)
  for _, frame in ipairs(stack) do
    for _, slot in next, frame.slots do
      get_local(frame, slot)
    end
    frame.is_running = is_running and frame.height ~= nil
  end
end

-- The names of the frame's upvalues, and the index of each. Those of our own layers are left out.
function frames.upvalues(frame)
  local names, indices = {}, {}
  for index = 1, frame.is_layer and 0 or getinfo(frame.func, 'u').nups do
    local name = debug.getupvalue(frame.func, index)
    names[#names + 1], indices[name] = not frame.slots[name] and name or nil, index
  end
  return names, indices
end

-- An environment in which names mean what they do in the frame.
function frames.environment(frame)
  local _, upvalues = frames.upvalues(frame)
  local globals = frame.is_layer and _G or getfenv(frame.func)
  return setmetatable({}, {
    __index = function(_, name)
      if frame.slots[name] then
        return get_local(frame, frame.slots[name])
      elseif upvalues[name] then
        return (select(2, debug.getupvalue(frame.func, upvalues[name])))
      end
      return globals[name]
    end,
    __newindex = function(_, name, value)
      if frame.slots[name] then
        set_local(frame, frame.slots[name], value)
      elseif upvalues[name] then
        debug.setupvalue(frame.func, upvalues[name], value)
      else
        globals[name] = value
      end
    end,
  })
end

return frames
