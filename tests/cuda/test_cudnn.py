"""cudnn beyond its layers' arithmetic, on the CPU and on a GPU."""

import pytest

import luatorch


@pytest.fixture(scope="module", params=["cpu", "device"])
def gpu(request):
    if request.param == "device":
        return request.getfixturevalue("new_runtime")()
    runtime = luatorch.Runtime(cuda="cpu")
    runtime.execute("require 'cudnn'")
    return runtime


def test_grouped_weights_are_drawn_once(gpu):
    gpu.execute("""
        torch.manualSeed(3)
        local layer = cudnn.SpatialConvolution(4, 6, 3, 3, 1, 1, 1, nil, 2)
        torch.manualSeed(3)
        assert(layer.weight:equal(torch.Tensor(6, 2, 3, 3):uniform(-1 / 6, 1 / 6)))
        assert(layer.padW == 1 and layer.padH == 0)
        assert(cudnn.VolumetricConvolution(1, 1, 3, 3, 3, 1, 1, 1, 1).padH == 1)
        local largest = cudnn.TemporalConvolution(20, 30, 2).weight:max()
        assert(largest > 0.049 and largest <= 0.05)
    """)


def test_convert_gives_each_package_its_meaning(gpu):
    gpu.execute("""
        local net = nn.Sequential():add(nn.SpatialConvolutionMM(1, 2, 2, 2)):add(nn.SoftMax())
        local x = torch.rand(1, 1, 3, 3):cuda()
        local by_pixel = net:cuda():forward(x):clone()
        assert(math.abs(cudnn.convert(net, cudnn):forward(x):sum() - 1) < 1e-6)
        assert(torch.type(net:get(1)) == 'cudnn.SpatialConvolution')
        assert(cudnn.convert(net, nn):forward(x):equal(by_pixel))
    """)


def test_benchmark_reaches_the_back_end(gpu):
    for value in (True, False):
        gpu.globals.cudnn.benchmark = value
        assert gpu.eval("cudnn.benchmark, cutorch.configure('benchmark')") == (value, value)


def test_functional_agrees_with_the_layers(gpu):
    gpu.execute("""
        local F, handle, x = cudnn.functional, cudnn.getHandle(), torch.randn(2, 3, 6, 5):cuda()
        local function agree(a, b) assert(a:isSameSizeAs(b) and a:dist(b) < 1e-5) end
        local y, dx = x.new(), x.new()
        local cases = { MaxPooling2D = cudnn.SpatialMaxPooling(2, 3, 1, 2, 0, 1):ceil(),
                        AveragePooling2D = cudnn.SpatialAveragePooling(2, 3, 1, 2, 0, 1):ceil() }
        for name in ('ReLU Tanh Sigmoid SoftMax LogSoftMax'):gmatch('%S+') do
          cases[name] = cudnn[name]()
        end
        for name, layer in pairs(cases) do
          F[name .. '_updateOutput'](handle, x, y, 3, 2, 2, 1, 1, 0, true)
          agree(y, layer:cuda():forward(x))
          local dy = y:clone():uniform()
          F[name .. '_updateGradInput'](handle, x, y, dy, dx, 3, 2, 2, 1, 1, 0, true)
          agree(dx, layer:backward(x, dy))
        end
        local layer = cudnn.SpatialConvolution(3, 2, 2, 3, 1, 2, 0, 1):cuda()
        F.Convolution2D_updateOutput(handle, x, layer.weight, y, 2, 1, 1, 0)
        F.bias2D_updateOutput(handle, layer.bias, y)
        agree(y, layer:forward(x))
        F.Convolution2D_updateGradInput(handle, x, layer.weight, y, y, dx, 2, 1, 1, 0)
        agree(dx, layer:backward(x, y, 0.5))
        local dw, db = layer.weight:clone(), layer.bias:clone()
        F.Convolution2D_accGradParameters(handle, x, dw, y, 2, 1, 1, 0, 0.5, 0)
        F.bias2D_accGradParameters(handle, y, db, 0.5, 0)
        agree(dw, layer.gradWeight)
        agree(db, layer.gradBias)
    """)


@pytest.mark.parametrize("kind", ["RNNTanh", "RNNReLU", "BLSTM", "GRU"])
def test_recurrent_layers_train_on_the_device(gpu, kind):
    gpu.execute(f"""
        local layer, x = cudnn.{kind}(3, 4, 2, true), torch.randn(2, 5, 3)
        local twin, before = layer:clone():double(), cutorch.hostFallbacks()
        local y = layer:forward(x:cuda())
        assert(torch.type(y) == 'torch.CudaTensor' and y:double():dist(twin:forward(x)) < 1e-5)
        assert(layer:backward(x:cuda(), y):double():dist(twin:backward(x, twin.output)) < 1e-5)
        assert(layer.gradWeight:double():dist(twin.gradWeight) < 1e-4)
        assert(tablex.deepcompare(before, cutorch.hostFallbacks()))
    """)


def test_convert_leaves_a_single_layer_as_it_is(gpu):
    gpu.execute("""
        local layer = nn.SpatialConvolution(1, 1, 1, 1):cuda()
        local twin = cudnn.convert(layer, cudnn)
        assert(torch.type(layer) == 'nn.SpatialConvolution' and rawequal(twin.weight, layer.weight))
        assert(torch.type(twin) == 'cudnn.SpatialConvolution')
    """)
