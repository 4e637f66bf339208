-- Constructor arguments that several activations take.
local raise = require('luatorch.errors').raise

local flags = {}

function flags.inplace(value)
  if value and value ~= true then
    raise('in-place flag must be boolean, got %s', type(value))
  end
  return value or false
end

function flags.number(owner, name, value, default)
  value = value or default
  return tonumber(value)
    or raise('%s expects a number as its %s, got %s', torch.type(owner), name, type(value))
end

return flags
