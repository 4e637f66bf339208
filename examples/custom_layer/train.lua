-- Fits a sine with a small network whose activation is a layer with its own C kernel.
paths.dofile('Swish.lua')

torch.manualSeed(1)
local net = nn.Sequential():add(nn.Linear(1, 16)):add(nn.Swish()):add(nn.Linear(16, 1))
local criterion = nn.MSECriterion()
local x = torch.linspace(-3, 3, 64):view(64, 1)
local y = torch.sin(x)

for step = 1, 2000 do
  local loss = criterion:forward(net:forward(x), y)
  net:zeroGradParameters()
  net:backward(x, criterion:backward(net.output, y))
  net:updateParameters(0.05)
  if step == 1 or step % 500 == 0 then
    print(('step %4d  loss %.5f'):format(step, loss))
  end
end
