-- What becomes of a stored class that is not defined here, but has a counterpart.
local class = require('luatorch.class')
local layers = require('torch.t7.layers')
local raise = require('luatorch.errors').raise

local foreign = {}

-- Packages of ours that define classes, by the prefix of their names. No other is ever required.
local PACKAGES =
  { nn = 'nn', cudnn = 'nn.recurrent.cudnn', graph = 'graph', nngraph = 'nngraph', optim = 'optim' }

-- The CPU twin of a GPU tensor or storage class, by name; nil for any other name.
function foreign.cpu_type(name)
  local element, kind = name:match('^torch%.Cuda(%a-)(Tensor)$')
  if not element then
    element, kind = name:match('^torch%.Cuda(%a-)(Storage)$')
  end
  local twin = element and 'torch.' .. (element == '' and 'Float' or element) .. kind
  return class.metatables[twin] and twin
end

-- The name of the class that takes the place of `name`, having loaded its package, or nil.
local function find_class(name)
  local package = name == 'nn.gModule' and 'nngraph' or PACKAGES[name:match('^[^.]*')]
  if package then
    require(package)
  end
  local found = class.metatables[name] and name
    or foreign.cpu_type(name)
    or layers[name] and layers[name].twin
  return class.metatables[found] and found or nil
end

-- The name of the class to read a stored `name` as, or nil. Under --cuda=cpu a file's cudnn layer
-- still becomes its twin, as it has the fields of the real cudnn.
function foreign.class_for(name, from_file, version)
  local defined = class.metatables[name]
  if name == 'nn.DataParallelTable' and version < 4 then
    return nil -- cunn wrote it, with fields that only its reader below knows
  elseif not defined then
    return find_class(name)
  end
  return from_file and layers[name] and rawget(defined, '__cpuName') or name
end

-- Whether a layer says that its tensors have a Cuda type, which this state has.
function foreign.has_cuda_type(object)
  local name = rawget(object, '_type')
  return class.metatables[name] and foreign.cpu_type(name)
end

local function read_count(file, name)
  local count = file:readLong()
  return count >= 0 and count or raise('a %s cannot have %.0f entries', name, count)
end

-- name -> function(table, file), which reads the object and returns what replaces it.
-- References to the object from inside itself lead to the table.
foreign.readers = {}

foreign.readers['tds.Vec'] = function(list, file)
  for i = 1, read_count(file, 'tds.Vec') do
    list[i] = file:readObject()
  end
  return list
end

foreign.readers['tds.Hash'] = function(entries, file)
  for _ = 1, read_count(file, 'tds.Hash') do
    local key = file:readObject()
    if key == nil then
      raise('a tds.Hash cannot have the key nil')
    end
    entries[key] = file:readObject()
  end
  return entries
end

-- It holds a copy of one model for each GPU. Later versions store the list of GPUs first.
foreign.readers['nn.DataParallelTable'] = function(_, file)
  local fields = file:readObject()
  if type(fields) == 'table' and rawget(fields, 'modules') == nil then
    fields = file:readObject()
  end
  local models = type(fields) == 'table' and rawget(fields, 'modules')
  local model = type(models) == 'table' and rawget(models, 1)
  return type(model) == 'table' and model or raise('an nn.DataParallelTable holds no model')
end

local function discard(nothing, file)
  file:readObject()
  return nothing
end

foreign.readers['nn.DataParallelTable.Basic'] = discard
foreign.readers['nn.DataParallelTable.Threads'] = discard

return foreign
