require('nn')
local check = require('check')
local entries = require('thnn_entries')

local function run(name)
  local seed = 0
  local function sample(...)
    seed = seed + 1
    return check.sample(seed, ...)
  end
  return entries.run(name, sample, torch.DoubleTensor.cdata)
end

for name in pairs(entries.cases) do
  if name ~= 'VolumetricConvolution' then
    check.test('THNN has ' .. name, function()
      check.recorded((run(name)))
    end)
  end
end

-- Torch7's works only on a GPU.
check.own('THNN has VolumetricConvolution', function()
  local results, input, gradOutput, weight, bias = run('VolumetricConvolution')
  local layer = nn.VolumetricConvolution(2, 3, 2, 3, 2, 1, 3, 2, 0, 2, 1)
  layer.weight, layer.bias = weight, bias
  layer.gradWeight:fill(1)
  layer.gradBias:fill(1)
  layer:forward(input)
  layer:backward(input, gradOutput, 0.5)
  check.close(results, { layer.output, layer.gradInput, layer.gradWeight, layer.gradBias })
end)
