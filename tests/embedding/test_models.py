"""Lua models as Python holds them."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import luatorch


@pytest.fixture
def nn(lua):
    return lua.require("nn")


@pytest.fixture
def net(nn):
    return nn.Sequential().add(nn.Linear(3, 4)).add(nn.Tanh()).add(nn.Linear(4, 2))


def test_results_are_the_callers_own(nn, net):
    inputs = np.eye(3)
    outputs = [net.forward(x) for x in inputs]
    assert np.allclose(outputs, net(inputs))
    gradients = [net.backward(inputs, np.full((3, 2), scale)) for scale in (1.0, 2.0)]
    assert (2 * gradients[0]).allclose(gradients[1])
    split = nn.ConcatTable().add(nn.Tanh()).add(nn.Abs())
    first, second = (split["forward"](split, np.array([x])) for x in (-1.0, -2.0))
    assert (first[2].item(), second[2].item()) == (1, 2)


def test_the_output_field_stays_shared(net):
    net.forward(np.ones(3))
    output = net.output
    assert net.forward(np.zeros(3)).equal(output)


@pytest.mark.parametrize("wrap", [lambda net: net.forward, luatorch.nn.LuaModule])
def test_threads_get_their_own_answers(net, wrap):
    model, inputs = wrap(net), list(luatorch.randn(8, 200, 3).double())
    right = [model(x) for x in inputs]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda i: model(inputs[i % 8]).equal(right[i % 8]), range(400)))


def test_floats_are_converted_to_the_models_type(nn, net):
    x = np.float32([1, 2, 3])
    assert net.forward(x).equal(net.forward(x.astype(float)))
    outer = nn.Sequential().add(nn.JoinTable(1).float()).add(net.float())
    assert outer.forward([np.ones(1), np.ones(2, np.float16)]).dtype == luatorch.float32
    assert nn.MSECriterion().forward(x, x + 2) == 4
    with pytest.raises(luatorch.LuaError, match="LongTensor"):
        net.forward(np.arange(3))


def test_a_container_is_a_sequence_of_its_layers(nn, net):
    layers = [net.get(i) for i in (1, 2, 3)]
    assert list(net) == [net[0], net[np.int64(1)], net[-1]] == layers
    assert list(reversed(net)) == layers[::-1]
    assert layers[1] in net
    assert net[1:].forward(net[0].forward(np.ones(3))).equal(net.forward(np.ones(3)))
    net[1] = nn.ReLU()
    del net[-1]
    assert [repr(layer) for layer in net] == ["nn.Linear(3 -> 4)", "nn.ReLU"]
    assert repr(net) == str(net)
    with pytest.raises(IndexError, match="index 2 is out of range for 2 layers"):
        net[2]


def test_every_pass_converts_floats(nn):
    layer, x, gradient = nn.Linear(2, 1), np.ones(2, np.float32), np.ones(1, np.float32)
    layer.accGradParameters(x, gradient, 2)
    assert layer.gradWeight.tolist() == [[2, 2]]
    before = layer.bias.item()
    layer.accUpdateGradParameters(x, gradient, 1)
    assert layer.bias.item() == pytest.approx(before - 1)


def test_a_graphs_layers_are_not_replaced_by_index(lua, nn):
    graph = lua.execute("""require('nngraph')
        local x = nn.Identity()()
        return nn.gModule({ x }, { nn.Tanh()(x) })""")
    for layer in (nn.Abs(), None):
        with pytest.raises(TypeError, match="its method replace"):
            graph[1] = layer
    assert list(map(str, graph)) == ["nn.Identity", "nn.Tanh"]


def test_loaded_models_combine(net, tmp_path):
    luatorch.save(net[:2], tmp_path / "body.t7")
    luatorch.save(net[2], tmp_path / "head.t7")
    body, head = (luatorch.load_lua(tmp_path / name) for name in ("body.t7", "head.t7"))
    assert body.add(head).forward(np.ones(3)).equal(net.forward(np.ones(3)))


def test_a_closed_shared_runtime_is_replaced():
    closed = luatorch.Runtime.shared()
    closed.close()
    assert luatorch.Runtime.shared().eval("1") == 1


def test_a_pickled_custom_layer_runs_where_its_class_is_defined(lua, nn):
    lua.execute("""
        local Triple = torch.class('nn.Triple', 'nn.Module')
        function Triple:updateOutput(x) return x * 3 end
    """)
    model = luatorch.nn.LuaModule(nn.Sequential().add(nn.Triple()))
    assert pickle.loads(pickle.dumps(model))(luatorch.ones(1).double()).item() == 3
