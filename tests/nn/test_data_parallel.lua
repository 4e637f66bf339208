local check = require('check')
require('nn')

local function model()
  return nn.Sequential():add(nn.Linear(3, 4)):add(nn.Tanh()):add(nn.Linear(4, 2))
end

check.own('a DataParallelTable gives the outputs and gradients of its model', function()
  local plain, x, dy = model(), check.sample(1, 5, 3), check.sample(2, 5, 2)
  local inner = plain:clone()
  local parallel = nn.DataParallelTable(1, true, true):add(inner, { 1, 2 }):add(plain:clone(), 3)
  assert(parallel:threads(error) == parallel and parallel:get(3) == inner and not parallel:get(4))
  for _ = 1, 2 do
    for _, net in ipairs({ plain, parallel }) do
      net:zeroGradParameters()
      net:forward(x)
      net:backward(x, dy)
      net:updateParameters(0.1)
    end
    parallel:syncParameters()
    check.equal({ parallel.output, parallel.gradInput }, { plain.output, plain.gradInput })
  end
  check.equal({ parallel:getParameters() }, { plain:getParameters() })
end)

check.own('it keeps `module.` in its keys, through a file too', function()
  local path, parallel = os.tmpname(), nn.DataParallelTable(1):add(model(), { 1, 2 })
  torch.save(path, parallel)
  local loaded = torch.load(path)
  os.remove(path)
  local tensors, keys = loaded:clone():stateDict()
  check.equal(keys, { 'module.0.weight', 'module.0.bias', 'module.2.weight', 'module.2.bias' })
  check.equal(tensors, (parallel:stateDict()))
end)

check.own('it names what is missing', function()
  local parallel = nn.DataParallelTable(1)
  check.fails('a dimension', nn.DataParallelTable)
  check.fails('no model has been added', parallel.forward, parallel, torch.ones(2))
  check.fails('a GPU number', parallel.add, parallel, model())
end)
