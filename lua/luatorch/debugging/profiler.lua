-- Times layers and samples lines, for luatorch/_debugging/profiler.py.
local children = require('nn.children')
local ffi = require('ffi')
local interrupt = require('luatorch.bridge.interrupt')
local native = require('luatorch.ffi.native')
local passes = require('luatorch.debugging.passes')
local sources = require('luatorch.debugging.sources')

ffi.cdef('int lt_profiler_clock(int clock, int64_t *time) asm("clock_gettime");')

local MONOTONIC, SAMPLING_NANOSECONDS = 1, 1e6

local profiler = {}

local timespec = ffi.new('int64_t[2]')

local function now()
  ffi.C.lt_profiler_clock(MONOTONIC, timespec)
  return tonumber(timespec[0]) + tonumber(timespec[1]) * 1e-9
end

-- Layers

-- A row of the report. Layers that have the same place in copies of one network share it.
local function new_row()
  return { inner = {}, by_key = {}, copies = 0, calls = 0, forward = 0, backward = 0, elements = -1 }
end

local networks = new_row()

local function row_under(outer, key, layer, position)
  local row = outer.by_key[key]
  if not row then
    row = new_row()
    row.title, row.position = passes.title(layer), position
    outer.by_key[key], outer.inner[#outer.inner + 1] = row, row
  end
  row.copies = row.copies + 1
  return row
end

-- A network is known by its layers, not by its address: recurrent ones are cloned for each step.
local function network_row(layer)
  local titles = {}
  children.walk(layer, function(part, keys)
    titles[#titles + 1] = #keys .. passes.title(part)
    return #keys == children.MOST_LEVELS
  end)
  local row, frame = row_under(networks, table.concat(titles, '\n'), layer), sources.innermost()
  row.caller = row.caller or frame and sources.name_of(frame) .. ':' .. frame.currentline
  return row
end

local function position_in(container, layer)
  local layers, keys = children.of(container)
  for i = 1, #layers do
    if rawequal(layers[i], layer) then
      return keys[i]
    end
  end
end

-- The layer whose method is running. An error leaves a stale one, which is then no parent of the next.
local running, running_row = nil, networks
-- layer -> the row that was running -> its own row.
local rows = setmetatable({}, { __mode = 'k' })

local function row_of(layer)
  if rawequal(layer, running) then
    return running_row
  end
  local known = rows[layer] or {}
  if not known[running_row] then
    local position = running and position_in(running, layer)
    if position then
      known[running_row] = row_under(running_row, position .. passes.title(layer), layer, position)
    else
      known[networks] = known[networks] or network_row(layer)
      known[running_row] = known[networks]
    end
    rows[layer] = known
  end
  return known[running_row]
end

local function size_text(value, depth)
  if torch.isTensor(value) then
    return value:dim() == 0 and 'empty' or table.concat(value:size():totable(), 'x')
  elseif type(value) ~= 'table' or depth > 2 then
    return type(value)
  end
  local parts = { #value > 0 and size_text(value[1], depth + 1) or nil }
  if #value > 1 then
    parts[2] = #value == 2 and size_text(value[2], depth + 1) or ('%d more'):format(#value - 1)
  end
  return '{' .. table.concat(parts, ', ') .. '}'
end

local function note_size(row, output)
  local first = type(output) == 'table' and rawget(output, 1) or output
  local elements = torch.isTensor(first) and first:nElement() or 0
  if elements > row.elements then
    row.elements, row.size = elements, size_text(output, 1)
  end
end

-- Figures are set from their values at the call's start. A method that calls another of the same
-- layer therefore counts once, and an error leaves nothing to tidy up.
local function timed(method, kind)
  local direction = kind == 'output' and 'forward' or 'backward'

  local function leave(row, outer, outer_row, calls, origin, ...)
    row[direction], running, running_row = now() - origin, outer, outer_row
    if direction == 'forward' then
      row.calls = calls + 1
      note_size(row, (...))
    end
    return ...
  end

  return function(self, ...)
    if type(self) ~= 'table' then
      return method(self, ...)
    end
    local row, outer, outer_row = row_of(self), running, running_row
    running, running_row = self, row
    return leave(row, outer, outer_row, row.calls, now() - row[direction], method(self, ...))
  end
end

local function listed(outer)
  local list = {}
  for i, row in ipairs(outer.inner) do
    list[i] = { inner = listed(row) }
    for field in ('title position caller size copies calls forward backward'):gmatch('%a+') do
      list[i][field] = row[field]
    end
  end
  return list
end

-- Lines

local seconds_by_file, last_sample, timer = {}, 0, nil

-- The time since the last sample goes to one line, so that a long call counts in full.
local function sample(thread)
  local frame, time = timer and sources.innermost(thread), now()
  if frame then
    local name = sources.name_of(frame)
    local seconds = seconds_by_file[name] or {}
    seconds[frame.currentline] = (seconds[frame.currentline] or 0) + time - last_sample
    seconds_by_file[name] = seconds
  end
  last_sample = time
end

local function pass(...)
  return ...
end

-- A sample is taken after a C function has returned, when its caller may be on the next line.
local function hold_line_during(library, name)
  local slow = library[name]
  library[name] = function(...)
    return pass(slow(...))
  end
end

function profiler.start()
  passes.watch(timed)
  hold_line_during(_G, 'collectgarbage')
  hold_line_during(os, 'execute')
  hold_line_during(io, 'read')
  interrupt.guard_loops(sample)
  last_sample, timer = now(), native.bind('sampling_start')(SAMPLING_NANOSECONDS)
end

-- Returns the networks' rows, and {file, line, seconds} for each line.
function profiler.stop()
  native.bind('sampling_stop')(timer)
  timer = nil
  local lines = {}
  for name, by_line in next, seconds_by_file do
    for line, seconds in next, by_line do
      lines[#lines + 1] = { name, line, seconds }
    end
  end
  return listed(networks), lines
end

return profiler
