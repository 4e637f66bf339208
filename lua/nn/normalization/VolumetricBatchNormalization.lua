-- nn.VolumetricBatchNormalization(nPlanes [, eps = 1e-5 [, momentum = 0.1 [, affine = true]]])
-- nn.BatchNormalization for each plane of NxCxTxHxW, over the batch and the voxels.
require('nn.BatchNormalization')

local VolumetricBatchNormalization =
  torch.class('nn.VolumetricBatchNormalization', 'nn.BatchNormalization')

VolumetricBatchNormalization.nDim = 5
