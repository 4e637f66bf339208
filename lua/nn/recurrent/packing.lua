-- Sequences of several lengths as cuDNN takes them: {rows, counts}, as described in sweep.lua.
local raise = require('luatorch.errors').raise

local packing = {}

-- The sum of a list of positive whole numbers that never rise.
function packing.total(list, what)
  local total = 0
  for i = 1, math.max(type(list) == 'table' and #list or 0, 1) do
    local value = type(list) == 'table' and list[i]
    if type(value) ~= 'number' or value < 1 or value % 1 ~= 0 or i > 1 and value > list[i - 1] then
      raise('%s must be a list of positive whole numbers, sorted in decreasing order', what)
    end
    total = total + value
  end
  return total
end

-- For each n from 1, how many of the list's values reach n. Lengths give counts, and counts lengths.
local function conjugate(list)
  local result = {}
  for i, value in ipairs(list) do
    for n = (list[i + 1] or 0) + 1, value do
      result[n] = i
    end
  end
  return result
end

function packing.pack(padded, lengths, batchFirst)
  padded = batchFirst and padded:transpose(1, 2) or padded
  packing.total(lengths, 'the lengths')
  if #lengths ~= padded:size(2) or lengths[1] > padded:size(1) then
    local message = '%d lengths of up to %d do not fit %d sequences of %d steps'
    raise(message, #lengths, lengths[1], padded:size(2), padded:size(1))
  end
  local counts, steps = conjugate(lengths), {}
  for t, count in ipairs(counts) do
    steps[t] = padded[t]:narrow(1, 1, count)
  end
  return { torch.cat(steps, 1), counts }
end

-- Returns the sequences, filled up with zeros, and their lengths.
function packing.pad(packed, batchFirst)
  local rows, counts = packed[1], packed[2]
  packing.total(counts, 'the batch sizes')
  local sizes = rows:size():totable()
  sizes[1] = counts[1]
  local padded, first = rows.new(#counts, unpack(sizes)):zero(), 1
  for t, count in ipairs(counts) do
    padded[t]:narrow(1, 1, count):copy(rows:narrow(1, first, count))
    first = first + count
  end
  return batchFirst and padded:transpose(1, 2) or padded, conjugate(counts)
end

return packing
