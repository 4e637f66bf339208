-- Arithmetic operators on tensors. Each gives a new tensor.
local class = require('luatorch.class')
local native = require('luatorch.ffi.native')
local raise = require('luatorch.errors').raise

local getmetatable, tonumber = getmetatable, tonumber

local add, add_scalar = native.bind('add'), native.bind('add_scalar', 'add')
local sub, sub_scalar = native.bind('sub', 'csub'), native.bind('sub_scalar', 'csub')
local scalar_sub = native.bind('scalar_sub', 'csub')
local mul_scalar, div_scalar = native.bind('mul_scalar', 'mul'), native.bind('div_scalar', 'div')
local remainder_scalar = native.bind('remainder_scalar', 'remainder')

local function matrix_product(a, b)
  if a:dim() == 1 and b:dim() == 1 then
    return a:dot(b)
  elseif a:dim() == 2 and b:dim() == 1 then
    return torch.mv(a, b)
  elseif a:dim() == 2 and b:dim() == 2 then
    return torch.mm(a, b)
  end
  raise('multiplication between %dD and %dD tensors not yet supported', a:dim(), b:dim())
end

return function(metatable, kind)
  local new, accepts = kind.new, kind.accepts

  local function combined(kernel)
    return function(a, b)
      local out = new()
      kernel(out, a, 1, b)
      return out
    end
  end

  -- The three functions deal with two tensors, a number on the right, and a number on the left.
  local function operator(symbol, with_tensor, number_right, number_left)
    return function(a, b)
      local left, right = accepts[getmetatable(a)], accepts[getmetatable(b)]
      if left and right and with_tensor then
        return with_tensor(a, b)
      end
      local kernel, number =
        left and number_right or right and number_left, tonumber(left and b or a)
      if not (kernel and number) then
        raise('cannot compute %s %s %s', class.type(a), symbol, class.type(b))
      end
      local out = new()
      kernel(out, left and a or b, number)
      return out
    end
  end

  metatable.__add__ = operator('+', combined(add), add_scalar, add_scalar)
  metatable.__sub__ = operator('-', combined(sub), sub_scalar, scalar_sub)
  metatable.__mul__ = operator('*', matrix_product, mul_scalar, mul_scalar)
  metatable.__div__ = operator('/', nil, div_scalar, nil)
  metatable.__mod__ = operator('%', nil, remainder_scalar, nil)

  function metatable.__unm__(a)
    local out = new()
    mul_scalar(out, a, -1)
    return out
  end
end
