-- The cunn package. nn's layers take Cuda tensors as they are.
require('cutorch')
require('nn')

for _, element in ipairs({ 'Half', 'Double' }) do
  nn.Module['cuda' .. element] = function(self, cache)
    return self:type('torch.Cuda' .. element .. 'Tensor', cache)
  end
end

return true
