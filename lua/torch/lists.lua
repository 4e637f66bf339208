-- The methods that turn a tensor into a Lua list (luatorch/_ops/create.py declares them).
local keeping = require('luatorch.ffi.handles').keeping
local read = require('luatorch.ffi.floats').read_double
local raise = require('luatorch.errors').raise
local new_table = require('table.new')

local lists = {}

function lists.split(list, x, size, d)
  if not (size >= 1) then -- luacheck: ignore 581 (NaN must fail too)
    raise('split: the size of a part must be at least 1, got %s', size)
  end
  size = math.floor(size)
  local length = x:size(d)
  list = list or {}
  for key in pairs(list) do
    list[key] = nil
  end
  for first = 1, length, size do
    list[#list + 1] = x:narrow(d, first, math.min(size, length - first + 1))
  end
  return list
end

function lists.chunk(list, x, count, d)
  if not (count > 0) then -- luacheck: ignore 581 (NaN must fail too)
    raise('chunk: the number of parts must be positive, got %s', count)
  end
  return lists.split(list, x, math.ceil(x:size(d) / count), d)
end

-- Returns the list for dimension `d` that starts at `at`, and the position after it.
local function nest(data, at, sizes, d)
  local length = sizes[d]
  local list = new_table(length, 0)
  if sizes[d + 1] then
    for i = 1, length do
      list[i], at = nest(data, at, sizes, d + 1)
    end
    return list, at
  end
  for i = 1, length do
    list[i] = read(data, at + i - 1)
  end
  return list, at + length
end

function lists.totable(x)
  if x:dim() == 0 then
    return {}
  end
  local values = x:double():contiguous()
  return keeping(values, (nest(values:data(), 0, x:size():totable(), 1)))
end

return lists
