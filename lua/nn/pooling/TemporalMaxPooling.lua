-- nn.TemporalMaxPooling(kW [, dW = kW])
-- Each feature's maximum over kW frames of [batch x] frames x features, every dW frames.
-- `indices` holds each maximum's frame within its window, from 0.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local TemporalMaxPooling, parent = torch.class('nn.TemporalMaxPooling', 'nn.Module')

function TemporalMaxPooling:__init(kW, dW)
  parent.__init(self)
  planes.set(self, 'kW dW', kW, dW or kW)
end

local function arguments(m)
  return common.indices(m), m.kW, m.dW
end

planes.delegate(TemporalMaxPooling, 'TemporalMaxPooling', arguments, common.prepare_indices)
common.add_clearing(TemporalMaxPooling)
