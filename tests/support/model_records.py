"""Models that every writer must convert, and classes of our own that have no rule."""

import re

PRELUDE = """
function S(...) return holding(nn.Sequential(), ...) end
function holding(container, ...)
  for _, layer in ipairs({...}) do container:add(layer) end
  return container
end
function trained(norm)
  norm.running_mean:normal() norm.running_var:uniform(0.5, 2)
  if norm.bias then norm.bias:normal() end
  return norm
end
function with(layer, name, value) layer[name] = value return layer end
function conv(i, o, k, d) return nn.SpatialConvolution(i, o, k, k, d, d, (k - 1) / 2) end
function norm(planes) return trained(nn.SpatialBatchNormalization(planes)) end
function residual(i, o, d)
  local branch = S(conv(i, o, 3, d), norm(o), nn.ReLU(true), conv(o, o, 3, 1), norm(o))
  local shortcut = i == o and nn.Identity() or S(nn.SpatialAveragePooling(1, 1, d, d),
    holding(nn.Concat(2), nn.Identity(), nn.MulConstant(0)))
  return S(holding(nn.ConcatTable(), branch, shortcut), nn.CAddTable(true), nn.ReLU(true))
end
function up(i, o, d, p) return nn.SpatialFullConvolution(i, o, 4, 4, d, d, p, p) end
function lstm(inputs, size)
  local x, c, h = nn.Identity()(), nn.Identity()(), nn.Identity()()
  local sums = nn.CAddTable()({nn.Linear(inputs, 4 * size)(x), nn.Linear(size, 4 * size)(h)})
  local i, f, o, g = nn.SplitTable(2)(nn.Reshape(4, size)(sums)):split(4)
  local function gated(gate, value) return nn.CMulTable()({nn.Sigmoid()(gate), value}) end
  local cell = nn.CAddTable()({gated(f, c), gated(i, nn.Tanh()(g))})
  return nn.gModule({x, c, h}, {cell, gated(o, nn.Tanh()(cell))})
end
function unet()
  local e1 = -conv(3, 2, 3, 2)
  local e2 = e1 - nn.LeakyReLU(0.2, true) - conv(2, 4, 3, 2) - norm(4)
  local d1 = e2 - nn.ReLU(true) - up(4, 2, 2, 1) - norm(2) - nn.Dropout()
  return nn.gModule({e1}, {{d1, e1} - nn.JoinTable(2) - nn.ReLU(true) - up(4, 3, 2, 1)})
end
function unpooled(pool, class)
  return S(S(pool, nn.Tanh()), nn.Sigmoid(), S(class(pool), nn.Tanh())) end
function shared(layer)
  local twin = layer:clone('weight', 'bias', 'gradWeight', 'gradBias', 'running_mean',
    'running_var')
  return S(layer, nn.Tanh(), S(twin, nn.Tanh()))
end
function tied(a, b)
  b.weight, b.gradWeight = a.weight:t(), a.gradWeight:t()
  return S(a, nn.Tanh(), b)
end

-- The layers of our own have no backward pass: their gradients are checked by differences.
torch.class('nn.Subclass', 'nn.Linear')
defined = {}
function define(name, forward, init)
  table.insert(defined, name)
  local class, parent = torch.class('nn.' .. name, 'nn.Module')
  function class:__init(...) parent.__init(self) if init then init(self, ...) end end
  function class:updateOutput(x) self.output = forward(self, x) return self.output end
end
local function learn(self, name, ...)
  self[name], self['grad' .. name:gsub('^.', string.upper)] = torch.randn(...), torch.zeros(...)
end
define('Swish', function(self, x)
  return torch.cmul(x, self.weight:view(1, -1):expandAs(x)):sigmoid():cmul(x)
end, function(self, n) learn(self, 'weight', n) end)
define('Whitening', function(_, x)
  return (x - x:mean(2):expandAs(x)):cdiv(x:std(2):expandAs(x)) end)
define('Shuffle', function(_, x)
  return x:view(-1, 2, 2):transpose(2, 3):contiguous():view(-1, 4) end)
define('Mirror', function(_, x) return x:index(2, torch.range(x:size(2), 1, -1):long()) end)
define('TopTwo', function(_, x)
  return torch.cat(x:topk(2, 2, true, true), x:sort(2), 2):cumsum(2) end)
define('Arithmetic', function(_, x)
  local y = torch.abs(x):add(1):log():addcmul(-2, x, x:gt(0):typeAs(x)):clamp(-3, 3):cmax(-2.5)
  y:maskedFill(x:lt(-3), 1):add(torch.atan2(x, y + 5)):add(torch.round(x) % 3):addcdiv(x,
    x:exp() + 1)
  return (1 - y):renorm(2, 1, 9):cumprod(2):div(4)
end)
define('Gated', function(self, x) return torch.cmul(self.inner:forward(x), x) end,
  function(self, inner) self.inner = inner end)
function nn.Gated:parameters() return self.inner:parameters() end
define('Patched', function(_, x)
  local y, scale = x:clone(), x.new(1, 4)
  for i = 1, 4 do scale[1][i] = i / 2 end
  y[{{}, {2, 3}}]:cmul(x[{{}, {1, 2}}])
  y[{{}, 4}] = 7
  return y:cmul(scale:expandAs(y))
end)
define('Eye', function(self, x) return self.eye:index(1, x:long()) end,
  function(self, n) self.eye = torch.eye(n) end)
define('Elman', function(self, x)
  local inputs, size = x:size(3), self.weight:size(2)
  local all, h = self.output:resize(x:size(1), x:size(2), size), x.new(x:size(1), size):zero()
  for t = 1, x:size(2) do
    h = all[{{}, t}]:mm(x[{{}, t}], self.weight:sub(1, inputs)):addmm(h,
      self.weight:sub(inputs + 1, -1)):tanh()
  end
  return all
end, function(self, i, o) learn(self, 'weight', i + o, o) self.weight:div(4) end)
define('Crop', function(self, x)
  return x[{{}, {}, {1 + self.by, x:size(3) - self.by}, {1 + self.by, x:size(4) - self.by}}]
end, function(self, by) self.by = by end)
define('Sampled', function(_, x)
  return x:unfold(3, 1, 2):unfold(4, 3, 2):sum(6):select(6, 1):select(5, 1) end)
define('Gram', function(_, x)
  local flat = x:view(x:size(1), x:size(2), -1)
  return torch.bmm(flat, flat:transpose(2, 3)):mul(1 / x[1]:nElement())
end)
define('Instance', function(self, x)
  local norm = nn.SpatialBatchNormalization(x:size(1) * x:size(2))
  norm.weight:repeatTensor(self.weight, x:size(1))
  norm.bias:repeatTensor(self.bias, x:size(1))
  return norm:forward(x:view(1, -1, x:size(3), x:size(4))):viewAs(x)
end, function(self, n) learn(self, 'weight', n) learn(self, 'bias', n) end)
"""

NETWORKS = {
    "vgg": (
        """S(conv(3, 4, 3, 1), nn.ReLU(true), nn.SpatialMaxPooling(2, 2):ceil(), conv(4, 8, 3, 1),
        norm(8), nn.ReLU(true), nn.SpatialMaxPooling(2, 2):ceil(), nn.View(72), nn.Dropout(),
        nn.Linear(72, 5), nn.LogSoftMax())""",
        "3x9x9",
    ),
    "resnet": (
        """S(conv(3, 4, 3, 1), residual(4, 4, 1), residual(4, 8, 2), nn.SpatialAveragePooling(4, 4),
        nn.View(8):setNumInputDims(3), nn.Linear(8, 5))""",
        "3x8x8",
    ),
    "dcgan": (
        """S(up(6, 8, 1, 0), norm(8), nn.ReLU(true), up(8, 4, 2, 1), norm(4), nn.ReLU(true),
        up(4, 3, 2, 1), nn.Tanh())""",
        "6x1x1",
    ),
    "unet": ("unet()", "3x8x8"),
    "lstm": ("lstm(3, 5)", "3 5 5"),
}

# The sizes of one sample of each input -> models. After "+" the values are indices from 1 to 4.
LAYERS = {
    "4": """
        nn.Abs(); nn.Exp(); nn.Sigmoid(); nn.Tanh(); nn.ReLU(); nn.Threshold(0.3, -2); nn.ReLU6()
        nn.HardTanh(); nn.Clamp(-0.5, 2); nn.LeakyReLU(0.2); nn.ELU(0.5); nn.PReLU(); nn.SoftPlus(2)
        nn.SoftSign(); nn.LogSigmoid(); nn.Square(); nn.Power(3); nn.SoftMax(); nn.LogSoftMax()
        nn.Dropout(); nn.Dropout(0.3, true); nn.WhiteNoise(0.5); nn.MulConstant(-3); nn.Mul()
        nn.AddConstant(2); nn.AddConstant(torch.randn(4)); nn.CMul(4); nn.Add(4); nn.Add(1, true)
        nn.Linear(4, 3); nn.Linear(4, 3, false); trained(nn.BatchNormalization(4)); nn.Identity()
        trained(nn.BatchNormalization(4, 0.1, 0.1, false)); nn.Normalize(2); nn.Normalize(1.5)
        nn.Normalize(math.huge); nn.Contiguous(); nn.ZeroGrad(); nn.GradientReversal(); nn.Copy()
        nn.Replicate(3); nn.Replicate(3, 2, 1); nn.Unsqueeze(2); nn.GPU(nn.Tanh(), 1)
        nn.DataParallelTable(1):add(nn.Tanh(), {1, 2})
        nn.Decorator(nn.Tanh()); holding(nn.ConcatTable(), nn.Identity(), nn.ReLU(true))
        holding(nn.Concat(2), nn.Linear(4, 2), nn.Tanh()); nn.Euclidean(4, 3)
        nn.Constant(torch.randn(2, 3), 1); nn.Constant(2); nn.CReLU(1); nn.GatedLinearUnit()
        nn.HardShrink(); nn.SoftShrink(); nn.TanhShrink(); nn.SoftMin(); nn.RReLU(); nn.Cosine(4, 3)
        nn.WeightedEuclidean(4, 3); nn.LinearWeightNorm(4, 3); nn.WeightNorm(nn.Linear(4, 3))
        nn.Maxout(4, 3, 2); nn.PartialLinear(4, 3); nn.LayerNormalization(4); nn.Kmeans(3, 4)
        nn.NaN(nn.Tanh()); nn.Profile(nn.Tanh()); nn.DontCast(nn.Tanh(), true, true)
        nn.L1Penalty(0); nn.Padding(1, 2, 1, 0, 2); nn.FeatureLPPooling(2, 2, 2, true)
        S(nn.Linear(4, 6), nn.View(2, 3), nn.Tanh()); shared(nn.Linear(4, 4))
        shared(trained(nn.BatchNormalization(4))); tied(nn.Linear(4, 3), nn.Linear(3, 4))
        holding(nn.ConcatTable(), nn.Identity(), S(nn.View(4), nn.MulConstant(2, true)))
        S(holding(nn.ConcatTable(), nn.GradientReversal(2), nn.Tanh()), nn.CMulTable())
        nn.Subclass(4, 3); nn.Swish(4); nn.Whitening(); nn.Shuffle(); nn.Mirror(); nn.TopTwo()
        nn.Arithmetic(); nn.Gated(nn.Linear(4, 4)); nn.Patched()
    """,
    "+4": "nn.Log(); nn.Sqrt(); nn.LookupTable(4, 3); nn.OneHot(4); nn.LookupTable(4, 3, 2)",
    "+": "nn.LookupTable(4, 3); nn.OneHot(5); nn.LookupTable(4, 3, 0, 0.5); nn.Eye(4)",
    "6x4": """
        cudnn.TemporalConvolution(4, 3, 3, 2, 2)
        nn.TemporalConvolution(4, 3, 2, 2); nn.TemporalMaxPooling(3, 2); nn.Bottle(nn.Linear(4, 2))
        nn.Sum(2); nn.Sum(2, 2, true, false); nn.Mean(-1); nn.Max(2); nn.Min(2, 2); nn.CAdd(1, 6, 1)
        nn.View(-1, 4):setNumInputDims(2); nn.View(-1, 8); nn.Reshape(3, 8); nn.Collapse(2)
        nn.Select(2, 3); nn.Select(-1, -2); nn.Narrow(2, 2, 3); nn.Narrow(-1, 2, -1); nn.SoftMax()
        nn.Transpose({1, 2}, {2, 3}); nn.Transpose({1, 2}):setNumInputDims(2); nn.SplitTable(2, 2)
        nn.Padding(1, -2, 2, 7); nn.Padding(3, 1); nn.CMul(6, 4); nn.TemporalRowConvolution(4, 2)
        nn.TemporalSubSampling(4, 2, 2); nn.TemporalDynamicKMaxPooling(3); nn.Convert('bhw', 'bwh')
        cudnn.LSTM(4, 3, 2, true); cudnn.BLSTM(4, 3, 2, true); cudnn.GRU(4, 3, 1, true)
        cudnn.RNNReLU(4, 3, 1, true); cudnn.RNNTanh(4, 3, 1); cudnn.BGRU(4, 3, 1, true)
        nn.Elman(4, 3)
    """,
    "2x1x3": "nn.Squeeze(2, 3); holding(nn.Parallel(2, 3), nn.Tanh(), nn.Abs())",
    "4x7x8": """
        nn.SpatialConvolution(4, 3, 3, 2, 2, 1, 1, 0); nn.SpatialConvolutionMM(4, 2, 2, 3):noBias()
        cudnn.SpatialConvolution(4, 6, 3, 3, 1, 1, 1, 1, 2); nn.SpatialSubSampling(4, 2, 3, 2, 1)
        nn.SpatialDilatedConvolution(4, 2, 3, 2, 1, 1, 1, 1, 2, 3); norm(4); nn.PixelShuffle(2)
        nn.SpatialFullConvolution(4, 2, 3, 2, 2, 3, 1, 0, 1, 2); nn.SpatialDropout(0.2)
        cudnn.SpatialFullConvolution(4, 6, 3, 3, 1, 1, 0, 0, 0, 0, 2); nn.SpatialSoftMax()
        nn.SpatialConvolutionMap(nn.tables.random(4, 3, 2), 3, 2); nn.SpatialLogSoftMax()
        nn.SpatialMaxPooling(3, 2, 2, 2, 1, 0); nn.SpatialMaxPooling(3, 2, 2, 2, 1, 1):ceil()
        nn.SpatialAveragePooling(3, 2, 2, 2, 1, 1); nn.SpatialAveragePooling(3, 2, 2, 2, 1):ceil()
        nn.SpatialAveragePooling(3, 3, 2, 2, 1, 1):ceil():setCountExcludePad()
        with(nn.SpatialAveragePooling(2, 2), 'divide', false); nn.SpatialLPPooling(4, 2, 2, 2)
        nn.SpatialCrossMapLRN(3, 0.5, 0.6, 2); with(nn.PReLU(4), 'weight', torch.randn(4))
        nn.SpatialZeroPadding(1, 2, -1, 0); nn.SpatialReflectionPadding(1, 2, 3, -1)
        nn.SpatialReplicationPadding(1, 0, 2, 3); nn.SpatialUpSamplingNearest(3)
        nn.SpatialUpSamplingBilinear(2); nn.SpatialUpSamplingBilinear({oheight = 5, owidth = 9})
        nn.SpatialFullConvolutionMap(nn.tables.random(4, 3, 2), 3, 2, 2, 1)
        nn.SpatialSubtractiveNormalization(4, torch.rand(3, 5))
        nn.SpatialDivisiveNormalization(4, torch.rand(3), 2.5, 7)
        nn.SpatialContrastiveNormalization(4, torch.rand(5))
        holding(nn.DepthConcat(2), nn.Identity(), nn.SpatialConvolution(4, 1, 2, 4))
        nn.SpatialAdaptiveAveragePooling(3, 2); nn.SpatialAdaptiveMaxPooling(3, 2); nn.UpSampling(2)
        nn.SpatialAdaptiveAveragePooling(1, 1); nn.SpatialAdaptiveMaxPooling(2, 7); nn.Crop(1)
        nn.SpatialDilatedMaxPooling(2, 2, 1, 1, 0, 0, 2, 3); nn.SpatialCrossMapLRN(4, 0.5)
        nn.SpatialDepthWiseConvolution(4, 2, 3, 2); nn.SpatialConvolutionLocal(4, 2, 8, 7, 3, 2)
        unpooled(nn.SpatialMaxPooling(2, 2), nn.SpatialMaxUnpooling); nn.Instance(4); nn.Gram()
        with(nn.SoftMax(), 'asCudnn', true)
        with(nn.SpatialMaxPooling(3, 3, 2, 2):ceil(), 'asCudnn', true)
        with(nn.SpatialAveragePooling(3, 3, 2, 2):ceil(), 'asCudnn', true); nn.Sampled()
    """,
    "2x4x5x6": """
        nn.VolumetricConvolution(2, 3, 2, 3, 1, 1, 2, 1, 1, 0, 0); nn.VolumetricDropout(0.2)
        nn.VolumetricDilatedConvolution(2, 1, 2, 2, 2, 1, 1, 1, 0, 0, 0, 1, 2, 3)
        nn.VolumetricFullConvolution(2, 3, 2, 3, 1, 2, 1, 1); nn.VolumetricMaxPooling(2, 3, 2)
        nn.VolumetricAveragePooling(2, 3, 2); trained(nn.VolumetricBatchNormalization(2))
        nn.VolumetricReplicationPadding(1, 0, 2, 1, 0, 1); nn.UpSampling(2, 'linear')
        nn.UpSampling(2)
        nn.VolumetricDilatedMaxPooling(2, 2, 2, 1, 1, 1, 0, 0, 0, 1, 2, 3)
        unpooled(nn.VolumetricMaxPooling(2, 2, 2), nn.VolumetricMaxUnpooling)
    """,
    "3 3": """
        nn.CAddTable(); nn.CSubTable(); nn.CMulTable(); nn.CMaxTable(); nn.CMinTable()
        nn.JoinTable(1); nn.JoinTable(1, 1); nn.DotProduct(); nn.CosineDistance(); nn.MM(true)
        nn.SelectTable(-1); nn.NarrowTable(2); nn.MapTable(nn.Linear(3, 2)); nn.MM(false, true)
        holding(nn.ParallelTable(), nn.Tanh(), nn.Linear(3, 2))
        S(holding(nn.ConcatTable(), nn.Identity(), nn.MapTable(nn.Abs())), nn.ZipTable())
        S(holding(nn.ConcatTable(), nn.Identity(), nn.CAddTable()), nn.FlattenTable())
        nn.Bilinear(3, 3, 2); nn.PairwiseDistance(2); nn.CAddTable(true)
        S(holding(nn.ConcatTable(), nn.SelectTable(1), nn.Identity()), nn.CAddTensorTable())
        S(holding(nn.ConcatTable(), nn.SelectTable(1), nn.Identity()), nn.ZipTableOneToMany())
    """,
    "3 +3": "nn.CDivTable()",
    "2x3 3x4": "nn.MM()",
    "2x3 3": "nn.MV()",
    "2 2x3": """
        nn.MixtureTable()
        S(holding(nn.ParallelTable(), nn.SoftMax(), nn.SplitTable(2)), nn.MixtureTable())
    """,
    "2x3 6": "nn.CAddTable()",
}
CASES = [
    (model.strip(), shapes)
    for shapes, models in LAYERS.items()
    for model in re.split(r"[;\n]", models.strip())
]
