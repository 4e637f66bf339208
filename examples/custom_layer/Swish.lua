-- nn.Swish()
-- x * sigmoid(x) for each element, computed by swish.c, which is compiled when this file loads.
require('nn')
local ffi = require('ffi')

local function quoted(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

local function compile(source)
  local path = os.tmpname()
  local command = 'cc -O2 -shared -fPIC -I%s %s -lm -o %s'
  os.execute(command:format(quoted(torch.getincludedir()), quoted(source), quoted(path)))
  local loaded, library = pcall(ffi.load, path)
  os.remove(path)
  assert(loaded, 'could not compile ' .. source .. ': this example needs a C compiler named cc')
  return library
end

ffi.cdef([[
void swish_forward(const void *input, void *output);
void swish_backward(const void *input, const void *grad_output, void *grad_input);
]])
local kernels = compile(paths.thisfile('swish.c'))

local Swish = torch.class('nn.Swish', 'nn.Module')

-- The kernels trust their arguments, so each is checked here and copied into a contiguous buffer.
-- The layer owns the buffer, which keeps it alive while C reads it.
local function staged(self, name, tensor)
  assert(not tensor:type():find('Cuda'), 'nn.Swish has no kernels for a GPU')
  assert(tensor.THNN and tensor:type() == self:type(), 'nn.Swish expects a ' .. self:type())
  self[name] = (self[name] or tensor.new()):resizeAs(tensor):copy(tensor)
  return self[name]:cdata()
end

function Swish:updateOutput(input)
  kernels.swish_forward(staged(self, '_input', input), self.output:resizeAs(input):cdata())
  return self.output
end

function Swish:updateGradInput(input, gradOutput)
  assert(gradOutput:isSameSizeAs(input), 'nn.Swish expects gradOutput to match the input')
  local x, dy = staged(self, '_input', input), staged(self, '_gradOutput', gradOutput)
  kernels.swish_backward(x, dy, self.gradInput:resizeAs(input):cdata())
  return self.gradInput
end

function Swish:clearState()
  return nn.utils.clear(self, 'output', 'gradInput', '_input', '_gradOutput')
end
