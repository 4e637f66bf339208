-- A gradient survives an in-place change to a layer's input or output wherever Torch7's does. The
-- lists name the layers whose gradient does not, and Torch7 itself checks them when it runs this file.
require('nn')
local check = require('check')
local overwriting = require('overwriting')

local REREAD = {
  ['gradInput from input'] = [[
    Abs AbsCriterion BCECriterion BatchNormalization Bilinear CDivTable CMulTable Clamp
    ClassSimplexCriterion Concat Cosine CosineDistance CosineEmbeddingCriterion DotProduct ELU
    GatedLinearUnit HardShrink HardTanh L1HingeEmbeddingCriterion L1Penalty LeakyReLU Log
    LogSigmoid MM MSECriterion MV MarginCriterion MarginRankingCriterion MixtureTable
    MultiLabelMarginCriterion MultiMarginCriterion Normalize PReLU PairwiseDistance Power RReLU
    ReLU ReLU6 SmoothL1Criterion SoftMarginCriterion SoftShrink SoftSign
    SpatialAutoCropMSECriterion SpatialBatchNormalization SpatialCrossMapLRN
    SpatialDivisiveNormalization SpatialLPPooling Square Threshold VolumetricBatchNormalization
    WeightedEuclidean WeightedMSECriterion]],
  ['gradInput from output'] = [[
    ConcatTable Cosine ELU Euclidean Exp HardTanh L1Penalty LeakyReLU LogSoftMax MapTable
    PairwiseDistance ParallelTable ReLU ReLU6 Sigmoid SoftMax SoftMin SoftPlus SpatialCrossMapLRN
    SpatialLPPooling SpatialLogSoftMax SpatialSoftMax Sqrt Tanh Threshold]],
  ['parameters from input'] = [[
    BatchNormalization Bilinear Bottle CMul Concat ConcatTable Cosine Decorator DepthConcat
    DontCast GPU Kmeans Linear LinearWeightNorm MapTable Maxout Mul NaN PReLU Parallel
    ParallelTable PartialLinear Sequential SpatialBatchNormalization SpatialConvolutionMap
    SpatialDilatedConvolution SpatialFullConvolution SpatialFullConvolutionMap SpatialSubSampling
    TemporalConvolution TemporalSubSampling VolumetricBatchNormalization
    VolumetricDilatedConvolution VolumetricFullConvolution WeightNorm WeightedEuclidean]],
  ['parameters from output'] = [[
    ConcatTable Cosine Euclidean MapTable ParallelTable]],
}

local layer_cases = overwriting.layer_cases(paths.dirname(paths.thisfile()))

for kind, cases in pairs({ layer = layer_cases, criterion = overwriting.criterion_cases() }) do
  check.test(('no %s rereads what Torch7 keeps'):format(kind), function()
    assert(#cases > 15)
    local faults = {}
    for _, case in ipairs(cases) do
      local class, rereads = overwriting.rereads(case)
      for _, what in ipairs(rereads) do
        if not REREAD[what]:find('%f[%w]' .. class .. '%f[%W]') then
          faults[#faults + 1] = case.name .. ' takes ' .. what
        end
      end
    end
    check.equal(faults, {})
  end)
end

local function gradient_after_overwriting(layer)
  local input = check.sample(1, 2, 3, 5, 5)
  local output = layer:forward(input)
  layer:zeroGradParameters()
  layer:backward(input:zero(), check.sample(2, output:size()))
  return layer.gradWeight
end

check.test('a convolution keeps its input when it evaluates too', function()
  local layer = nn.SpatialConvolution(3, 2, 3, 3)
  local training = gradient_after_overwriting(layer):clone()
  assert(training:norm() > 0)
  layer:evaluate()
  check.equal(gradient_after_overwriting(layer), training)
end)

check.own('a kept input is not saved, and clearState frees it', function()
  local layer = nn.SpatialConvolution(3, 2, 1, 1, 2, 2)
  gradient_after_overwriting(layer)
  check.equal(layer:clone().finput:nElement(), 0)
  check.equal(layer.finput:nElement(), 150)
  check.equal(layer:clearState().finput:nElement(), 0)
end)
