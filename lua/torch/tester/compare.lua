-- Deep comparison for torch.Tester. Each function returns whether its two values are equal within
-- a tolerance, and a sentence that says so, or says where they differ.
local keeping = require('luatorch.ffi.handles').keeping
local read_double = require('luatorch.ffi.floats').read_double

local compare = {}

local function read_long(data, at)
  return data[at]
end

-- A flat copy, and the function that reads its memory. A double cannot hold every long.
local function elements(tensor)
  local is_long = torch.type(tensor) == 'torch.LongTensor'
  local flat = is_long and torch.LongTensor or torch.DoubleTensor
  return flat(tensor:nElement()):copy(tensor), is_long and read_long or read_double
end

local function largest_difference(a, b)
  local largest = 0
  if a:nElement() > 0 then
    local x, read_x = elements(a)
    local y, read_y = elements(b)
    local p, q = x:data(), y:data()
    for i = 0, x:nElement() - 1 do
      local difference = math.abs(tonumber(read_x(p, i) - read_y(q, i)))
      if difference ~= difference then
        return difference
      end
      largest = math.max(largest, difference)
    end
    return keeping(x and y, largest)
  end
  return largest
end

local function by_elements(kind, a, b, tolerance)
  local difference = largest_difference(a, b)
  local equal = difference <= tolerance
  local sentence = '%s%s(==) violation: max diff=%s, tolerance=%s'
  return equal, sentence:format(kind, equal and 'NE' or 'EQ', difference, tolerance)
end

-- With `any_shape`, only the number of elements must agree.
function compare.tensors(a, b, tolerance, any_shape)
  if not any_shape and a:dim() ~= b:dim() then
    return false, 'The tensors have different dimensions'
  elseif torch.type(a) ~= torch.type(b) then
    return false, 'The tensors have different types'
  elseif a:nElement() ~= b:nElement() or not (any_shape or a:isSameSizeAs(b)) then
    return false, 'The tensors have different sizes'
  end
  return by_elements('Tensor', a, b, tolerance)
end

local function storages(a, b, tolerance)
  if torch.type(a) ~= torch.type(b) then
    return false, 'The storages have different types'
  elseif a:size() ~= b:size() then
    return false, 'The storages have different sizes'
  end
  local tensor = torch.getconstructortable((torch.type(a):gsub('Storage$', 'Tensor')))
  return by_elements('Storage', tensor(a), tensor(b), tolerance)
end

local function brief(value)
  local text = tostring(value):gsub('\n', ' ')
  return #text > 40 and text:sub(1, 37) .. '...' or text
end

local function leaves(a, b, tolerance)
  if type(a) ~= type(b) then
    local sentence = 'EQ failed: values have different types (first: %s, second: %s)'
    return false, sentence:format(type(a), type(b))
  elseif torch.isTensor(a) and torch.isTensor(b) then
    return compare.tensors(a, b, tolerance)
  elseif torch.isStorage(a) and torch.isStorage(b) then
    return storages(a, b, tolerance)
  elseif type(a) == 'number' then
    local equal = a == b or math.abs(a - b) <= tolerance
    return equal, (equal and 'NE failed: %s == %s' or 'EQ failed: %s ~= %s'):format(a, b)
  end
  local sentence = a == b and 'NE failed: %s (%s) == %s (%s)' or 'EQ failed: %s (%s) ~= %s (%s)'
  return a == b, sentence:format(brief(a), type(a), brief(b), type(b))
end

local function missing_entry(from, other, sentence)
  for key, value in pairs(other) do
    if from[key] == nil then
      return sentence:format(brief(key), brief(value))
    end
  end
end

-- Returns nil if the values are equal, or else the sentence and the keys that lead to it.
local function difference(a, b, tolerance, seen)
  if type(a) ~= 'table' or type(b) ~= 'table' then
    local equal, sentence = leaves(a, b, tolerance)
    return not equal and sentence or nil
  end
  seen[a] = seen[a] or {}
  if seen[a][b] then
    return nil
  end
  seen[a][b] = true
  local missing = missing_entry(b, a, 'Entry %s missing in second table (is %s in first)')
    or missing_entry(a, b, 'Entry %s missing in first table (is %s in second)')
  if missing then
    return missing
  end
  for key, value in pairs(a) do
    local sentence, place = difference(value, b[key], tolerance, seen)
    if sentence then
      return sentence, brief(key) .. (place and '.' .. place or '')
    end
  end
end

function compare.values(a, b, tolerance)
  if type(a) ~= 'table' or type(b) ~= 'table' then
    return leaves(a, b, tolerance)
  end
  local sentence, place = difference(a, b, tolerance, {})
  if not sentence then
    return true, 'The tables are equal'
  end
  return false, (place and 'At table location ' .. place .. ': ' or '') .. sentence
end

return compare
