-- Published convolutional networks, at their papers' sizes, in plain Torch7. Each entry has the input's
-- sizes and a builder. Those with `classes` are trained, and the rest only evaluated.
local function chain(...)
  local net = nn.Sequential()
  for _, module in ipairs({ ... }) do
    net:add(module)
  end
  return net
end

local function conv(from, to, k, stride, pad)
  stride, pad = stride or 1, pad or math.floor((k - 1) / 2)
  return nn.SpatialConvolution(from, to, k, k, stride, stride, pad, pad)
end

local function relu()
  return nn.ReLU(true)
end

local function rectified(...)
  return chain(conv(...), relu())
end

local function normalized(from, to, ...)
  return chain(conv(from, to, ...):noBias(), nn.SpatialBatchNormalization(to))
end

local function pool(k, stride, pad)
  return nn.SpatialMaxPooling(k, k, stride, stride, pad, pad)
end

local function residual(body, skip)
  return chain(nn.ConcatTable():add(body):add(skip or nn.Identity()), nn.CAddTable(true))
end

local function side_by_side(...)
  local net = nn.Concat(2)
  for _, branch in ipairs({ ... }) do
    net:add(branch)
  end
  return net
end

local function averaged(size, planes, ...)
  return chain(nn.SpatialAveragePooling(size, size), nn.View(-1, planes), ...)
end

local function classifier(inputs, width, classes)
  local function hidden(from)
    return chain(nn.Linear(from, width), relu(), nn.Dropout(0.5))
  end
  return chain(nn.View(-1, inputs), hidden(inputs), hidden(width), nn.Linear(width, classes))
end

-- He et al., 2015
local function resnet(depths, expansion)
  local net, from = chain(normalized(3, 64, 7, 2), relu(), pool(3, 2, 1)), 64
  for stage, depth in ipairs(depths) do
    local width = 32 * 2 ^ stage
    for i = 1, depth do
      local to, stride = width * expansion, i == 1 and stage > 1 and 2 or 1
      local body = expansion == 1
          and chain(normalized(from, to, 3, stride), relu(), normalized(to, to, 3))
        or chain(
          normalized(from, width, 1),
          relu(),
          normalized(width, width, 3, stride),
          relu(),
          normalized(width, to, 1)
        )
      net:add(residual(body, from ~= to and normalized(from, to, 1, stride))):add(relu())
      from = to
    end
  end
  return net:add(averaged(7, from, nn.Linear(from, 1000)))
end

local function resnet18()
  return resnet({ 2, 2, 2, 2 }, 1)
end

local function resnet50()
  return resnet({ 3, 4, 6, 3 }, 4)
end

-- Iandola et al., 2016, version 1.1
local function squeezenet()
  local net, from = chain(rectified(3, 64, 3, 2, 0)), 64
  for i, narrow in ipairs({ 16, 16, 32, 32, 48, 48, 64, 64 }) do
    if i <= 5 and i % 2 == 1 then
      net:add(pool(3, 2):ceil())
    end
    net:add(rectified(from, narrow, 1))
    net:add(side_by_side(rectified(narrow, 4 * narrow, 1), rectified(narrow, 4 * narrow, 3)))
    from = 8 * narrow
  end
  return net:add(rectified(from, 1000, 1)):add(averaged(13, 1000))
end

-- Szegedy et al., 2014, without the side classifiers and the response normalisation
local function googlenet()
  local net, from =
    chain(rectified(3, 64, 7, 2), pool(3, 2):ceil(), rectified(64, 64, 1), rectified(64, 192, 3)),
    192
  for i, widths in ipairs({
    { 64, 96, 128, 16, 32, 32 },
    { 128, 128, 192, 32, 96, 64 },
    { 192, 96, 208, 16, 48, 64 },
    { 160, 112, 224, 24, 64, 64 },
    { 128, 128, 256, 24, 64, 64 },
    { 112, 144, 288, 32, 64, 64 },
    { 256, 160, 320, 32, 128, 128 },
    { 256, 160, 320, 32, 128, 128 },
    { 384, 192, 384, 48, 128, 128 },
  }) do
    local one, before_three, three, before_five, five, pooled = unpack(widths)
    if i == 1 or i == 3 or i == 8 then
      net:add(pool(3, 2):ceil())
    end
    net:add(
      side_by_side(
        rectified(from, one, 1),
        chain(rectified(from, before_three, 1), rectified(before_three, three, 3)),
        chain(rectified(from, before_five, 1), rectified(before_five, five, 5)),
        chain(pool(3, 1, 1), rectified(from, pooled, 1))
      )
    )
    from = one + three + five + pooled
  end
  return net:add(averaged(7, from, nn.Linear(from, 1000)))
end

-- Simonyan and Zisserman, 2014
local function vgg16()
  local net, from = nn.Sequential(), 3
  for stage, to in ipairs({ 64, 128, 256, 512, 512 }) do
    for _ = 1, stage <= 2 and 2 or 3 do
      net:add(rectified(from, to, 3))
      from = to
    end
    net:add(pool(2, 2))
  end
  return net:add(classifier(512 * 7 * 7, 4096, 1000))
end

-- Johnson et al., 2016
local function style_transfer()
  local net = chain(normalized(3, 32, 9), relu())
  net:add(chain(normalized(32, 64, 3, 2), relu(), normalized(64, 128, 3, 2), relu()))
  for _ = 1, 5 do
    net:add(residual(chain(normalized(128, 128, 3), relu(), normalized(128, 128, 3))))
  end
  for _, to in ipairs({ 64, 32 }) do
    net:add(nn.SpatialFullConvolution(2 * to, to, 3, 3, 2, 2, 1, 1, 1, 1))
    net:add(nn.SpatialBatchNormalization(to)):add(relu())
  end
  return net:add(conv(32, 3, 9)):add(nn.Tanh())
end

-- Krizhevsky, 2014
local function alexnet()
  return chain(
    chain(rectified(3, 64, 11, 4, 2), pool(3, 2), rectified(64, 192, 5), pool(3, 2)),
    chain(rectified(192, 384, 3), rectified(384, 256, 3), rectified(256, 256, 3), pool(3, 2)),
    classifier(256 * 6 * 6, 4096, 1000)
  )
end

-- Lin et al., 2013, for CIFAR-10
local function network_in_network()
  local function block(from, wide, k, middle, to)
    return chain(rectified(from, wide, k), rectified(wide, middle, 1), rectified(middle, to, 1))
  end
  return chain(
    chain(block(3, 192, 5, 160, 96), pool(3, 2):ceil(), nn.Dropout(0.5)),
    chain(block(96, 192, 5, 192, 192), nn.SpatialAveragePooling(3, 3, 2, 2):ceil(), nn.Dropout(0.5)),
    block(192, 192, 3, 192, 10),
    averaged(8, 10)
  )
end

-- Zagoruyko and Komodakis, 2016: WRN-16-4
local function wide_resnet()
  local function activated(planes)
    return chain(nn.SpatialBatchNormalization(planes), relu())
  end
  local net, from = chain(conv(3, 16, 3):noBias()), 16
  for stage, to in ipairs({ 64, 128, 256 }) do
    local function body(planes, stride)
      return chain(conv(planes, to, 3, stride):noBias(), activated(to), conv(to, to, 3):noBias())
    end
    local stride = stage == 1 and 1 or 2
    net:add(activated(from)):add(residual(body(from, stride), conv(from, to, 1, stride):noBias()))
    net:add(residual(chain(activated(to), body(to, 1))))
    from = to
  end
  return net:add(activated(from)):add(averaged(8, from, nn.Linear(from, 10)))
end

-- Radford et al., 2015: the generator, trained through the discriminator
local function dcgan()
  local net, from = nn.Sequential(), 100
  for i, to in ipairs({ 512, 256, 128, 64, 3 }) do
    local stride, pad = i == 1 and 1 or 2, i == 1 and 0 or 1
    net:add(nn.SpatialFullConvolution(from, to, 4, 4, stride, stride, pad, pad):noBias())
    net:add(to == 3 and nn.Tanh() or chain(nn.SpatialBatchNormalization(to), relu()))
    from = to
  end
  for i, to in ipairs({ 64, 128, 256, 512 }) do
    net:add((i == 1 and conv or normalized)(from, to, 4, 2, 1)):add(nn.LeakyReLU(0.2, true))
    from = to
  end
  return net:add(conv(from, 2, 4, 1, 0)):add(nn.View(-1, 2))
end

-- Zhang et al., 2015: the small network over characters
local function crepe()
  local net = nn.Sequential()
  for i, k in ipairs({ 7, 7, 3, 3, 3, 3 }) do
    net:add(nn.TemporalConvolution(i == 1 and 70 or 256, 256, k)):add(relu())
    if i <= 2 or i == 6 then
      net:add(nn.TemporalMaxPooling(3))
    end
  end
  return net:add(classifier(34 * 256, 1024, 14))
end

-- Maturana and Scherer, 2015
local function voxnet()
  return chain(
    chain(nn.VolumetricConvolution(1, 32, 5, 5, 5, 2, 2, 2), nn.LeakyReLU(0.1, true)),
    chain(nn.VolumetricConvolution(32, 32, 3, 3, 3), nn.LeakyReLU(0.1, true)),
    chain(nn.VolumetricMaxPooling(2, 2, 2), nn.View(-1, 32 * 6 ^ 3)),
    chain(nn.Linear(32 * 6 ^ 3, 128), relu(), nn.Linear(128, 40))
  )
end

local PHOTO = { 1, 3, 224, 224 }

return {
  infer_resnet18 = { input = PHOTO, build = resnet18 },
  infer_resnet50 = { input = PHOTO, build = resnet50 },
  infer_squeezenet = { input = PHOTO, build = squeezenet },
  infer_googlenet = { input = PHOTO, build = googlenet },
  infer_vgg16 = { input = PHOTO, build = vgg16 },
  infer_style = { input = { 1, 3, 256, 256 }, build = style_transfer },
  train_alexnet = { input = { 16, 3, 224, 224 }, classes = 1000, build = alexnet },
  train_resnet50 = { input = { 4, 3, 224, 224 }, classes = 1000, build = resnet50 },
  train_nin = { input = { 32, 3, 32, 32 }, classes = 10, build = network_in_network },
  train_wide_resnet = { input = { 16, 3, 32, 32 }, classes = 10, build = wide_resnet },
  train_dcgan64 = { input = { 32, 100, 1, 1 }, classes = 2, build = dcgan },
  train_crepe = { input = { 16, 1014, 70 }, classes = 14, build = crepe },
  train_voxnet = { input = { 32, 1, 32, 32, 32 }, classes = 40, build = voxnet },
}
