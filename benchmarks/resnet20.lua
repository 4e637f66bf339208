-- Returns a new ResNet-20 for 32x32 images of 10 classes.
local function conv(seq, from, to, k, stride)
  local pad = (k - 1) / 2
  return seq
    :add(nn.SpatialConvolution(from, to, k, k, stride, stride, pad, pad):noBias())
    :add(nn.SpatialBatchNormalization(to))
end
local net, width = conv(nn.Sequential(), 3, 16, 3, 1):add(nn.ReLU(true)), 16
for _, to in ipairs({ 16, 16, 16, 32, 32, 32, 64, 64, 64 }) do
  local stride = to / width
  local body = conv(conv(nn.Sequential(), width, to, 3, stride):add(nn.ReLU(true)), to, to, 3, 1)
  local skip = stride == 1 and nn.Identity() or conv(nn.Sequential(), width, to, 1, stride)
  net:add(nn.ConcatTable():add(body):add(skip)):add(nn.CAddTable()):add(nn.ReLU(true))
  width = to
end
net:add(nn.SpatialAveragePooling(8, 8)):add(nn.View(64)):add(nn.Linear(64, 10))
return net
