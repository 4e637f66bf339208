"""Lua nn modules inside Python models."""

import copy

import pytest

import luatorch
from luatorch import nn, optim

NET = """require 'nn'
return nn.Sequential():add(nn.Linear(3, 4)):add(nn.BatchNormalization(4)):add(nn.Tanh()):float()"""


def headed(body):
    model = nn.Sequential()
    model.body, model.head = body, nn.Linear(4, 2)
    return model


@pytest.fixture
def model(lua):
    return headed(lua.execute(NET))


def native_twin(model):
    twin = headed(nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh()))
    twin.load_state_dict(model.state_dict())
    return twin


def train(model, x):
    optimizer = optim.SGD(model.parameters(), 0.1, 0.9)
    for _ in range(3):
        optimizer.zero_grad()
        model(x).sin().sum().backward()
        optimizer.step()


def assert_same_state(a, b):
    assert list(a.state_dict()) == list(b.state_dict())
    for x, y in zip(a.state_dict().values(), b.state_dict().values(), strict=True):
        assert x.shape == y.shape
        assert x.allclose(y, atol=1e-5)


def test_parameters_have_the_names_that_lua_gives(model):
    names = [name for name, _ in model.body.named_parameters()]
    assert names == list(model.body.lua.namedParameters()[1])
    assert names == ["0.weight", "0.bias", "1.weight", "1.bias"]
    assert "nn.Linear(3 -> 4)" in repr(model)


@pytest.mark.parametrize("dtype", [luatorch.float32, luatorch.float64])
def test_it_trains_and_evaluates_as_the_same_python_layers_do(model, dtype):
    twin, x = native_twin(model).to(dtype), luatorch.randn(5, 3, dtype=dtype)
    for each in (model.to(dtype), twin):
        each.get_parameter("body.1.bias").requires_grad_(False)
        train(each, x)
    assert_same_state(model, twin)
    assert model.state_dict()["body.1.num_batches_tracked"].item() == 3
    assert model.eval()(x).allclose(twin.eval()(x), atol=1e-5)


@pytest.mark.parametrize("assign", [False, True])
def test_loading_a_state_dict_reaches_lua(model, assign):
    twin, x = native_twin(model), luatorch.randn(5, 3)
    train(twin, x)
    model.load_state_dict(copy.deepcopy(twin.state_dict()), assign=assign)
    for each in (model, twin):
        train(each, x)
    assert_same_state(model, twin)


def test_copies_and_saved_models_are_independent(model, tmp_path):
    luatorch.save(model, tmp_path / "model.pth")
    copies = [copy.deepcopy(model), luatorch.load(tmp_path / "model.pth", weights_only=False)]
    twin, x = native_twin(model), luatorch.randn(5, 3)
    for each in copies:
        train(each, x)
    assert_same_state(model, twin)
    train(twin, x)
    for each in copies:
        assert_same_state(each, twin)


def test_a_torch7_file_is_fine_tuned_and_saved_again(model, tmp_path):
    path, x = tmp_path / "body.t7", luatorch.randn(5, 3)
    luatorch.save(model.body, path)
    tuned = headed(luatorch.load_lua(path))
    train(tuned, x)
    luatorch.save({"model": tuned.body.eval(), "epoch": 1}, path)
    again = nn.LuaModule(luatorch.load(path)["model"])
    assert not again.training
    assert again(x).equal(tuned.body(x))
    assert not again(x).equal(model.body.eval()(x))


def test_one_lua_module_is_one_submodule_and_other_values_stay_attributes(model, lua):
    model.again, model.table = model.body.lua, lua.eval("{}")
    assert model.again is model.body
    assert isinstance(model.table, luatorch.LuaObject)
    assert len(list(model.parameters())) == 6


def test_pythons_seed_and_state_cover_a_lua_layers_dropout(lua):
    model, x = nn.LuaModule(lua.require("nn").Dropout()), luatorch.ones(200).double()
    before = lua.eval("torch.getRNGState()")
    luatorch.manual_seed(5)
    state, first = luatorch.get_rng_state(), model(x)
    assert not model(x).equal(first)
    luatorch.set_rng_state(state)
    assert model(x).equal(first)
    assert lua.eval("torch.getRNGState()").equal(before)
