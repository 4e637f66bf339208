-- Operations on nested tables of tensors, under the names that other packages require.
local nested = require('nn.nested')

local nesting = {
  addNestedTo = nn.utils.recursiveAdd,
  copyNested = nn.utils.recursiveCopy,
  fillNested = nn.utils.recursiveFill,
}

function nesting.cloneNested(value)
  return nested.copy(nil, value)
end

-- Gives `to`, in place, the structure and the sizes of `from`.
function nesting.resizeNestedAs(to, from)
  nested.zeros(to, from)
end

return nesting
