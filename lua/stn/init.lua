-- Spatial transformers, on images of size [batch x] height x width x channels. It adds three layers
-- to nn: AffineTransformMatrixGenerator, AffineGridGeneratorBHWD and BilinearSamplerBHWD.
require('nn')
require('stn.AffineTransformMatrixGenerator')
require('stn.AffineGridGeneratorBHWD')
require('stn.BilinearSamplerBHWD')

return nn
