-- The cudnn package. Its layers compute as nn's do: on a GPU both reach cuDNN through the back end.
require('cunn')

local function nothing() end

-- `fastest` and the workspace settings choose among algorithms, which is left to the back end.
_G.cudnn = { version = 5105, fastest = false, verbose = false, useFindEx = false, find = {} }
for name in ('reset configureMath getHandle setSharedWorkspaceSize'):gmatch('%S+') do
  cudnn[name] = nothing
end

-- The type in which a convolution of that tensor type adds up.
function cudnn.configmap(name)
  return name == 'torch.CudaDoubleTensor' and 'CUDNN_DATA_DOUBLE' or 'CUDNN_DATA_FLOAT'
end

setmetatable(cudnn, {
  __index = function(_, name)
    if name == 'benchmark' then
      return cutorch.configure('benchmark')
    end
  end,
  __newindex = function(_, name, value)
    if name == 'benchmark' then
      cutorch.configure('benchmark', value and true or false)
    else
      rawset(cudnn, name, value)
    end
  end,
})

cudnn.convert = require('luatorch.cuda.cudnn.layers').convert
require('luatorch.cuda.cudnn.pixelwise')
cudnn.functional = require('luatorch.cuda.cudnn.functional')
for name, constructor in pairs(require('nn.recurrent.cudnn')) do
  cudnn[name] = constructor
end

return cudnn
