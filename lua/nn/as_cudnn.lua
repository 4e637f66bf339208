-- Where a cudnn layer computes something else than its nn twin. A layer that came from cudnn has the
-- field `asCudnn`, which these wrappers of the twin's two passes honour.
local as_cudnn = {}

-- cudnn.SoftMax and LogSoftMax take an image's planes and pixels together as one sample's classes.
function as_cudnn.softmax(class)
  local forward, backward = class.updateOutput, class.updateGradInput

  local function is_image(self, input)
    return self.asCudnn and torch.isTensor(input) and (input:dim() == 3 or input:dim() == 4)
  end

  local function rows(x)
    return x:contiguous():view(x:dim() == 4 and x:size(1) or 1, -1)
  end

  function class:updateOutput(input)
    if not is_image(self, input) then
      return forward(self, input)
    end
    return forward(self, rows(input)):resize(input:size())
  end

  function class:updateGradInput(input, gradOutput)
    if not is_image(self, input) then
      return backward(self, input, gradOutput)
    end
    local output = self.output
    local flat = setmetatable({ output = rows(output), gradInput = self.gradInput }, class)
    return backward(flat, rows(input), rows(gradOutput)):resize(input:size())
  end
end

local LOWEST_FLOAT = -3.4028234663852886e38

-- The input, lengthened at the far ends so that each last window is whole; or nil if that would
-- change nothing.
local function lengthened(self, input, axes, is_maximum)
  local dims = torch.isTensor(input) and input:dim() or 0
  if not (self.asCudnn and self.ceil_mode and self.count_include_pad ~= false) or dims <= #axes then
    return nil
  end
  local sizes, corner, matters = input:size(), {}, false
  for dim = 1, dims do
    local axis, size = axes[dim - dims + #axes], sizes[dim]
    corner[dim] = { 1, size }
    if axis then
      local window, step, pad = self['k' .. axis], self['d' .. axis], self['pad' .. axis] or 0
      local extra = -(size + 2 * pad - window) % step
      sizes[dim] = size + extra
      matters = matters or (is_maximum and extra + pad >= window or not is_maximum and extra > 0)
    end
  end
  if matters then
    local longer = input.new(sizes):fill(is_maximum and LOWEST_FLOAT or 0)
    longer[corner] = input
    return longer, corner
  end
end

-- After ceil(), cudnn's pooling keeps a last window that starts beyond the input, which nn drops,
-- and divides a window that sticks out by its whole size. `axes` is a list such as { 'H', 'W' }.
function as_cudnn.pooling(class, axes, is_maximum)
  local forward, backward = class.updateOutput, class.updateGradInput

  function class:updateOutput(input)
    return forward(self, lengthened(self, input, axes, is_maximum) or input)
  end

  function class:updateGradInput(input, gradOutput)
    local longer, corner = lengthened(self, input, axes, is_maximum)
    local gradInput = backward(self, longer or input, gradOutput)
    return longer and gradInput and gradInput:set(gradInput[corner]:clone()) or gradInput
  end
end

return as_cudnn
