-- The arguments of the packages that hand data files to Python.
local raise = require('luatorch.errors').raise

local datafiles = {}

function datafiles.name(caller, value)
  return type(value) == 'string' and value
    or raise('%s: expected a file name, got %s', caller, torch.type(value))
end

-- The tensor, or a copy of it that is not on a GPU.
function datafiles.tensor(caller, value)
  if not torch.isTensor(value) then
    raise('%s: expected a tensor, got %s', caller, torch.type(value))
  end
  local element = torch.type(value):match('^torch%.Cuda(%a*)Tensor$')
  if not element then
    return value
  end
  return value:type(
    ('torch.%sTensor'):format((element == '' or element == 'Half') and 'Float' or element)
  )
end

return datafiles
