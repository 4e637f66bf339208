-- The tensor classes. Their methods come from the declarations in luatorch/_ops.
local construct = require('torch.construct')
local handles = require('luatorch.ffi.handles')
local indexing = require('torch.indexing')
local install_operators = require('torch.operators')
local support = require('luatorch.ffi.support')

-- torch.Tensor(size1 [, size2, ...])
-- torch.Tensor(sizes: LongStorage [, strides: LongStorage])
-- torch.Tensor(table)
-- torch.Tensor(tensor)
-- torch.Tensor(storage [, offset [, sizes [, strides]]])
-- A tensor with uninitialised elements, with the numbers of a nested table, or over the memory of
-- another tensor or a storage. torch.Tensor has the default type. The types are ByteTensor,
-- CharTensor, ShortTensor, IntTensor, LongTensor, HalfTensor, FloatTensor and DoubleTensor.
local function define(element, device)
  local metatable, kind = support.define('Tensor', element, construct.constructor, device)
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

  return metatable
end

for _, element in ipairs(handles.ELEMENTS) do
  define(element)
end

return { define = define }
