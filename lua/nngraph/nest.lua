-- nngraph.nest(nodes)
-- A node that outputs a nested table with the structure of `nodes`.
local raise = require('luatorch.errors').raise
local utils = require('nngraph.utils')

function nngraph.nest(value, ...)
  if select('#', ...) > 0 then
    raise('Use {input1, input2} to pass multiple inputs.')
  elseif torch.isTypeOf(value, nngraph.Node) then
    return value
  elseif not utils.istable(value) or #value == 0 then
    raise('what is this in the nest input? %s', tostring(value))
  end
  local nodes = {}
  for i, item in ipairs(value) do
    nodes[i] = nngraph.nest(item)
  end
  return (#nodes == 1 and nngraph.JustTable() or nn.Identity())(nodes)
end
