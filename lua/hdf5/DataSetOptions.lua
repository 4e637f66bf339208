-- hdf5.DataSetOptions()
-- How `file:write` stores a tensor. Each method returns the options.
local raise = require('luatorch.errors').raise

local Options = torch.class('hdf5.DataSetOptions')

local function whole_number(what, value, least)
  if type(value) ~= 'number' or value % 1 ~= 0 or value < least then
    raise('hdf5: %s is a whole number from %d, got %s', what, least, tostring(value))
  end
  return value
end

-- Stores it in blocks of these sizes, one for each dimension. It can then be appended to.
function Options:setChunked(...)
  local sizes = {}
  for i = 1, select('#', ...) do
    sizes[i] = whole_number('the size of a chunk', select(i, ...), 1)
  end
  self._chunking = sizes
  return self
end

-- Compresses it, at a level from 0 to 9 (6).
function Options:setDeflate(level)
  self._deflate = whole_number('the level of compression', level or 6, 0)
  return self
end

-- The options hold nothing that has to be freed.
function Options:close()
  return self
end

function Options:__tostring__()
  local chunking = self._chunking and table.concat(self._chunking, 'x') or 'none'
  return ('[DataSetOptions: chunking=%s]'):format(chunking)
end
