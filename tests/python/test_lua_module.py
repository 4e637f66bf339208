"""A Lua nn module as a node of the graph."""

import pytest

import luatorch as torch
from luatorch._lua.autograd.module import call_module
from luatorch.autograd import gradcheck


@pytest.fixture
def build(lua):
    lua.execute("require 'nn'; torch.manualSeed(1)")

    def make(source):
        module = lua.eval(source)
        tensors, keys = module.namedParameters()
        return module, [tensors[key].detach().requires_grad_() for key in keys]

    return make


def sample(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator(), requires_grad=True)


def test_a_module_may_be_used_twice_in_one_graph(build):
    net, parameters = build(
        "nn.Sequential():add(nn.ReLU(true)):add(nn.Linear(3, 3)):add(nn.Tanh())"
    )

    def twice(x, *weights):
        return call_module(net, call_module(net, x, weights), weights)

    assert gradcheck(twice, [sample(2, 3), *parameters])


def test_tables_go_in_and_come_out(build):
    net, _ = build("nn.ConcatTable():add(nn.CMulTable()):add(nn.SelectTable(2))")
    assert gradcheck(lambda a, b: call_module(net, [a, b * 2], []), [sample(3), sample(3)])


@pytest.mark.parametrize("shared", ["'weight'", "'weight', 'gradWeight'"])
def test_a_shared_parameter_gets_the_sum(build, shared):
    net, parameters = build(
        f"(function(a) return nn.Sequential():add(a):add(a:clone({shared})) end)(nn.Linear(2, 2))"
    )
    assert len(parameters) == 3
    assert gradcheck(lambda x, *weights: call_module(net, x, weights), [sample(2), *parameters])


def test_backward_sees_the_noise_and_the_mode_of_its_own_call(build):
    net, _ = build("nn.Dropout(0.5)")
    x = torch.ones(50, dtype=torch.float64, requires_grad=True)
    first, second = call_module(net, x, []), call_module(net, x, [])
    net.evaluate()
    assert not first.equal(second)
    for out in (first, second):
        assert torch.autograd.grad(out.sum(), x)[0].equal(out)
    assert net["train"] is False


def test_a_changed_parameter_is_noticed(build):
    net, parameters = build("nn.Linear(2, 2)")
    out = call_module(net, sample(2), parameters).sum()
    with torch.no_grad():
        parameters[0].add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        out.backward()


def test_a_missing_gradient_is_an_error(build):
    net, parameters = build("nn.Linear(2, 2)")
    net["gradInput"] = None
    call_module(net, sample(2).detach(), parameters).sum().backward()
    assert parameters[1].grad.tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="gave no gradInput"):
        call_module(net, sample(2), parameters).sum().backward()
