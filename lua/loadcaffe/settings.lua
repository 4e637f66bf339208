-- Reads and checks the settings of a Caffe layer.
local raise = require('luatorch.errors').raise

local settings = {}

function settings.refuse(step, message, ...)
  raise("loadcaffe: the layer '%s' (%s) %s", step.name, step.type, message:format(...))
end

-- Refuses any other value than the usual one.
function settings.only(step, name, value)
  if step.settings[name] ~= value then
    local given = tostring(step.settings[name])
    settings.refuse(step, 'has %s: %s, and only %s is supported', name, given, tostring(value))
  end
end

-- The width and height of a kernel, stride, padding or dilation, however it is spelled.
function settings.pair(step, stem, default)
  local given = step.settings
  local both = given[stem == 'kernel' and 'kernel_size' or stem] or default
  both = type(both) == 'table' and both or { both }
  if #both > 2 then
    settings.refuse(step, 'has %d spatial dimensions, and only 2 are supported', #both)
  end
  local width, height = given[stem .. '_w'] or both[#both], given[stem .. '_h'] or both[1]
  if not (width and height) or default ~= 0 and width * height == 0 then
    settings.refuse(step, 'lacks its %s', stem)
  end
  return width, height
end

-- An axis as a dimension of one sample, from 1.
function settings.dimension(step, axis, rank)
  local dimension = axis < 0 and axis + rank or axis
  if dimension < 0 or dimension >= rank then
    settings.refuse(step, 'has axis %d, but its input has %d dimensions', axis, rank)
  end
  return dimension
end

-- How many times the `divisor` fits into the count of the weights.
function settings.weights_over(step, divisor)
  local count = step.blobs[1].count
  if not (divisor > 0 and count % divisor == 0) then
    settings.refuse(step, 'has %d weights, which do not fit its settings', count)
  end
  return count / divisor
end

-- Copies the layer's blob of that number into the tensor, which is returned.
function settings.fill(step, number, tensor)
  local blob = step.blobs[number]
  if not blob or blob.count ~= tensor:nElement() then
    local message = 'needs %d numbers in blob %d, but the .caffemodel has %d'
    settings.refuse(step, message, tensor:nElement(), number, blob and blob.count or 0)
  elseif torch.type(tensor):find('Cuda') then
    return tensor:copy(settings.fill(step, number, torch.FloatTensor(blob.count)))
  end
  blob.copy_to(tensor)
  return tensor
end

return settings
