-- nn.SpatialAveragePooling(kW, kH [, dW = 1, dH = 1, padW = 0, padH = 0])
-- The mean of each kH x kW window of [batch x] planes x height x width. Sizes are as in
-- nn.SpatialMaxPooling. Padding counts as zeros, unless you call setCountExcludePad(). With `divide`
-- set to false, the mean is multiplied by kW * kH.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Pooling, parent = torch.class('nn.SpatialAveragePooling', 'nn.Module')

function Pooling:__init(kW, kH, dW, dH, padW, padH)
  parent.__init(self)
  planes.set(self, 'kW kH dW dH padW padH', kW, kH, dW or 1, dH or 1, padW or 0, padH or 0)
  self.ceil_mode = false
  self.count_include_pad = true
  self.divide = true
end

function Pooling:setCountIncludePad()
  self.count_include_pad = true
  return self
end

function Pooling:setCountExcludePad()
  self.count_include_pad = false
  return self
end

-- Old models lack the last four.
local function arguments(m)
  local ceil, count_padding = m.ceil_mode or false, m.count_include_pad ~= false
  return m.kW, m.kH, m.dW, m.dH, m.padW or 0, m.padH or 0, ceil, count_padding
end

local mean = {}
planes.delegate(mean, 'SpatialAveragePooling', arguments)

local function scaled(self, result)
  return result and not self.divide and result:mul(self.kW * self.kH) or result
end

function Pooling:updateOutput(input)
  return scaled(self, mean.updateOutput(self, input))
end

function Pooling:updateGradInput(input, gradOutput)
  return scaled(self, mean.updateGradInput(self, input, gradOutput))
end

common.add_rounding(Pooling)
common.add_printing(Pooling, planes.SPATIAL)
require('nn.as_cudnn').pooling(Pooling, { 'H', 'W' })
