-- Calls every THNN kernel with valid arguments, for fuzz_kernels.lua.
local function run(list, ...)
  for constructor in list:gmatch('%S+') do
    local layer, input = loadstring('return nn.' .. constructor)(), torch.rand(...)
    layer:backward(input, layer:forward(input):clone())
  end
end

run(
  [[Abs() ELU() GatedLinearUnit() HardShrink() HardTanh() LeakyReLU() LogSigmoid() LogSoftMax()
  RReLU() ReLU() Sigmoid() SoftMax() SoftPlus() SoftShrink() Sqrt() Square() Tanh() Linear(4,3)]],
  2,
  4
)
run('TemporalConvolution(4,3,2) TemporalRowConvolution(4,2) TemporalMaxPooling(2)', 2, 5, 4)
run(
  [[PReLU(2) SpatialBatchNormalization(2) SpatialCrossMapLRN(3) SpatialConvolution(2,3,2,2)
  SpatialDepthWiseConvolution(2,3,2,2) SpatialDilatedConvolution(2,3,2,2)
  SpatialFullConvolution(2,3,2,2) SpatialConvolutionMap(nn.tables.full(2,3),2,2)
  SpatialFullConvolutionMap(nn.tables.full(2,3),2,2) SpatialMaxPooling(3,3,2,2,1,1)
  SpatialDilatedMaxPooling(2,2,1,1,0,0,2,2) SpatialAveragePooling(2,2)
  SpatialAdaptiveMaxPooling(2,3) SpatialAdaptiveAveragePooling(2,3)
  SpatialFractionalMaxPooling(2,2,3,3) SpatialZeroPadding(1,1,1,1)
  SpatialReflectionPadding(1,1,1,1) SpatialReplicationPadding(1,1,1,1)
  SpatialUpSamplingNearest(2) SpatialUpSamplingBilinear(2)]],
  2,
  2,
  5,
  9
)
run(
  [[VolumetricConvolution(2,3,2,2,2) VolumetricDilatedConvolution(2,3,2,2,2)
  VolumetricFullConvolution(2,3,2,2,2) VolumetricMaxPooling(2,2,2) VolumetricAveragePooling(2,2,2)
  VolumetricDilatedMaxPooling(2,2,2,1,1,1,0,0,0,2,2,2) VolumetricFractionalMaxPooling(2,2,2,2,2,2)
  VolumetricReplicationPadding(1,1,1,1,1,1) UpSampling(2) UpSampling(2,'linear')]],
  2,
  2,
  3,
  4,
  5
)

for kind, sizes in pairs({ Spatial = { 2, 2, 4, 4 }, Volumetric = { 2, 2, 4, 4, 4 } }) do
  local pooling, input = nn[kind .. 'MaxPooling'](2, 2, 2, 2), torch.rand(unpack(sizes))
  local network = nn.Sequential():add(pooling):add(nn[kind .. 'MaxUnpooling'](pooling))
  network:backward(input, network:forward(input))
end

local function judge(list, input, target)
  for name in list:gmatch('%S+') do
    local criterion = nn[name]()
    criterion:forward(input, target)
    criterion:backward(input, target)
  end
end

local scores = torch.rand(2, 3)
judge(
  [[AbsCriterion BCECriterion DistKLDivCriterion L1Cost MarginCriterion MSECriterion
  MultiLabelMarginCriterion MultiLabelSoftMarginCriterion SmoothL1Criterion SoftMarginCriterion]],
  scores,
  torch.eye(2, 3)
)
judge('ClassNLLCriterion MultiMarginCriterion', scores, torch.Tensor({ 3, 1 }))
judge('SpatialClassNLLCriterion', torch.rand(2, 3, 2, 2), torch.ones(2, 2, 2))

local lookup, keys = nn.LookupTable(5, 3):setMaxNorm(1), torch.LongTensor({ 4, 1, 2 })
lookup:backward(keys, lookup:forward(keys))

local sparse, sample = nn.IndexLinear(5, 3, false, 0, nil, nil, 1), { { keys }, { torch.rand(3) } }
sparse:backward(sample, sparse:forward(sample))
sparse:updateParameters(0.1)

local entries = paths.dofile('thnn_entries.lua')
for name in pairs(entries.cases) do
  entries.run(name, torch.rand, torch.DoubleTensor.contiguous)
end

local THNN, state = scores.THNN, torch.rand(2, 3)
local four, three, five = torch.rand(2, 12), torch.rand(2, 9), torch.Tensor()
local a, b, c = torch.Tensor(), torch.Tensor(), torch.Tensor()
THNN.LSTMFused_updateOutput(four, four:clone(), four[1]:clone(), four[2]:clone(), state, a, b)
THNN.LSTMFused_updateGradInput(four, c, state, b, scores, scores, a)
THNN.GRUFused_updateOutput(three, three, three[1], three[2], state, a, five)
THNN.GRUFused_updateGradInput(b, c, scores, a, five)
