-- nn.Copy([inputType, outputType, forceCopy, dontCast])
-- Converts its input between two tensor types. If they are the same, it copies only with
-- `forceCopy`. With `dontCast`, the layer ignores `type`.
require('nn.Module')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local Copy, parent = torch.class('nn.Copy', 'nn.Module')

local function empty(name)
  local class = torch.getmetatable(name)
  return class and class.new() or raise('nn.Copy: there is no tensor type named %s', tostring(name))
end

function Copy:__init(inputType, outputType, forceCopy, dontCast)
  parent.__init(self)
  inputType = inputType or torch.getdefaulttensortype()
  outputType = outputType or torch.getdefaulttensortype()
  self.gradInput, self.output = empty(inputType), empty(outputType)
  self.dontCast = dontCast
  self._passThrough = not forceCopy and inputType == outputType or nil
end

function Copy:updateOutput(input)
  self.output = self._passThrough and input or self.output:resizeAs(input):copy(input)
  return self.output
end

function Copy:updateGradInput(_, gradOutput)
  if self.gradInput then
    self.gradInput = self._passThrough and gradOutput
      or self.gradInput:resizeAs(gradOutput):copy(gradOutput)
  end
  return self.gradInput
end

function Copy:clearState()
  return support.release(self, 'output', 'gradInput')
end

function Copy:type(name, cache)
  if name and self.dontCast then
    return self
  end
  return parent.type(self, name, cache)
end
