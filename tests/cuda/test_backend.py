"""What a Lua script meets on a GPU: its rules, its errors, files and workers."""

import pytest

import luatorch
from luatorch._native.library import kernels


@pytest.fixture(scope="module")
def runtime(new_runtime):
    return new_runtime()


@pytest.fixture
def gpu(runtime):
    runtime.execute("cutorch.setDevice(1) x = torch.CudaTensor({{3, 1, 2}, {4, 6, 5}})")
    return runtime


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x:add(x:float())", "invalid arguments: CudaTensor FloatTensor"),
        ("local _ = x + x:float()", "cannot compute torch.CudaTensor \\+ torch.FloatTensor"),
        ("torch.FloatTensor(x:storage())", "got torch.CudaStorage"),
        ("x:data()", "on a GPU"),
        ("x:storage():data()", "on a GPU"),
        ("torch.CudaStorage(4, torch.FloatStorage(4):data())", "storage on a GPU"),
        ("nn.Linear(3, 2):float():forward(x)", "same device"),
        ("nn.ReLU(true):float():forward(x)", "call its cuda\\(\\)"),
        ("nn.Linear(3, 2):cuda():forward(x:float())", "same device"),
        ("nn.MSECriterion():cuda():forward(x, x:float())", "same device"),
        ("x:cmul(x[1])", "inconsistent tensor size"),
        ("for _ = 1, 300 do assert(not pcall(x.cmul, x, x[1])) end error('alive')", "alive"),
        ("x:index(1, torch.LongTensor({3}))", "index out of range: 3"),
        ("cutorch.setDevice(99)", "invalid device ordinal 99"),
        ("cutorch.configure('fast', true)", "the settings are"),
        ("torch.CudaTensor(2^44)", "not enough memory on GPU 1"),
    ],
)
def test_mistakes_are_named_and_change_nothing(gpu, fallbacks, code, message):
    with pytest.raises(luatorch.LuaError, match=message):
        gpu.execute(code)
    assert (gpu.eval("x:sum()"), dict(fallbacks)) == (21, {})


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x:index(1, torch.CudaLongTensor({3}))", "index out of range: 3 in dimension 1"),
        ("x:gather(2, torch.CudaTensor({{0}, {1}}))", "Invalid index: 0"),
        ("nn.LookupTable(4, 2):cuda():forward(x)", "6 is not between 1 and 4"),
        ("nn.ClassNLLCriterion():cuda():forward(x, x[2][{{1, 2}}])", "class out of range: 4"),
        ("nn.BCECriterion():cuda():forward(x, x)", "between 0~1"),
        ("x:cudaInt():cdiv(x:cudaInt():zero())", "integer division by zero"),
    ],
)
def test_a_bad_value_on_the_device_is_an_error_at_the_next_wait(gpu, code, message):
    with pytest.raises(luatorch.LuaError, match=message):
        gpu.execute(code + " cutorch.synchronize()")
    assert gpu.eval("x:sum()") == 21


def test_running_out_of_memory_collects_and_tries_again(gpu, monkeypatch):
    import torch

    empty, limit = torch.empty, kernels.memory_in_use() + 3 * 2**20

    def scarce(*sizes, **options):
        if kernels.memory_in_use() + (array := empty(*sizes, **options)).nbytes > limit:
            raise torch.OutOfMemoryError("full")
        return array

    gpu.execute("collectgarbage() collectgarbage('stop')")
    monkeypatch.setattr(torch, "empty", scarce)
    gpu.execute("for _ = 1, 9 do torch.CudaTensor(2^18) torch.CudaTensor():resize(2^18) end")
    with pytest.raises(luatorch.LuaError, match="not enough memory on GPU 1: full"):
        gpu.execute("local kept = {} for i = 1, 99 do kept[i] = torch.CudaTensor(2^18) end")
    assert gpu.execute("collectgarbage('restart') return torch.CudaTensor(9):fill(1):sum()") == 9


def test_views_share_what_a_kernel_writes(gpu):
    gpu.execute("""
        local out = torch.CudaTensor(2, 2)
        local row, part = out[2], torch.CudaStorage(out:storage(), 3, 2)
        out:mm(x, x:t())
        assert(row[2] == 77 and part[1] == 28)
        part[2] = 1
        assert(out:sum() == 71 and out:storage():resize(9)[4] == 1 and row[1] == 28)
        x[1]:copy(x:view(-1)[{{2, 4}}])
        x[{2, 3}], x[x:eq(6)] = 7, 0
        x:apply(function(value) return -value end)
        assert(table.concat(x:view(-1):abs():totable()) == '124407')
        assert(torch.CudaByteStorage():string('abc'):string() == 'abc')
    """)


def test_a_kernel_without_a_version_is_counted(gpu, fallbacks):
    assert gpu.eval("x:t():cudaLong() * x:cudaLong()").tolist()[0] == [25, 27, 26]
    assert gpu.eval("torch.inverse(x * x:t()):type()") == "torch.CudaTensor"
    assert dict(gpu.eval("cutorch.hostFallbacks()").items()) == {"mm": 1, "inverse": 1}


def test_a_call_that_goes_to_the_host_is_not_applied_twice(gpu):
    gpu.execute("""
        local layer = nn.Linear(3, 2):cuda()
        layer.gradWeight:zero()
        layer.gradBias = torch.CudaTensor({0}):expand(2)
        layer:accGradParameters(x, torch.ones(2, 2):cuda())
        assert(layer.gradWeight:sum() == 42)
    """)


def test_half_precision_trains(gpu, fallbacks):
    code = """
        torch.manualSeed(1)
        local net = nn.Sequential():add(nn.SpatialConvolution(2, 3, 3, 3)):add(nn.ReLU(true))
        net:add(nn.SpatialBatchNormalization(3)):add(nn.SpatialMaxPooling(2, 2)):add(nn.View(3))
        net:add(nn.Linear(3, 4)):type(...)
        local input, loss = torch.randn(5, 2, 4, 4):type(...), nn.CrossEntropyCriterion():type(...)
        local weights, gradients = net:getParameters()
        local target = torch.Tensor(5):random(4):type(...)
        return select(2, optim.sgd(function()
          local value = loss:forward(net:forward(input), target)
          net:backward(input, loss:backward(net.output, target))
          return value, gradients
        end, weights))[1], gradients:norm()
    """
    half, single = (gpu.execute(code, f"torch.Cuda{name}Tensor") for name in ("Half", ""))
    assert (half, dict(fallbacks)) == (pytest.approx(single, 0.02), {})


def test_masks_drawn_on_the_device_follow_the_seed(gpu, fallbacks):
    gpu.execute("""
        cutorch.configure('hostMasks', false)
        local function draws(layer)
          cutorch.manualSeed(5)
          local input = torch.CudaTensor(4000):fill(-1)
          return layer:cuda():forward(input):clone(), layer:forward(input):clone()
        end
        for _, make in ipairs({nn.Dropout, function() return nn.RReLU(0.5, 1.5) end}) do
          local first, second = draws(make())
          assert(first:equal((draws(make()))) and not first:equal(second))
          assert(math.abs(first:mean() + 1) < 0.06 and first:std() > 0.2)
        end
        cutorch.configure('hostMasks', true)
    """)
    assert not fallbacks


@pytest.mark.parametrize("mode", ["cpu", "device"])
def test_a_saved_tensor_keeps_its_type_and_its_sharing(new_runtime, tmp_path, mode):
    gpu, path = luatorch.Runtime(cuda="cpu") if mode == "cpu" else new_runtime(), tmp_path / "x.t7"
    code = """
        require 'cutorch'
        local x = torch.CudaTensor({1, 2, 3})
        torch.save(..., {x, x[{{2, 3}}], x:cudaLong(), torch.CudaTensor()})
        local whole, part, longs, empty = unpack(torch.load(...))
        whole:float():zero()
        part:mul(2)
        return whole:sum(), whole:type(), longs:type(), empty:type()
    """
    names = "torch.CudaTensor", "torch.CudaLongTensor", "torch.CudaTensor"
    assert gpu.execute(code, path) == (11, *names)
    assert luatorch.Runtime(cuda="auto").eval("torch.load(...)[2]", path).tolist() == [2, 3]


@pytest.mark.parametrize("mode", ["cpu", "device"])
def test_layers_that_the_first_release_saved_come_back_as_cuda(new_runtime, tmp_path, mode):
    gpu, path = luatorch.Runtime(cuda="cpu") if mode == "cpu" else new_runtime(), tmp_path / "x.t7"
    code = """
        require 'cunn'
        local layer = nn.Linear(2, 1):float()
        local flat = layer:getParameters():fill(1)
        layer._type = 'torch.CudaTensor'
        torch.save(..., {flat, layer, torch.FloatTensor(1)})
        local weights, loaded, other = unpack(torch.load(...))
        weights:mul(2)
        return loaded:forward(torch.ones(2):cuda())[1], weights:type(), other:type()
    """
    assert gpu.execute(code, path) == (6, "torch.CudaTensor", "torch.FloatTensor")


def test_workers_share_device_tensors(gpu):
    gpu.execute("""
        local threads, shared, total = require('threads'), torch.CudaTensor(4, 8):zero(), 0
        threads.serialization('threads.sharedserialize')
        local pool = threads(2)
        for i = 1, 4 do
          pool:addjob(function()
            for _ = 1, 50 do shared[i]:add(1) end
            return shared[i] * 2
          end, function(row) total = total + row:sum() end)
        end
        pool:terminate()
        assert(total == 3200 and shared:sum() == 1600)
    """)


def test_several_gpus_are_said_to_be_one(new_runtime, capsys):
    new_runtime().execute("for _ = 1, 2 do nn.DataParallelTable(1):add(nn.Tanh(), {1, 2}) end")
    assert (
        capsys.readouterr().err == "luatorch: nn.DataParallelTable does all its work on one GPU\n"
    )


def test_variables_hold_cuda_tensors(gpu):
    gpu.execute("""
        local v = require('torch.autograd').Variable(x:clone(), {requires_grad = true})
        local total = (x + v * 2):sum()
        total:backward()
        assert(v.grad:type() == 'torch.CudaTensor' and v.grad:sum() == 12)
    """)


def test_tensors_stay_on_their_devices(gpu, engine):
    if engine.count() < 2:
        pytest.skip("needs a GPU more")
    gpu.execute("""
        local far = cutorch.withDevice(2, function() return x:clone() end)
        assert(far:getDevice() == 2 and far[1]:getDevice() == 2 and x.new():getDevice() == 0)
        assert((far * 2):getDevice() == 2 and x:zero():copy(far):sum() == 21)
    """)
    with pytest.raises(luatorch.LuaError, match=r"on GPU 1 and .* on GPU 2"):
        gpu.execute("x:add(cutorch.withDevice(2, function() return x:clone() end))")


def test_a_mode_that_cannot_be_had_says_why(engine, th):
    if not engine.simulated:
        with pytest.raises(luatorch.LuaError, match="uses a GPU already"):
            luatorch.Runtime(cuda="simulate").require("cutorch")
        return
    lua = luatorch.Runtime(cuda="auto")
    for _ in range(2):
        with pytest.raises(luatorch.LuaError, match=r"simulates a GPU already.*--cuda=cpu"):
            lua.require("cunn")
    assert "--cuda must be one of auto, gpu, cpu, simulate" in th("--cuda=yes").stderr


def test_geometric_takes_the_chance_of_success_as_in_cutorch(gpu):
    assert gpu.eval("torch.CudaTensor(20000):geometric(0.8):mean()") == pytest.approx(1.25, 0.02)


def test_one_class_converts_the_tensors_of_any_other(gpu):
    names = "torch.Tensor.type(x), torch.type(torch.Tensor.int(x)), torch.Tensor.type(3)"
    assert gpu.eval(names) == ("torch.CudaTensor", "torch.IntTensor", None)
