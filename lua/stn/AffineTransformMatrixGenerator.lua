-- nn.AffineTransformMatrixGenerator([useRotation, useScale, useTranslation])
-- Makes [batch x] 2 x 3 matrices from [batch x] parameters: an angle, a scale and two shifts, each
-- only if it is used. With none in use, the six parameters are the matrix itself.
--
-- With a = scale * cos(angle), b = scale * sin(angle) and shifts u and v, the matrix is
--   a  -b  a * u - b * v
--   b   a  b * u + a * v
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise

local Generator, parent = torch.class('nn.AffineTransformMatrixGenerator', 'nn.Module')

function Generator:__init(useRotation, useScale, useTranslation)
  parent.__init(self)
  self.useRotation, self.useScale, self.useTranslation = useRotation, useScale, useTranslation
  self.fullMode = not (useRotation or useScale or useTranslation)
end

-- The columns of the parameters, or of their gradients, by name. Unused ones are absent.
local function columns_of(self, parameters)
  local names = (self.useRotation and 'angle ' or '') .. (self.useScale and 'scale ' or '')
  names = self.fullMode and '1 2 3 4 5 6' or names .. (self.useTranslation and 'u v' or '')
  local dims, wanted =
    passes.tensor(self, parameters, 'input'):dim(), select(2, names:gsub('%w+', ''))
  if dims < 1 or dims > 2 or parameters:size(dims) ~= wanted then
    raise('Expected %d parameters, got %s', wanted, table.concat(parameters:size():totable(), 'x'))
  end
  local rows, columns, count =
    dims == 1 and nn.utils.addSingletonDimension(parameters) or parameters, {}, 0
  for name in names:gmatch('%w+') do
    count = count + 1
    columns[name] = rows:select(2, count)
  end
  return columns, rows:size(1)
end

-- (p + iq) (r + is), element by element: the matrix multiplies by the complex number a + ib.
local function times(p, q, r, s)
  return torch.cmul(p, r):addcmul(-1, q, s), torch.cmul(p, s):addcmul(q, r)
end

-- cos(angle), sin(angle), a, b, u and v, and the size of the batch.
local function terms_of(self, input)
  local given, count = columns_of(self, input)
  local zeros = input.new(count):zero()
  local cos, sin, scale =
    torch.cos(given.angle or zeros), torch.sin(given.angle or zeros), given.scale or zeros + 1
  return cos,
    sin,
    torch.cmul(cos, scale),
    torch.cmul(sin, scale),
    given.u or zeros,
    given.v or zeros,
    count
end

function Generator:updateOutput(input)
  local _, _, a, b, u, v, count = terms_of(self, input)
  self.output:resize(count, 6)
  if self.fullMode then
    self.output:copy(input)
  else
    local first_shift, second_shift = times(a, b, u, v)
    for i, entry in ipairs({ a, -b, first_shift, b, a, second_shift }) do
      self.output:select(2, i):copy(entry)
    end
  end
  return input:dim() == 1 and self.output:resize(2, 3) or self.output:resize(count, 2, 3)
end

function Generator:updateGradInput(input, gradOutput)
  local cos, sin, a, b, u, v, count = terms_of(self, input)
  self.gradInput:resizeAs(input)
  if self.fullMode then
    return self.gradInput:copy(gradOutput)
  end
  local g, slopes = gradOutput:contiguous():view(count, 6):t(), {}
  local slope_a, slope_b = times(g[3], g[6], u, -v)
  slope_a:add(g[1]):add(g[5])
  slope_b:add(g[4]):csub(g[2])
  slopes.u, slopes.v = times(g[3], g[6], a, -b)
  slopes.scale = times(slope_a, slope_b, cos, -sin)
  slopes.angle = select(2, times(slope_a, slope_b, a, -b))
  for name, column in pairs((columns_of(self, self.gradInput))) do
    column:copy(slopes[name])
  end
  return self.gradInput
end
