"""Module, containers, init and utils. Each script runs on PyTorch too, and must say the same."""

import collections
import copy
import math

import pytest

import luatorch
from luatorch import nn

SCRIPTS = []


def script(function):
    SCRIPTS.append(function)
    return function


def sample(torch):
    nn = torch.nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.ReLU())
            self.register_buffer("seen", torch.zeros(2))
            self.register_buffer("scratch", torch.zeros(1), persistent=False)
            self.gain = nn.Parameter(torch.ones(2))
            self.heads = nn.ModuleList([nn.Linear(2, 1), nn.Linear(2, 1), self.body[0]])
            self.named = nn.ModuleDict({"b": nn.Tanh(), "a": nn.Linear(1, 1, bias=False)})
            self.extras = nn.ParameterList([torch.ones(1), nn.Parameter(torch.ones(2, 3))])
            self.register_parameter("absent", None)

    return Net()


def failure(call):
    with pytest.raises(Exception) as caught:
        call()
    kind = next(base for base in caught.type.__mro__ if base.__module__ == "builtins")
    return kind.__name__, str(caught.value)


def names(pairs):
    return [name for name, _ in pairs]


@script
def names_and_order(torch):
    net = sample(torch)
    yield names(net.named_parameters()), names(net.named_parameters("p", False))
    yield names(net.named_buffers()), names(net.named_modules()), names(net.named_children())
    yield list(net.state_dict()), net.state_dict()._metadata
    yield list(torch.nn.DataParallel(net).state_dict())
    yield net.heads, net.named, net.gain, net.get_submodule("body.1"), net.get_buffer("seen")
    net.body, net.seen, net.absent = torch.nn.Identity(), torch.ones(1), net.gain
    del net.heads, net.scratch
    yield list(net.state_dict()), list(copy.deepcopy(net).state_dict())
    yield torch.nn.ParameterDict({"b": torch.ones(1), "a": net.gain}).state_dict()


@script
def loading_state(torch):
    net = sample(torch)
    state = net.state_dict()
    yield net.load_state_dict(state)
    del state["gain"], state["body.1.num_batches_tracked"]
    state["other"] = state["body.0.other"] = torch.ones(1)
    yield net.load_state_dict(state, strict=False), net.load_state_dict(dict(state), False)
    state["seen"], state["body.0.bias"] = torch.ones(3), 1.5
    yield failure(lambda: net.load_state_dict(state)), failure(lambda: net.load_state_dict(net))[0]


@script
def containers(torch):
    nn = torch.nn
    net = nn.Sequential(collections.OrderedDict(a=nn.Tanh(), b=nn.ReLU(), c=nn.Sigmoid()))
    net[1] = nn.ELU()
    yield repr(net[1:]), net[-1], net.a, len(net), failure(lambda: net[3])[0]
    del net[0]
    yield repr(net.append(nn.Tanh()).insert(1, nn.ReLU()) + nn.Sequential(nn.SELU()))
    layers = nn.ModuleList(net)
    layers += [nn.Flatten()]
    yield layers.pop(0), layers[::2], failure(lambda: layers.append(3))[0]
    table = nn.ModuleDict([("x", nn.Tanh())])
    table.update({"y": nn.ReLU()})
    yield "x" in table, table.pop("x"), list(table.keys()), list(table.items())


@script
def modes_and_types(torch):
    net, visited = sample(torch), []
    gain = net.gain
    gain.grad = torch.ones(2)
    net.apply(lambda module: visited.append(type(module).__name__))
    yield visited, [module.training for module in net.eval().modules()]
    yield [x.dtype for x in net.double().state_dict().values()], net.gain is gain, gain.grad.dtype
    yield net.to("cpu").gain.dtype, net.to("cpu", torch.float32).seen.dtype
    net.zero_grad(False)
    yield repr(gain.grad), net.zero_grad(), gain.grad, net.requires_grad_(False).gain


@script
def hooks(torch):
    layer, log = torch.nn.Linear(2, 1), []
    for parameter in layer.parameters():
        torch.nn.init.constant_(parameter, 2)
    handles = [
        layer.register_forward_pre_hook(lambda _, args: args[0] * 3),
        layer.register_forward_hook(lambda _, args, output: output + args[0].sum()),
        layer.register_forward_hook(
            lambda _, a, k, output: -output, prepend=True, with_kwargs=True
        ),
        layer.register_full_backward_hook(lambda _, into, out: log.append((into, out))),
        layer.register_full_backward_hook(
            lambda _, into, out: (into[0] is not None and (into[0] * 5,)) or None
        ),
    ]
    x = torch.ones(2, requires_grad=True)
    for each in (x, x.detach()):
        (y := layer(each)).backward()
        yield y.item(), repr(x.grad), repr(log), repr(layer.weight.grad)
    for handle in handles:
        handle.remove()
    yield layer(x).item()


@script
def clipping(torch):
    a, b, utils = torch.ones(2), torch.ones(1), torch.nn.utils
    a.grad, b.grad = torch.tensor([3.0, -4]), torch.tensor([12.0])
    for options in ((20,), (6.5,), (3, math.inf), (1, 1)):
        yield utils.clip_grad_norm_([a, b, torch.ones(1)], *options), repr((a.grad, b.grad))
    yield utils.clip_grad_value_(a, 0.2), a.grad, utils.clip_grad_norm_([], 1)
    utils.vector_to_parameters(torch.arange(3.0), [a, b])
    yield utils.parameters_to_vector([b, a])


@script
def error_types(torch):
    nn, net, x, labels = torch.nn, sample(torch), torch.ones(2, 3), torch.tensor([0, 3])
    calls = [
        lambda: net(x),
        lambda: net.nothing,
        lambda: setattr(net, "gain", x),
        lambda: setattr(net, "body", x),
        lambda: net.register_buffer("a.b", x),
        lambda: net.register_buffer("gain", x),
        lambda: net.to(torch.int64),
        lambda: nn.Linear(2, 2)(x),
        lambda: nn.Linear(3, 2)(x.double()),
        lambda: nn.Conv1d(1, 1, 1)(x),
        lambda: nn.Conv1d(2, 1, 4)(x),
        lambda: nn.Conv2d(2, 1, 1)(x),
        lambda: nn.Conv2d(3, 2, 1, groups=2),
        lambda: nn.MaxPool1d(4)(x),
        lambda: nn.BatchNorm1d(3)(x[:1]),
        lambda: nn.BatchNorm1d(4)(x),
        lambda: nn.BatchNorm2d(3)(x),
        lambda: nn.LayerNorm(2)(x),
        lambda: nn.Embedding(3, 2)(labels),
        lambda: nn.Embedding(3, 2)(x),
        lambda: nn.LSTM(2, 2)(x),
        lambda: nn.LSTMCell(3, 2)(x, (x, x)),
        lambda: nn.ConvTranspose1d(2, 1, 1, 0)(x),
        lambda: nn.functional.layer_norm(x, [3], x[0, :1]),
        lambda: nn.ReLU()([1.0]),
        lambda: nn.Dropout(1.5),
        lambda: nn.ReLU(slope=1),
        lambda: nn.CrossEntropyLoss()(x, labels),
        lambda: nn.CrossEntropyLoss()(x, labels[:1]),
        lambda: nn.CrossEntropyLoss()(x, labels.float()),
        lambda: nn.BCELoss()(x * 2, x),
        lambda: nn.MSELoss(reduction="most")(x, x),
    ]
    yield from (failure(call)[0] for call in calls)


@pytest.mark.filterwarnings("ignore:Full backward hook")
@pytest.mark.parametrize("run", SCRIPTS, ids=lambda run: run.__name__)
def test_scripts_say_what_they_say_on_pytorch(pytorch, run):
    assert [repr(said) for said in run(luatorch)] == [repr(said) for said in run(pytorch)]


def test_a_failed_load_changes_nothing():
    layer = nn.Linear(2, 2)
    before = layer.weight.tolist()
    with pytest.raises(RuntimeError, match="size mismatch for bias"):
        layer.load_state_dict({"weight": luatorch.zeros(2, 2), "bias": luatorch.zeros(3)})
    assert layer.weight.tolist() == before


def test_changing_what_a_fused_node_needs_is_an_error():
    for layer in (nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Conv1d(3, 1, 1)):
        x = luatorch.randn(3, 2)
        y = layer(x)
        x += 1
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            y.sum().backward()


@pytest.mark.parametrize(("layer", "unit"), [(nn.Dropout(0.2), 1), (nn.Dropout2d(0.2), 4)])
def test_dropout_keeps_its_share_and_the_mean(layer, unit):
    luatorch.manual_seed(0)
    x = luatorch.ones(50, 40, 2, 2, requires_grad=True)
    (y := layer(x)).sum().backward()
    assert x.grad.equal(y)
    assert y.view(-1, unit).mean(1).unique().tolist() == [0, 1.25]
    assert y.mean().item() == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(
    "call",
    [
        "init.xavier_uniform_(x, 2)",
        "init.xavier_normal_(x, init.calculate_gain('tanh'))",
        "init.kaiming_uniform_(x, 0.5)",
        "init.kaiming_normal_(x, mode='fan_out', nonlinearity='relu')",
        "init.trunc_normal_(x, 1, 2, 0, 2)",
        "init.trunc_normal_(x, std=0.02)",
        "init.orthogonal_(x, 3)",
        "init.eye_(x.flatten(1).detach())",
        "nn.Linear(100, 200).weight",
        "nn.ConvTranspose2d(40, 80, 3).weight",
        "nn.LSTM(100, 50).weight_ih_l0",
        "nn.Embedding(100, 200).weight",
    ],
)
def test_initial_values_are_spread_as_pytorchs(pytorch, call):
    def spread(torch):
        torch.manual_seed(0)
        x = torch.nn.Parameter(torch.empty(40, 100, 5))
        values = eval(call, {"nn": torch.nn, "init": torch.nn.init, "x": x}).detach()
        return [values.std().item(), values.abs().mean().item()]

    assert spread(luatorch) == pytest.approx(spread(pytorch), rel=0.03)


@pytest.mark.parametrize("shape", [(3, 5), (5, 3)])
def test_orthogonal_values_are_orthogonal(shape):
    x = nn.init.orthogonal_(luatorch.empty(shape))
    assert (x @ x.T if shape[0] == 3 else x.T @ x).allclose(luatorch.eye(3), atol=1e-6)
