"""GPU-only scripts under `--cuda=cpu`."""

import pytest

import luatorch


@pytest.fixture(scope="module")
def shared():
    runtime = luatorch.Runtime(cuda="cpu")
    runtime.execute("require 'cudnn' require 'nngraph' require 'optim'")
    return runtime


@pytest.fixture
def gpu(shared):
    shared.execute("""
        torch.setdefaulttensortype('torch.DoubleTensor')
        x = torch.CudaTensor({{3, 1, 2}, {4, 6, 5}})
        function show(t) return torch.type(t):sub(7) .. ' ' ..
          table.concat(t:contiguous():view(-1):totable(), ',') end
        function network(p)
          torch.manualSeed(1)
          return nn.Sequential():add(p.SpatialConvolution(2, 4, 3, 3, 1, 1, 1, 1))
            :add(p.SpatialBatchNormalization(4)):add(p.ReLU(true))
            :add(p.SpatialMaxPooling(2, 2)):add(p.SpatialAveragePooling(2, 2, 2, 2))
            :add(nn.View(4)):add(nn.Dropout(0.1)):add(nn.Linear(4, 3)):add(p.LogSoftMax())
        end
    """)
    return shared


def test_th_says_once_that_it_uses_the_cpu(th):
    result = th("--cuda=cpu", "-e", "require 'cutorch' require 'cunn' require 'cudnn' print(1)")
    assert (result.returncode, result.stdout.strip()) == (0, "1")
    assert result.stderr == "luatorch: --cuda=cpu: this script's CUDA work runs on the CPU\n"


def test_the_mode_is_opt_in_and_readable(gpu, monkeypatch):
    monkeypatch.delenv("LUATORCH_CUDA", raising=False)
    monkeypatch.setattr("luatorch._device.started", None)
    monkeypatch.setattr("luatorch._device._DRIVER_FILES", ())
    lua = luatorch.Runtime()
    assert (lua.cuda, lua.eval("require('luatorch.cuda').mode")) == (None, "auto")
    assert (gpu.cuda, gpu.eval("require('luatorch.cuda').mode")) == ("cpu", "cpu")
    with pytest.raises(luatorch.LuaError, match="--cuda=cpu"):
        lua.require("cunn")
    with pytest.raises(ValueError, match="one of auto, gpu, cpu, simulate"):
        luatorch.Runtime(cuda="yes")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x[2]", "CudaTensor 4,6,5"),
        ("x[{{}, 1}] * 2 + 1", "CudaTensor 7,9"),
        ("x.new(2):fill(1)", "CudaTensor 1,1"),
        ("x:split(2, 2)[2]", "CudaTensor 2,5"),
        ("torch.cat({x[1], x[1]})", "CudaTensor 3,1,2,3,1,2"),
        ("torch.mm(x, x:t())", "CudaTensor 14,28,28,77"),
        ("x[1]:float()", "FloatTensor 3,1,2"),
        ("x[1]:cudaLong():long()", "LongTensor 3,1,2"),
        ("torch.ones(1):type('torch.CudaTensor')", "CudaTensor 1"),
        ("torch.ones(1):typeAs(x)", "CudaTensor 1"),
        ("torch.ones(1):cudaHalf():cudaDouble()", "CudaDoubleTensor 1"),
        ("torch.CudaTensor(x:storage(), 2, 2)", "CudaTensor 1,2"),
        ("x[1]:gt(1)", "CudaByteTensor 1,0,1"),
        ("x[1]:clone():cmul(x[1]:gt(1))", "CudaTensor 3,0,2"),
        ("select(2, x:max(2))", "CudaLongTensor 1,2"),
        ("select(2, x:max(2)):eq(torch.CudaTensor({1, 2.5}))", "CudaByteTensor 1,0"),
        ("select(2, torch.max(x.new(), x.new(), x, 2))", "CudaTensor 1,2"),
        ("select(2, torch.sort(x.new(), torch.LongTensor(), x[1]))", "LongTensor 2,3,1"),
        ("torch.multinomial(x.new(), torch.CudaTensor({0, 1}), 1)", "CudaTensor 2"),
        ("torch.multinomial(torch.CudaTensor({0, 1}), 1)", "CudaLongTensor 2"),
        ("x:index(2, torch.CudaTensor({3}))", "CudaTensor 2,5"),
        ("x.new():index(x, 2, torch.CudaLongTensor({3}))", "CudaTensor 2,5"),
        ("x:gather(2, torch.CudaTensor({{2}, {3}}))", "CudaTensor 1,5"),
        ("x[1]:scatter(1, torch.CudaTensor({2}), 9)", "CudaTensor 3,9,2"),
        ("x:float()[x:gt(4)]", "FloatTensor 6,5"),
        ("x[x:gt(4)]", "CudaTensor 6,5"),
        ("x[1][torch.CudaTensor({1, 0, 1})]", "CudaTensor 3,2"),
        ("x[1]:maskedFill(torch.CudaTensor({1, 0, 1}), 0)", "CudaTensor 0,1,0"),
        ("(function() x[x:gt(2)] = 0 return x end)()", "CudaTensor 0,1,2,0,0,0"),
        ("torch.deserialize(torch.serialize(x[1]))", "CudaTensor 3,1,2"),
        ("cutorch.createCudaHostTensor(1):copyAsync(x[{1, {1}}])", "FloatTensor 3"),
    ],
)
def test_types_and_values(gpu, expression, expected):
    assert gpu.eval(f"show({expression})") == expected


def test_moving_between_devices_copies(gpu):
    gpu.execute("""
        local host = x:float()
        host:cuda():zero()
        x:zero()
        assert(host:sum() == 21 and rawequal(x:cuda(), x) and rawequal(host:float(), host))
        assert(torch.isTypeOf(x, 'torch.CudaTensor') and not torch.isTypeOf(x, 'torch.FloatTensor'))
        assert(torch.type(x:storage()) == 'torch.CudaStorage' and #x:storage() == 6)
        assert(torch.type(x:size()) == 'torch.LongStorage' and (#x)[2] == 3)
        assert(tostring(x):find('[torch.CudaTensor of size 2x3]', 1, true))
        assert(tostring(x:storage()):find('[torch.CudaStorage of size 6]', 1, true))
    """)


def test_the_default_type_can_be_cuda(gpu):
    gpu.execute("torch.setdefaulttensortype('torch.CudaTensor')")
    assert gpu.eval("show(torch.range(1, 2))") == "CudaTensor 1,2"
    assert gpu.eval("network(nn):forward(torch.rand(2, 2, 4, 4)):type()") == "torch.CudaTensor"


def test_training_gives_the_numbers_of_float_tensors(gpu):
    gpu.execute("""
        function train(package, move)
          local net, loss = move(network(package)), move(nn.ClassNLLCriterion())
          local input, target = move(torch.randn(3, 2, 4, 4)), move(torch.Tensor({1, 3, 2}))
          net = net:clone()
          local weights, gradients = net:getParameters()
          local state = {}
          for _ = 1, 3 do
            optim.adam(function()
              gradients:zero()
              local value = loss:forward(net:forward(input), target)
              net:backward(input, loss:backward(net.output, target))
              return value, gradients
            end, weights, state)
          end
          return show(weights), torch.type(net:get(1))
        end
    """)
    cuda, layer = gpu.eval("train(cudnn, function(v) return v:cuda() end)")
    host, _ = gpu.eval("train(nn, function(v) return v:float() end)")
    assert cuda == host.replace("Float", "Cuda")
    assert layer == "cudnn.SpatialConvolution"


def test_groups_and_cudnn_arguments(gpu):
    gpu.execute("""
        local grouped = cudnn.SpatialConvolution(4, 6, 3, 3, 1, 1, 0, 0, 2):fastest():cuda()
        grouped:setMode(1, 1, 1)
        local half, input = nn.SpatialConvolution(2, 3, 3, 3):cuda(), torch.rand(4, 5, 5):cuda()
        half.weight:copy(grouped.weight[{{4, 6}}])
        half.bias:copy(grouped.bias[{{4, 6}}])
        assert(grouped:forward(input)[{{4, 6}}]:dist(half:forward(input[{{3, 4}}])) < 1e-5)
        assert(cudnn.SpatialAveragePooling(2, 2):cuda():forward(input):size(2) == 2)
        assert(show(cudnn.ClippedReLU(2):cuda():forward(x[1])) == 'CudaTensor 2,1,2')
        local loss = cudnn.SpatialCrossEntropyCriterion():cuda()
        local scores, labels = torch.zeros(2, 4, 3, 3):cuda(), torch.ones(2, 3, 3):cuda()
        assert(math.abs(loss:forward(scores, labels) - math.log(4)) < 1e-5)
        assert(loss:backward(scores, labels):isSameSizeAs(scores))
    """)
    with pytest.raises(luatorch.LuaError, match="divisible by groups"):
        gpu.execute("cudnn.SpatialConvolution(4, 6, 3, 3, 1, 1, 0, 0, 4)")


@pytest.mark.parametrize("sizes", [(2, 5, 3), (1, 3)])
def test_a_padded_temporal_convolution_sees_zero_frames_at_both_ends(gpu, lua, tmp_path, sizes):
    code = """
        local path, input = ..., torch.randn(select(2, ...)):cuda()
        local layer = cudnn.TemporalConvolution(3, 4, 3, 2, 2):cuda():clone()
        local plain = nn.TemporalConvolution(3, 4, 3, 2):cuda():share(layer, 'weight', 'bias')
        local padded = nn.Sequential():add(nn.Padding(1, -2, 2)):add(nn.Padding(1, 2, 2))
        padded:add(plain):cuda()
        assert(layer:forward(input):dist(padded:forward(input)) < 1e-5)
        local gradOutput = plain.output:clone():normal()
        assert(layer:backward(input, gradOutput):dist(padded:backward(input, gradOutput)) < 1e-5)
        assert(layer.gradWeight:dist(plain.gradWeight) < 1e-5)
        assert(layer.gradBias:dist(plain.gradBias) < 1e-5)
        torch.save(path, {layer, input, layer.output:clone()})
    """
    path = str(tmp_path / "layer.t7")
    gpu.execute(code, path, *sizes)
    assert lua.execute("local t = torch.load(...) return t[1]:forward(t[2]):equal(t[3])", path)


@pytest.mark.parametrize(
    ("kind", "pixels"), [("Spatial", (1, 3)), ("Spatial", (2, 2)), ("Volumetric", (2, 1, 3))]
)
@pytest.mark.parametrize("batch", [1, 2])
def test_layers_over_pixels_agree_with_those_over_rows(gpu, kind, pixels, batch):
    code = """
        local kind, batch, pixels = ..., select(2, ...), {select(3, ...)}
        local input = torch.randn(batch, 4, unpack(pixels)):cuda()
        local target = torch.Tensor(batch, unpack(pixels)):random(4):cuda()
        local function rows(x) return x:view(batch, 4, -1):transpose(2, 3):clone():view(-1, 4) end
        local function agree(ours, plain)
            assert(ours:isSameSizeAs(input) and rows(ours):dist(plain) < 1e-5)
        end

        local weights = torch.range(1, 4)
        local loss = cudnn.convert(cudnn[kind .. 'CrossEntropyCriterion'](weights), cudnn):cuda()
        local plain, labels = nn.CrossEntropyCriterion(weights):cuda(), target:view(-1)
        assert(math.abs(loss:forward(input, target) - plain:forward(rows(input), labels)) < 1e-5)
        agree(loss:backward(input, target), plain:backward(rows(input), labels))

        for _, name in ipairs({'SoftMax', 'LogSoftMax'}) do
            local layer, twin = cudnn[kind .. name]():cuda(), nn[name]():cuda()
            agree(layer:forward(input), twin:forward(rows(input)))
            agree(layer:backward(input, input), twin:backward(rows(input), rows(input)))
        end
    """
    gpu.execute(code, kind, batch, *pixels)


def test_convert_goes_both_ways(gpu):
    gpu.execute("""
        local input = nn.Identity()()
        local net = nn.gModule({input}, {nn.Tanh()(network(nn)(input))})
        cudnn.convert(net, cudnn, function(layer) return torch.type(layer) == 'nn.ReLU' end)
        assert(#net:findModules('cudnn.Tanh') == 1 and #net:findModules('nn.ReLU') == 1)
        assert(#net:findModules('cudnn.SpatialBatchNormalization') == 1)
        for _, layer in ipairs(cudnn.convert(net, nn):listModules()) do
          assert(torch.type(layer):find('^nn%.'))
        end
    """)


def test_checkpoints_come_back_as_cuda_and_load_without_the_mode(gpu, lua, tmp_path):
    path = tmp_path / "net.t7"
    expected = gpu.execute(
        """
        local net, input = network(cudnn):cuda(), torch.rand(2, 2, 4, 4):cuda()
        net:evaluate()
        torch.save(..., {net = net, input = input})
        local again = torch.load(...).net
        assert(show(again:forward(input)) == show(net:forward(input)))
        return show(net.output)
        """,
        str(path),
    )
    assert b"cudnn" not in path.read_bytes()
    output = lua.execute("local c = torch.load(...) return c.net:forward(c.input)", str(path))
    assert gpu.eval("show(...)", output) == expected.replace("Cuda", "Float")


def test_cutorch_calls(gpu):
    gpu.execute("""
        cutorch.manualSeed(7, 1)
        local state, first = cutorch.getRNGState(), x:uniform():sum()
        cutorch.setRNGState(state)
        assert(x:uniform():sum() == first and cutorch.initialSeed() == 7)
        assert(cutorch.withDevice(2, cutorch.getDevice) == 2 and x:getDevice() == 1)
        assert(not pcall(cutorch.withDevice, 2, error) and cutorch.getDevice() == 1)
        assert(not pcall(cutorch.setDevice, 0))
        local free, total = cutorch.getMemoryUsage(1)
        assert(free > 0 and free <= total)
        assert(total == cutorch.getDeviceProperties(1).totalGlobalMem)
    """)
