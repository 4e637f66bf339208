-- JustTable and JustElement are each other's backward pass. Neither copies what it passes on.
local support = require('nn.support')

local boxing = {}

-- Each of these two leaves its result in layer[field].

function boxing.box(layer, field, item)
  local box = layer[field]
  box[1] = item
  return box
end

function boxing.unbox(layer, field, box)
  layer[field] = box[1]
  return box[1]
end

function boxing.clearState(layer)
  return support.release(layer, 'output', 'gradInput')
end

return boxing
