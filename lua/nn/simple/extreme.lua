-- Defines nn.Max or nn.Min, given the name of the tensor method.
require('nn.Module')
local indices_for = require('nn.indices')
local support = require('nn.support')

return function(name, method)
  local Extreme, parent = torch.class(name, 'nn.Module')
  support.scratch(Extreme, '_output', '_indices')

  function Extreme:__init(dimension, nInputDims)
    parent.__init(self)
    self.dimension, self.nInputDims = dimension or 1, nInputDims
  end

  Extreme._getPositiveDimension = support.positive_dimension

  function Extreme:updateOutput(input)
    local dim = self:_getPositiveDimension(input)
    self._output = self._output or self.output.new()
    self._indices = indices_for(input, self._indices)
    torch[method](self._output, self._indices, input, dim)
    return self.output:set(input:dim() > 1 and self._output:select(dim, 1) or self._output)
  end

  function Extreme:updateGradInput(input, gradOutput)
    local dim = self:_getPositiveDimension(input)
    local slice = gradOutput:contiguous():viewAs(self._indices)
    return self.gradInput:resizeAs(input):zero():scatter(dim, self._indices, slice)
  end
end
