-- nn.FeatureLPPooling(width, stride, power, batch_mode)
-- (sum of x^power)^(1/power) over `width` neighbouring features, every `stride` features. Features
-- are the first of 1 to 3 dimensions, or with `batch_mode` the second of 2 to 4.
require('nn.Module')
local failure = require('nn.failure')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise

local FeatureLPPooling, parent = torch.class('nn.FeatureLPPooling', 'nn.Module')

function FeatureLPPooling:__init(width, stride, power, batch_mode)
  parent.__init(self)
  planes.set(self, 'width stride power', width, stride, power)
  if width < 2 or width > 16 then
    raise('width must be within 2 to 16, got %s', width)
  elseif stride < 1 or stride > 4 then
    raise('stride must be within 1 to 4, got %s', stride)
  end
  self.batch_mode = batch_mode
end

-- `batch_mode` is a boolean, or 0 or 1.
local function feature_dim(self)
  return self.batch_mode and self.batch_mode ~= 0 and 2 or 1
end

-- A view of a tensor like the input whose first dimension runs through a window.
local function windows(self, tensor)
  local dim = feature_dim(self)
  local fits = torch.isTensor(tensor) and tensor:dim() >= dim and tensor:dim() <= dim + 2
  if not fits or tensor:size(dim) < self.width then
    local wanted = '%d to %d dimensions, with at least %d features in dimension %d'
    failure.expected(self, tensor, wanted, dim, dim + 2, self.width, dim)
  end
  local order = { tensor:dim() + 1 }
  for d = 1, tensor:dim() do
    order[d + 1] = d
  end
  return tensor:unfold(dim, self.width, self.stride):permute(unpack(order))
end

function FeatureLPPooling:updateOutput(input)
  local taps = windows(self, input)
  local term = self.output.new()
  self.output:pow(taps[1], self.power)
  for k = 2, self.width do
    self.output:add(term:pow(taps[k], self.power))
  end
  return self.output:pow(1 / self.power)
end

function FeatureLPPooling:updateGradInput(input, gradOutput)
  local taps = windows(self, input)
  planes.require_sizes(self, gradOutput, 'gradOutput', taps[1]:size())
  local targets = windows(self, self.gradInput:resizeAs(input):zero())
  -- A window of zeros has no slope, and a zero gradient stays zero.
  local flat, term = self.output:eq(0):cmax(gradOutput:eq(0)), input.new()
  for k = 1, self.width do
    term:cdiv(taps[k], self.output):pow(self.power - 1):cmul(gradOutput)
    targets[k]:add(term:maskedFill(flat, 0))
  end
  return self.gradInput
end

function FeatureLPPooling:__tostring__()
  local form, batch = '%s(w%d s%d power %g batch %d)', feature_dim(self) - 1
  return form:format(torch.type(self), self.width, self.stride, self.power, batch)
end
