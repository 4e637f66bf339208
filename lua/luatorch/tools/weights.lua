-- The tensors of a file by name: a model's as PyTorch has them, others under their paths.
local children = require('nn.children')
local class = require('luatorch.class')
local shapes = require('nn.pytorch_shapes')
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
    if children.is_layer(value) then
      for _, part in ipairs(state.parts(value)) do
        local is_ready = part.view:isSize(part.sizes)
        add(walk.join(path, part.key), is_ready and part.view or part.view:reshape(part.sizes))
      end
      return true
    elseif torch.isTensor(value) then
      add(path, value)
    elseif torch.isStorage(value) then
      add(path, shapes.vector(value))
    end
    return class.isTypeOf(value, 'nn.Criterion') -- its tensors are work space
  end)
  return entries
end
