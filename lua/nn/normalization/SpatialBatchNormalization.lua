-- nn.SpatialBatchNormalization(nPlanes [, eps = 1e-5 [, momentum = 0.1 [, affine = true]]])
-- nn.BatchNormalization for each plane of NxCxHxW, over the batch and the pixels.
require('nn.BatchNormalization')

local SpatialBatchNormalization =
  torch.class('nn.SpatialBatchNormalization', 'nn.BatchNormalization')

SpatialBatchNormalization.__version = 2
SpatialBatchNormalization.nDim = 4
