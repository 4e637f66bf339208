-- nn.VolumetricReplicationPadding(left [, right, top, bottom, front, back])
-- nn.SpatialReplicationPadding on [batch x] planes x time x height x width. Each amount defaults to
-- `left`.
require('nn.Module')
local planes = require('nn.planes')

local Padding, parent = torch.class('nn.VolumetricReplicationPadding', 'nn.Module')

function Padding:__init(left, right, top, bottom, front, back)
  parent.__init(self)
  planes.set(self, 'pleft pright ptop pbottom', left, right or left, top or left, bottom or left)
  planes.set(self, 'pfront pback', front or left, back or left)
end

local function amounts(m)
  return m.pleft, m.pright, m.ptop, m.pbottom, m.pfront, m.pback
end

function Padding:__tostring__()
  local form = '%s(left=%d, right=%d, top=%d, bottom=%d, front=%d, back=%d)'
  return form:format(torch.type(self), amounts(self))
end

planes.delegate(Padding, 'VolumetricReplicationPadding', amounts)
