-- What the three padding layers for images share.
local planes = require('nn.planes')

local padding = {}

function padding.amounts(m)
  return m.pad_l, m.pad_r, m.pad_t, m.pad_b
end

-- Defines and returns the class nn.<name>.
function padding.define(name)
  local class, parent = torch.class('nn.' .. name, 'nn.Module')

  function class:__init(left, right, top, bottom)
    parent.__init(self)
    planes.set(self, 'pad_l pad_r pad_t pad_b', left, right or left, top or left, bottom or left)
  end

  function class:__tostring__()
    return ('%s(l=%d, r=%d, t=%d, b=%d)'):format(torch.type(self), padding.amounts(self))
  end

  planes.delegate(class, name, padding.amounts)
  return class
end

return padding
