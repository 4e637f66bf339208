-- The tensors of a file by name: a model's under the keys of stateDict, others under their paths.
local class = require('luatorch.class')
local state = require('nn.state')
local walk = require('luatorch.tools.walk')

-- Returns a list of names and tensors in turn.
return function(root)
  local entries = {}
  local function add(name, tensor)
    table.insert(entries, name == '' and 'tensor' or name)
    table.insert(entries, tensor)
  end
  walk.paths(root, function(value, path)
    if walk.is_layer(value) then
      local tensors, keys = state.stateDict(value)
      for _, key in ipairs(keys) do
        add(walk.join(path, key), tensors[key])
      end
      return true
    elseif torch.isTensor(value) then
      add(path, value)
    elseif torch.isStorage(value) then
      add(path, class.metatables[class.type(value):gsub('Storage$', 'Tensor')].new(value))
    end
    return class.isTypeOf(value, 'nn.Criterion') -- its tensors are work space
  end)
  return entries
end
