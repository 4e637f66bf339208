-- The tensor classes. Their methods come from the declarations in luatorch/_ops.
local construct = require('torch.construct')
local handles = require('luatorch.handles')
local indexing = require('torch.indexing')
local install_operators = require('torch.operators')
local support = require('luatorch.support')

for _, element in ipairs(handles.ELEMENTS) do
  local metatable, kind = support.define('Tensor', element, construct.constructor)
  -- The versions of torch.add, torch.sum and so on for this type.
  metatable.torch = {}
  metatable.isTensor = torch.isTensor
  indexing.install(metatable, kind)
  install_operators(metatable, kind)

  function metatable.__tostring__(x)
    return require('torch.display').tensor(x)
  end

  function metatable.__len__(x)
    return x:size()
  end
end
