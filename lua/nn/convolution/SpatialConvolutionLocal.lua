-- nn.SpatialConvolutionLocal(nInputPlane, nOutputPlane, iW, iH, kW, kH [, dW, dH, padW, padH])
-- nn.SpatialConvolution on iH x iW images, with other weights at each output pixel. The `weight` is
-- oH x oW x nOutputPlane x nInputPlane x kH x kW, and the `bias` nOutputPlane x oH x oW.
require('nn.Module')
local common = require('nn.convolution.common')
local kept = require('nn.kept')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local Local = torch.class('nn.SpatialConvolutionLocal', 'nn.Module')

function Local:__init(inputs, outputs, iW, iH, kW, kH, ...)
  common.set_spatial(self, inputs, outputs, kW, kH, ...)
  planes.set(self, 'iW iH', iW, iH)
  local oW = math.floor((iW + 2 * self.padW - kW) / self.dW) + 1
  local oH = math.floor((iH + 2 * self.padH - kH) / self.dH) + 1
  self.oW, self.oH = oW, oH
  parameters.create(self, { oH, oW, outputs, inputs, kH, kW }, { outputs, oH, oW })
end

-- The batch size, and the sizes of the output.
local function measure(self, input)
  local batched = planes.feature_dim(self, input, 2) == 2
  local batch = batched and input:size(1) or 1
  local function sizes(...)
    return torch.LongStorage(batched and { batch, ... } or { ... })
  end
  planes.require_sizes(self, input, 'an input', sizes(self.nInputPlane, self.iH, self.iW))
  return batch, sizes(self.nOutputPlane, self.oH, self.oW)
end

-- A zeroed batch of padded images, and the view of it without the padding.
local function canvas(self, batch)
  local height, width = self.iH + 2 * self.padH, self.iW + 2 * self.padW
  local padded = self.weight.new(batch, self.nInputPlane, height, width):zero()
  return padded, padded:narrow(3, self.padH + 1, self.iH):narrow(4, self.padW + 1, self.iW)
end

-- A view of such a batch as oH x oW x batch x planes x kH x kW.
local function windows(self, padded)
  return padded:unfold(3, self.kH, self.dH):unfold(4, self.kW, self.dW):permute(3, 4, 1, 2, 5, 6)
end

-- These three give a matrix for each output pixel: batch x taps, outputs x taps, batch x outputs.
local function input_matrices(self, input, batch)
  local padded, inside = canvas(self, batch)
  inside:copy(input)
  return windows(self, padded):contiguous():view(self.oH * self.oW, batch, -1)
end

local function weight_matrices(self, weight)
  return weight:view(self.oH * self.oW, self.nOutputPlane, -1)
end

local function gradient_matrices(self, input, gradOutput)
  local batch, sizes = measure(self, input)
  planes.require_sizes(self, gradOutput, 'gradOutput', sizes)
  return gradOutput:contiguous():view(batch, self.nOutputPlane, -1):permute(3, 1, 2):contiguous()
end

function Local:updateOutput(input)
  local batch, sizes = measure(self, input)
  kept.store(self, 'finput', input)
  local weights = weight_matrices(self, self.weight:contiguous())
  local products = torch.bmm(input_matrices(self, input, batch), weights:transpose(2, 3))
  self.output:resize(sizes):copy(products:permute(2, 3, 1))
  if self.bias then
    self.output:add(self.bias:contiguous():view(1, -1):expand(batch, self.bias:nElement()))
  end
  return self.output
end

function Local:updateGradInput(input, gradOutput)
  if not self.gradInput then
    return
  end
  local gradients = gradient_matrices(self, input, gradOutput)
  local padded, inside = canvas(self, gradients:size(2))
  local targets = windows(self, padded)
  local taps = torch.bmm(gradients, weight_matrices(self, self.weight:contiguous())):viewAs(targets)
  -- One tap at a time, since windows overlap.
  for y = 1, self.kH do
    for x = 1, self.kW do
      targets:select(6, x):select(5, y):add(taps:select(6, x):select(5, y))
    end
  end
  return self.gradInput:resizeAs(input):copy(inside)
end

function Local:accGradParameters(input, gradOutput, scale)
  local gradients = gradient_matrices(self, input, gradOutput)
  local taps = input_matrices(self, kept.recall(self, 'finput', input), gradients:size(2))
  weight_matrices(self, self.gradWeight):baddbmm(scale or 1, gradients:transpose(2, 3), taps)
  if self.bias then
    self.gradBias:add(scale or 1, gradients:sum(2):transpose(1, 3))
  end
end

common.add_image_methods(Local, planes.SPATIAL)
