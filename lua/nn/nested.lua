-- Gradients for inputs that may be tensors or nested tables of them. Each function reuses the
-- tensors of `to` where it can, and returns the result. Anything else in an input has no gradient.
local pairs = require('luatorch.compat52.order').raw_pairs

local nested = {}

local isTensor = torch.isTensor

local function tensor_for(to, like, name)
  name = name or torch.type(like)
  return (torch.type(to) == name and to or torch.getmetatable(name).new()):resizeAs(like)
end

-- A table for `to` that has no keys which `like` lacks.
function nested.table_for(to, like)
  if type(to) ~= 'table' then
    return {}
  end
  for key in pairs(to) do
    if like[key] == nil then
      to[key] = nil
    end
  end
  return to
end

function nested.zeros(to, like)
  if isTensor(like) then
    return tensor_for(to, like):zero()
  elseif type(like) == 'table' then
    to = nested.table_for(to, like)
    for key, item in pairs(like) do
      to[key] = nested.zeros(to[key], item)
    end
    return to
  end
end

-- A copy of `from`, converted to the tensor type `name` if that is given.
function nested.copy(to, from, name)
  if isTensor(from) then
    return tensor_for(to, from, name):copy(from)
  elseif type(from) == 'table' then
    to = nested.table_for(to, from)
    for key, item in pairs(from) do
      to[key] = nested.copy(to[key], item, name)
    end
    return to
  end
end

local function is_absent(gradient)
  return not gradient or isTensor(gradient) and gradient:dim() == 0
end

-- a + b, where `a` may be `to`. A missing or empty term, from a layer that has none, counts as 0.
function nested.add(to, a, b)
  if is_absent(a) then
    return nested.copy(to, b or a)
  elseif is_absent(b) then
    return rawequal(to, a) and to or nested.copy(to, a)
  elseif isTensor(a) then
    return (rawequal(to, a) and to or tensor_for(to, a)):add(a, b)
  elseif type(a) == 'table' then
    to = nested.table_for(to, a)
    for key, item in pairs(a) do
      to[key] = nested.add(to[key], item, b[key])
    end
    for key, item in pairs(b) do
      to[key] = to[key] or nested.copy(nil, item)
    end
    return to
  end
end

return nested
