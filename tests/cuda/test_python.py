"""Python's tensors, modules and files across devices."""

import copy
import io
import pickle

import pytest

import luatorch
from luatorch import nn
from luatorch._distributed import launch
from luatorch._tensor.placement import engine_arrays
from luatorch.autograd import Variable

pytestmark = pytest.mark.usefixtures("engine")


def test_a_tensor_says_where_it_is():
    x = luatorch.ones(2).cuda()
    assert (x.is_cuda, x.device, x.get_device()) == (True, luatorch.device("cuda:0"), 0)
    assert (x.type(), repr(x)) == ("torch.cuda.FloatTensor", "tensor([1., 1.], device='cuda:0')")
    assert x.cuda() is x is x.to("cuda") and not x.cpu().is_cuda
    assert isinstance(x, luatorch.cuda.FloatTensor) and not isinstance(x, luatorch.FloatTensor)
    made = x.new(3), x.new_zeros(1), luatorch.rand_like(x), luatorch.cuda.LongTensor([1]), x[:0] * 2
    assert all(tensor.is_cuda for tensor in (*made, x.cpu().type_as(x), x.double()))
    assert luatorch.cuda.is_available() and luatorch.cuda.current_device() == 0


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("x.numpy()", TypeError, "can't convert cuda:0 device type tensor to numpy"),
        ("x + x.cpu()", RuntimeError, "same device"),
        ("torch.cat([x.cpu(), x])", RuntimeError, "same device"),
        ("x.cpu()[x.long()]", RuntimeError, "indices should be either on cpu"),
        ("x[[2]]", IndexError, "index 2 is out of bounds"),
        ("x[x.long() + 1].tolist()", RuntimeError, "index 2 is out of bounds"),
        ("torch.nn.BCELoss()(x * 2, x).item()", RuntimeError, "input should be between 0 and 1"),
        ("x.to('cuda:99')", RuntimeError, "invalid device ordinal"),
    ],
)
def test_mistakes_are_named(code, kind, message):
    x = luatorch.ones(2, device="cuda")
    with pytest.raises(kind, match=message):
        eval(code, {"torch": luatorch, "x": x})
    assert x.tolist() == [1, 1]


def test_gradients_cross_devices():
    on_host, scale = Variable(luatorch.ones(2), requires_grad=True), luatorch.tensor(3.0)
    leaf, moved = Variable(luatorch.ones(2).cuda(), requires_grad=True), on_host.cuda()
    assert leaf.is_leaf and not moved.is_leaf
    (scale.requires_grad_() * moved * leaf).cpu().sum().backward()
    assert (on_host.grad.tolist(), leaf.grad.tolist(), scale.grad.item()) == ([3, 3], [3, 3], 2)
    assert leaf.grad.is_cuda and not (on_host.grad.is_cuda or scale.grad.is_cuda)


@pytest.mark.parametrize(
    "method",
    ["SGD(p, 0.1, 0.9, weight_decay=0.1, nesterov=True)", "Adam(p, amsgrad=True)", "AdamW(p)",
     "RMSprop(p, momentum=0.5, centered=True)", "Adagrad(p)"],
)  # fmt: skip
def test_training_resumes_on_another_device(fallbacks, method):
    def train(*devices):
        luatorch.manual_seed(1)
        net, x, state = (
            nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2)),
            luatorch.randn(4, 3),
            None,
        )
        net[0].bias.requires_grad_(False)  # its gradient is rounding error
        for device in devices:
            optimiser = eval(method, vars(luatorch.optim) | {"p": net.to(device).parameters()})
            if state:
                optimiser.load_state_dict(state)
            optimiser.zero_grad()
            (net(x.to(device)).tanh() ** 3).sum().backward()
            optimiser.step()
            state = optimiser.state_dict()
        return [value for x in net.state_dict().values() for value in x.flatten().tolist()]

    assert train("cpu", "cuda", "cuda", "cpu") == pytest.approx(train(*["cpu"] * 4), abs=1e-4)
    assert not fallbacks


def test_files_and_copies_keep_values_and_sharing():
    x, file = luatorch.arange(4.0).cuda(), io.BytesIO()
    luatorch.save({"whole": x, "part": x[2:], "none": x[:0]}, file)
    on_cpu, on_gpu = (luatorch.load(io.BytesIO(file.getvalue()), at) for at in (None, "cuda"))
    for loaded, is_cuda in ((on_cpu, False), (on_gpu, True), (copy.deepcopy(on_gpu), True)):
        loaded["part"].fill_(7)
        assert loaded["whole"].tolist() == [0, 1, 7, 7]
        assert [tensor.is_cuda for tensor in loaded.values()] == [is_cuda] * 3
    assert pickle.loads(pickle.dumps(x)).equal(x)


def test_dlpack_shares_with_pytorch_both_ways():
    import torch

    x, other = luatorch.zeros(2, 2, device="cuda"), luatorch.eye(2, device="cuda")
    theirs = torch.from_dlpack(x)
    luatorch._native.library.kernels.mm(x, other, other)  # would swap the memory if it could
    assert theirs.tolist() == [[1, 0], [0, 1]]
    back, _ = engine_arrays().borrow(luatorch.Tensor, theirs[:, 1], 1)
    back.add_(5)
    assert back.is_cuda and x.tolist() == [[1, 5], [0, 6]]
    if theirs.is_cuda:
        assert luatorch.from_dlpack(theirs).data_ptr() == theirs.data_ptr()


def test_tensors_and_modules_cross_to_lua(new_runtime):
    lua, x = new_runtime(), luatorch.ones(2, 3, device="cuda")
    assert lua.eval("torch.type((...):mul(2))", x) == "torch.CudaTensor"
    layer = nn.LuaModule(lua.eval("nn.Linear(3, 1):float()")).cuda()
    layer(x).sum().backward()
    assert layer.weight.grad.tolist() == [[4, 4, 4]] and layer.weight.grad.is_cuda
    assert lua.eval("torch.type((...).weight)", layer.cpu().lua) == "torch.FloatTensor"


def test_tf32_is_off_until_it_is_asked_for(engine):
    import torch

    def flags():
        return torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32

    assert flags() == (False, False)
    luatorch.backends.cudnn.allow_tf32 = True
    assert flags() == (True, True)
    luatorch.backends.cudnn.allow_tf32 = False


def test_each_rank_on_a_machine_takes_a_gpu_of_its_own(engine, monkeypatch):
    monkeypatch.setenv("MPI_LOCALRANKID", "3")
    monkeypatch.setattr(engine, "first", engine.first)
    monkeypatch.setattr(engine._choice, "number", None)
    engine.open(engine.simulated)
    assert (launch.local_rank(), engine.first) == (3, 1 + 3 % engine.count())
    luatorch.distributed.init_process_group()
    try:
        net = nn.parallel.DistributedDataParallel(nn.Linear(2, 1).cuda())
        net(luatorch.ones(3, 2, device="cuda")).sum().backward()
        luatorch.distributed.all_reduce(gradient := net.module.weight.grad)
        assert (gradient.tolist(), gradient.get_device()) == ([[3, 3]], engine.first - 1)
    finally:
        luatorch.distributed.destroy_process_group()
