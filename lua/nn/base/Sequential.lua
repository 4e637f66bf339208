-- nn.Sequential()
-- Feeds the output of each module to the next. Build it with add(module), insert(module [, index])
-- and remove([index]).
require('nn.Container')
local failure = require('nn.failure')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local Sequential = torch.class('nn.Sequential', 'nn.Container')

function Sequential:__len()
  return #self.modules
end

local function adopt_ends(self)
  local first, last = self.modules[1], self.modules[#self.modules]
  self.gradInput = first and first.gradInput or not first and torch.Tensor() or nil
  self.output = last and last.output or not last and torch.Tensor() or nil
end

local function insert(self, module, index)
  failure.require_module(self, module)
  table.insert(self.modules, index, module)
  adopt_ends(self)
end

function Sequential:add(module)
  insert(self, module, #self.modules + 1)
  return self
end

function Sequential:insert(module, index)
  index = index or #self.modules + 1
  if not (index >= 1 and index <= #self.modules + 1) then
    raise('index should be contiguous to existing modules (got %.14g of %d)', index, #self.modules)
  end
  insert(self, module, index)
end

function Sequential:remove(index)
  index = index or #self.modules
  if not (index >= 1 and index <= #self.modules) then
    raise('index out of range (got %.14g of %d)', index, #self.modules)
  end
  table.remove(self.modules, index)
  adopt_ends(self)
end

function Sequential:updateOutput(input)
  local modules, output = self.modules, input
  for i = 1, #modules do
    output = self:rethrowErrors(modules[i], i, 'updateOutput', output)
  end
  self.output = output
  return output
end

local function input_of(modules, i, input)
  if i > 1 then
    return modules[i - 1].output
  end
  return input
end

function Sequential:updateGradInput(input, gradOutput)
  local modules = self.modules
  for i = #modules, 1, -1 do
    local given = input_of(modules, i, input)
    gradOutput = self:rethrowErrors(modules[i], i, 'updateGradInput', given, gradOutput)
  end
  self.gradInput = gradOutput
  return gradOutput
end

function Sequential:backward(input, gradOutput, scale)
  local modules = self.modules
  for i = #modules, 1, -1 do
    local given = input_of(modules, i, input)
    gradOutput = self:rethrowErrors(modules[i], i, 'backward', given, gradOutput, scale or 1)
    modules[i].gradInput = gradOutput
  end
  self.gradInput = gradOutput
  return gradOutput
end

for _, method in ipairs({ 'accGradParameters', 'accUpdateGradParameters' }) do
  Sequential[method] = function(self, input, gradOutput, scale)
    local modules = self.modules
    for i = #modules, 1, -1 do
      self:rethrowErrors(modules[i], i, method, input_of(modules, i, input), gradOutput, scale or 1)
      gradOutput = modules[i].gradInput
    end
  end
end

function Sequential:__tostring__()
  local route, lines = { 'input' }, {}
  for i, module in ipairs(self.modules) do
    route[i + 1] = ('(%d)'):format(i)
    lines[i] = ('\n  (%d): %s'):format(i, support.indented(module, '  '))
  end
  local header = 'nn.Sequential {\n  [' .. table.concat(route, ' -> ') .. ' -> output]'
  return header .. table.concat(lines) .. '\n}'
end
