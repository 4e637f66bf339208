-- Brings a layer that was just read up to date, by the table in layers.lua.
local class = require('luatorch.class')
local foreign = require('torch.t7.foreign')
local functions = require('torch.t7.functions')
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
  if entry.convert then
    entry.convert(layer)
  end
  for name, default in next, entry.defaults or {} do
    if rawget(layer, name) == nil then
      if type(default) == 'function' then
        default = default(layer)
      end
      rawset(layer, name, default)
    end
  end
end

local function upgrade_module(layer, Module)
  if type(rawget(layer, 'train')) == 'number' then
    rawset(layer, 'train', layer.train ~= 0)
  end
  -- Until 2017, `share` gave both layers a copy of this method.
  local stored = rawget(layer, 'accUpdateGradParameters')
  if functions.is_from_nn(stored, 'Module.lua', 'zeroGradParameters') then
    rawset(layer, 'accUpdateGradParameters', Module.sharedAccUpdateGradParameters)
  end
end

function upgrades.apply(object, stored_name)
  local name = class.typename(object)
  upgrades.rename_types(object)
  if name ~= stored_name then
    apply_entry(object, layers[stored_name])
    for _, field in ipairs(CUDNN_STATE) do
      rawset(object, field, nil)
    end
  end
  local Module = class.metatables['nn.Module']
  if Module and class.isTypeOf(object, Module) then
    upgrade_module(object, Module)
  end
  if layers[name] and not layers[name].twin then
    apply_entry(object, layers[name])
  end
end

return upgrades
