-- The methods that return a tensor itself if it is already as wanted, and otherwise a copy.
local class = require('luatorch.class')
local native = require('luatorch.ffi.native')
local support = require('luatorch.ffi.support')
local raise = require('luatorch.errors').raise

local assign, is_contiguous = native.bind('assign', 'type'), native.bind('is_contiguous')

local convert = {}

function convert.contiguous(x)
  return is_contiguous(x) and x or x:clone()
end

function convert.type(x, name)
  if name == nil then
    return class.typename(x)
  end
  local target = class.metatables[name]
  if rawequal(target, debug.getmetatable(x)) then
    return x
  elseif not support.AnyTensor[target] then
    raise('type: %s is not a tensor type', name)
  end
  local result = target.new()
  assign(result, x)
  return result
end

function convert.type_as(x, like)
  return convert.type(x, class.type(like))
end

function convert.real(x)
  return convert.type(x, torch.getdefaulttensortype())
end

return convert
