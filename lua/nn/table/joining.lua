-- Tensors laid end to end along one dimension, for JoinTable, Concat and Parallel.
local expected = require('nn.failure').expected
local support = require('nn.support')

local joining = {}

-- Copies the list `parts` into module.output, and returns that.
function joining.join(module, parts, dim)
  local first, total = parts[1], 0
  for i = 1, #parts do
    local part = parts[i]
    local fits = torch.isTensor(part) and part:dim() >= dim
    -- As in Torch7, only the slices' element counts have to agree.
    if not fits or part:nElement() / part:size(dim) ~= first:nElement() / first:size(dim) then
      expected(module, parts, 'tensors whose sizes differ only along dimension %d', dim)
    end
    total = total + part:size(dim)
  end
  local output, offset = module.output:resize(support.resized(first, dim, total)), 1
  for i = 1, #parts do
    local length = parts[i]:size(dim)
    output:narrow(dim, offset, length):copy(parts[i])
    offset = offset + length
  end
  return output
end

return joining
