-- The edges and the names of an nngraph module, by the positions of its layers.
local class = require('luatorch.class')

local wiring = {}

-- For each position, the node's `name` and its `inputs`; and the module's `returns`. A source is
-- 'input' or a position, with [i] after it for an item of a table. Nil for any other layer.
function wiring.of(layer)
  if not class.isTypeOf(layer, 'nn.gModule') then
    return nil
  end
  local edges, labels = {}, {}
  local function sources(data)
    local names = {}
    for i, source in ipairs(data.mapindex) do
      names[i] = labels[source]
    end
    return names
  end
  for _, node in ipairs(layer.forwardnodes) do
    local data = node.data
    local inputs, name = sources(data), (data.annotations or {}).name
    if data.module then
      edges[#edges + 1] = { inputs = inputs, name = type(name) == 'string' and name or nil }
    end
    labels[data] = data.module and tostring(#edges)
      or data.selectindex and ('%s[%d]'):format(inputs[1], data.selectindex)
      or #inputs > 1 and '{' .. table.concat(inputs, ', ') .. '}'
      or inputs[1]
      or 'input'
  end
  edges.returns = sources(layer.outnode.data)
  return edges
end

return wiring
