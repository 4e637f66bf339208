"""cudnn's recurrent layers, on the CPU, against PyTorch's with the same weights."""

import numpy as np
import pytest

import luatorch

pytorch = pytest.importorskip("torch")

KINDS = {
    "RNNReLU": ("RNN", {"nonlinearity": "relu"}),
    "RNNTanh": ("RNN", {}),
    "LSTM": ("LSTM", {}),
    "BLSTM": ("LSTM", {"bidirectional": True}),
    "GRU": ("GRU", {}),
    "BGRU": ("GRU", {"bidirectional": True}),
}


@pytest.fixture(scope="module")
def layers():
    return luatorch.Runtime().require("nn.recurrent.cudnn")


def in_cudnn_order(peer, pick):
    """All matrices, and then all biases."""
    named = list(peer.named_parameters())
    parts = [pick(x) for kind in ("weight", "bias") for name, x in named if kind in name]
    return pytorch.cat([x.flatten() for x in parts]).numpy()


def pair(layers, kind, batch_first=False):
    name, options = KINDS[kind]
    pytorch.manual_seed(1)
    peer = getattr(pytorch.nn, name)(3, 4, 2, batch_first=batch_first, **options).double()
    own = layers[kind](3, 4, 2, batch_first).double()
    own.weight.numpy()[:] = in_cudnn_order(peer, lambda x: x.detach())
    return own, peer


def agree(found, expected):
    np.testing.assert_allclose(found.numpy(), expected.detach().numpy(), atol=1e-12)


@pytest.mark.parametrize("form", ["time first", "batch first", "packed"])
@pytest.mark.parametrize("kind", KINDS)
def test_results_states_and_gradients(layers, kind, form):
    own, peer = pair(layers, kind, form == "batch first")
    counts = [3, 3, 2, 1, 1]
    shape = {"time first": (5, 3, 3), "batch first": (3, 5, 3), "packed": (10, 3)}[form]
    x = pytorch.randn(shape, dtype=float, requires_grad=True)
    names = ["hidden", "cell"] if "LSTM" in kind else ["hidden"]
    states = [
        pytorch.randn(2 * own.numDirections, 3, 4, dtype=float, requires_grad=True) for _ in names
    ]
    given, peers = x.detach().numpy(), x
    if form == "packed":
        given, peers = (
            [given, counts],
            pytorch.nn.utils.rnn.PackedSequence(x, pytorch.tensor(counts)),
        )
    y, last = peer(peers, tuple(states) if len(names) == 2 else states[0])
    results = [y.data if form == "packed" else y, *(last if len(names) == 2 else [last])]
    directions = [pytorch.randn_like(result) for result in results]
    pytorch.autograd.backward(results, directions)

    for name, state, direction in zip(names, states, directions[1:], strict=True):
        own[f"{name}Input"] = state.detach().numpy()
        own[f"grad{name.title()}Output"] = direction.numpy()
    for _ in range(2):
        agree(own.forward(given), results[0])
        agree(own.backward(given, directions[0].numpy(), 0.5), x.grad)
    for name, state, result in zip(names, states, results[1:], strict=True):
        agree(own[f"{name}Output"], result)
        agree(own[f"grad{name.title()}Input"], state.grad)
    np.testing.assert_allclose(
        own.gradWeight.numpy(), in_cudnn_order(peer, lambda p: p.grad), atol=1e-12
    )


def test_remembered_states_continue_a_sequence(layers):
    own, peer = pair(layers, "LSTM")
    own.rememberStates = True
    x = pytorch.randn(6, 2, 3, dtype=float)
    own.forward(x[:4].numpy())
    agree(own.forward(x[4:].numpy()), peer(x)[0][4:])
    own.resetStates()
    agree(own.forward(x.numpy()), peer(x)[0])


def test_weights_and_biases_are_views_by_gate(layers):
    own, peer = pair(layers, "BGRU")
    agree(own.weights()[4][5], peer.weight_hh_l1_reverse[4:8].flatten())
    agree(own.biases()[2][3], peer.bias_ih_l0_reverse[8:])


def test_dropout_between_layers_has_the_right_gradient(lua):
    error = lua.execute("""
        local layer = require('nn.recurrent.cudnn').GRU(3, 4, 3, false, 0.5):double()
        local x = torch.randn(4, 2, 3)
        local dropped = layer:forward(x):clone()
        layer:evaluate()
        assert(layer:forward(x):dist(dropped) > 0.01)
        layer:training()
        local forward = layer.updateOutput
        function layer:updateOutput(input) torch.manualSeed(1); return forward(self, input) end
        return nn.Jacobian.testJacobian(layer, x)
    """)
    assert error < 1e-8


def test_packing_and_padding(layers):
    own, x = layers["GRU"](1, 1, 1), np.arange(1.0, 13).reshape(3, 4, 1)
    packed = own.packPaddedSequence(x, [3, 1, 1], True)
    assert (packed[1].flatten().tolist(), list(packed[2])) == ([1, 5, 9, 2, 3], [3, 1, 1])
    padded, lengths = own.padPackedSequence(packed, True)
    assert (padded[..., 0].tolist(), list(lengths)) == (
        [[1, 2, 3], [5, 0, 0], [9, 0, 0]],
        [3, 1, 1],
    )


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("layer:forward(x[1])", "expected a time x batch x 3 tensor, got FloatTensor 2x3"),
        ("layer:backward(x, x)", "forward must run first"),
        ("layer.hiddenInput = x; layer:forward(x)", "a hiddenInput of size 1x2x4"),
        ("layer.mode = 'CUDNN_GRU'; layer:forward(x)", "call for 108 parameters, but it has 144"),
        ("layer:packPaddedSequence(x, {1, 2})", "sorted in decreasing order"),
    ],
)
def test_mistakes_are_named(lua, code, message):
    lua.execute(
        "layer, x = require('nn.recurrent.cudnn').LSTM(3, 4, 1), torch.FloatTensor(5, 2, 3)"
    )
    with pytest.raises(luatorch.LuaError, match=message):
        lua.execute(code)


def test_a_saved_layer_runs_with_no_gpu_package(layers, tmp_path):
    own, peer = pair(layers, "BLSTM")
    luatorch.save(own, tmp_path / "layer.t7")
    lua, x = luatorch.Runtime(), pytorch.randn(3, 2, 3, dtype=float)
    agree(luatorch.load_lua(tmp_path / "layer.t7", runtime=lua).forward(x.numpy()), peer(x)[0])
    assert lua.eval("rawget(_G, 'cudnn')") is None


def test_the_sample_in_cudnns_saved_form(lua, shared):
    model, sample = (
        luatorch.load_lua(shared / "models" / name, runtime=lua)
        for name in ("blstm.t7", "blstm_io.t7")
    )
    assert model.forward(sample["x"]).allclose(sample["y"], atol=1e-6)
