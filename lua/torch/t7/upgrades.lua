-- Brings a layer that was just read up to date, by the table in layers.lua.
local class = require('luatorch.class')
local foreign = require('torch.t7.foreign')
local layers = require('torch.t7.layers')

local rawget, rawset, type = rawget, rawset, type

local upgrades = {}

local TYPE_FIELDS = { '_type', 'intype', 'outtype' }

-- What cudnn keeps between calls.
local CUDNN_STATE = {
  'convDescData',
  'iSize',
  'input_offset',
  'input_slice',
  'output_offset',
  'output_slice',
  'weight_offset',
}

function upgrades.rename_types(object)
  for _, name in ipairs(TYPE_FIELDS) do
    local stored = rawget(object, name)
    if type(stored) == 'string' and not class.metatables[stored] then
      rawset(object, name, foreign.cpu_type(stored) or stored)
    end
  end
end

local function apply_entry(layer, entry)
  if entry.convert and entry.convert(layer) == false then
    return false
  end
  for name, default in next, entry.defaults or {} do
    if rawget(layer, name) == nil then
      if type(default) == 'function' then
        default = default(layer)
      end
      rawset(layer, name, default)
    end
  end
  return true
end

-- Returns false if the object's class cannot stand for the one that was stored.
function upgrades.apply(object, stored_name)
  local name = class.typename(object)
  upgrades.rename_types(object)
  if name ~= stored_name then
    if not apply_entry(object, layers[stored_name]) then
      return false
    end
    for _, field in ipairs(CUDNN_STATE) do
      rawset(object, field, nil)
    end
  end
  local train, Module = rawget(object, 'train'), class.metatables['nn.Module']
  if type(train) == 'number' and Module and class.isTypeOf(object, Module) then
    rawset(object, 'train', train ~= 0)
  end
  return not layers[name] or layers[name].twin ~= nil or apply_entry(object, layers[name])
end

return upgrades
