-- What MM and MV share: a product of two matrices, or of two batches of them.
local products = {}

function products.transposed(x, wanted)
  return wanted and x:transpose(x:dim() - 1, x:dim()) or x
end

-- Writes a * b into `result`, which has its sizes already.
function products.multiply(result, a, b)
  if a:dim() == 2 then
    result:mm(a, b)
  else
    result:bmm(a, b)
  end
end

-- Whether a * b exists, both being matrices or both batches.
function products.agree(a, b)
  local dims = a:dim()
  return a:size(dims) == b:size(dims - 1) and (dims == 2 or a:size(1) == b:size(1))
end

return products
