-- The cunn package. nn's layers take Cuda tensors as they are.
require('cutorch')
require('nn')

for _, element in ipairs({ 'Half', 'Double' }) do
  nn.Module['cuda' .. element] = function(self, cache)
    return self:type('torch.Cuda' .. element .. 'Tensor', cache)
  end
end

-- Says once that work meant for several GPUs has one.
local said = require('luatorch.cuda.types').on_host
local function note_one_device(class, method, is_spread)
  local plain = class[method]
  class[method] = function(self, ...)
    local result = plain(self, ...)
    if not said and is_spread(self) then
      said = true
      io.stderr:write(('luatorch: %s does all its work on one GPU\n'):format(torch.type(self)))
    end
    return result
  end
end

note_one_device(nn.DataParallelTable, 'add', function(self)
  return #self.gpuAssignments > 1
end)
note_one_device(nn.GPU, '__init', function(self)
  return self.device ~= cutorch.getDevice()
end)

return true
