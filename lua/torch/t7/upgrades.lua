-- Brings layers that old or GPU versions of nn saved up to date.
local foreign = require('torch.t7.foreign')

local upgrades = {}

function upgrades.apply_common(object)
  local stored = rawget(object, '_type')
  if type(stored) == 'string' and not torch.getmetatable(stored) then
    rawset(object, '_type', foreign.cpu_type(stored) or stored)
  end
end

upgrades.apply = upgrades.apply_common

return upgrades
