-- Raises errors at the caller's line, however many of our own frames lie between.
local errors = {}

local folder = '@' .. require('luatorch.setup').folder

local INTERNAL = {}
for name in
  ([[luatorch torch nn nngraph graph image gnuplot threads
    audio display itorch hdf5 loadcaffe matio npy4th stn]]):gmatch('%S+')
do
  INTERNAL[name] = true
end

-- Whether a chunk name is that of a generated wrapper, or of a file of one of our libraries.
function errors.is_internal(source)
  if source:sub(1, #folder) == folder then
    return INTERNAL[source:match('^/(%w+)/', #folder + 1)] == true
  end
  return source:find('^=%[torch') ~= nil
end

-- The nearest frame that is not ours, if any, and its level as the caller of this counts.
local function outside_frame()
  for level = 2, math.huge do
    local frame = debug.getinfo(level + 1, 'Sl')
    if not (frame and errors.is_internal(frame.source)) then
      return frame, level
    end
  end
end

-- "file:line: " for the nearest caller that is not ours, or nothing if that is a C function.
function errors.position()
  local frame = outside_frame()
  return frame and frame.currentline > 0 and ('%s:%d: '):format(frame.short_src, frame.currentline)
    or ''
end

-- With further arguments, the message is a format.
function errors.raise(message, ...)
  if select('#', ...) > 0 then
    message = message:format(...)
  end
  error(message, (select(2, outside_frame())))
end

-- A message handler calls this while the failing frames still exist. The debugger replaces it.
function errors.witness() end

-- The text of any error value.
function errors.describe(value)
  local meta = getmetatable(value)
  if
    type(value) == 'string'
    or type(value) == 'number'
    or type(meta) == 'table' and meta.__tostring
  then
    local ok, text = pcall(tostring, value)
    if ok and type(text) == 'string' then
      return text
    end
  end
  return ('(error object is a %s value)'):format(type(value))
end

-- The stack from `level`, without the frames that only show how luatorch works; '' if that is all.
function errors.traceback(level)
  local frames, lines = {}, { 'stack traceback:' }
  for depth = level + 1, level + 200 do
    local frame = debug.getinfo(depth, 'Slnf')
    if
      not frame
      or frame.func == xpcall and errors.is_internal(debug.getinfo(depth + 1, 'S').source)
    then
      break
    end
    frames[#frames + 1] = frame
  end
  for i, frame in ipairs(frames) do
    local called_from_inside = not frames[i + 1] or errors.is_internal(frames[i + 1].source)
    local hidden = frame.what == 'C' or errors.is_internal(frame.source)
    local is_hook = frame.source == folder .. '/luatorch/bridge/interrupt.lua'
    if not (hidden and called_from_inside or is_hook) then
      local place = hidden and '[C]' or frame.short_src .. ':' .. frame.currentline
      local what = frame.what == 'main' and 'main chunk'
        or frame.name and not called_from_inside and ("function '%s'"):format(frame.name)
        or hidden and '?'
        or ('function <%s:%d>'):format(frame.short_src, frame.linedefined)
      lines[#lines + 1] = ('\t%s: in %s'):format(place, what)
    end
  end
  if #lines == 1 then
    return ''
  elseif #lines > 32 then
    return table.concat(lines, '\n', 1, 22) .. '\n\t...\n' .. table.concat(lines, '\n', #lines - 9)
  end
  return table.concat(lines, '\n')
end

return errors
