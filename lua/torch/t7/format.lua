-- What the reader and the writer of the .t7 format share. docs/files.md describes the format.
local raise = require('luatorch.errors').raise

local format = {
  -- The tag that starts each value.
  NIL = 0,
  NUMBER = 1,
  STRING = 2,
  TABLE = 3,
  OBJECT = 4,
  BOOLEAN = 5,
  UNINDEXED_FUNCTION = 6,
  UNSHARED_FUNCTION = 7,
  FUNCTION = 8,

  DEEPEST = 200000,

  -- Starts a string after the object, in a file from luatorch/_files/checkpoint/t7_files.py.
  PYTHON_NOTE = 'luatorch note for Python\n',
}

-- One Lua stack holds a few thousand levels at best, so the recursion moves on to a new one.
local LEVELS_PER_STACK = 200

local function resumed(thread, ok, ...)
  if not ok then
    error((...), 0)
  elseif coroutine.status(thread) == 'dead' then
    return ...
  end
  return resumed(thread, coroutine.resume(thread, coroutine.yield(...)))
end

-- Returns `step(walk, ...)`, run one level deeper than `walk.depth`.
function format.descend(walk, step, a, b, c)
  local depth, result = walk.depth + 1
  walk.depth = depth
  if depth % LEVELS_PER_STACK ~= 0 then
    result = step(walk, a, b, c)
  elseif depth < format.DEEPEST then
    local thread = coroutine.create(step)
    result = resumed(thread, coroutine.resume(thread, walk, a, b, c))
  else
    raise('objects are nested too deeply: the limit is %d levels', format.DEEPEST)
  end
  walk.depth = depth - 1
  return result
end

-- Runs `step(walk, ...)` for a call of readObject or writeObject, which a class's own `read` or
-- `write` may have made. A quiet file still stops at its first failure, but does not raise it.
function format.enter(walk, file, step, a, b, c)
  local stream, depth, outer = walk.stream, walk.depth, walk.file
  local quiet, failed = stream.quiet, stream.failed
  walk.file, stream.quiet, stream.failed = file, false, false
  local ok, result = pcall(step, walk, a, b, c)
  local silent = quiet and stream.failed
  walk.depth, walk.file, stream.quiet, stream.failed = depth, outer, quiet, failed or stream.failed
  if ok then
    return result
  elseif not silent then
    error(result, 0)
  end
end

return format
