"""A Lua module that is run or changed between the two passes of a graph."""

import pytest

import luatorch as torch
from luatorch import nn


@pytest.fixture
def net(lua):
    return lua.execute("""
        require 'nn'
        return nn.Sequential():add(nn.Linear(2, 2)):add(nn.Tanh()):add(nn.Linear(2, 1)):float()
    """)


def test_wrappers_that_share_layers_keep_their_own_states(net):
    whole, part = nn.LuaModule(net), nn.LuaModule(net[:2])
    x = torch.ones(1, 2, requires_grad=True)
    (expected,) = torch.autograd.grad(whole(x).sum(), x)
    loss = whole(x).sum()
    part(torch.full((1, 2), -9.0))
    assert torch.autograd.grad(loss, x)[0].equal(expected)


def test_a_direct_forward_before_backward_is_an_error(net):
    loss = nn.LuaModule(net)(torch.ones(1, 2)).sum()
    net.forward(torch.zeros(1, 2))
    with pytest.raises(torch.LuaError, match="has run again outside the graph"):
        loss.backward()


def test_a_nan_is_not_taken_for_another_run(net):
    model = nn.LuaModule(net)
    model(torch.tensor([[float("nan"), 0], [1, 1]])).sum().backward()
    assert next(model.parameters()).grad.isnan().any()


def test_a_layer_that_is_added_later_is_an_error(lua, net):
    model = nn.LuaModule(net)
    net.add(lua.eval("nn.Linear(1, 1):float()"))
    with pytest.raises(RuntimeError, match="gained parameters"):
        model(torch.ones(1, 2)).sum().backward()
