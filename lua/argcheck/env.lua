-- How argcheck tells types. Replace a function here to change the checkers that you make afterwards.
require('torch')

local env = {}

-- Whether a value has a Lua type, or a Torch class that the name or pattern fits.
function env.istype(value, name)
  if torch.typename(value) then
    return torch.isTypeOf(value, name)
  end
  return type(value) == name
end

-- The name of a value's type, for messages.
function env.type(value)
  return torch.type(value)
end

return env
