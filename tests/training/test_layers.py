"""Every record of a layer or loss, against PyTorch and against finite differences."""

import copy
import pickle
import re

import numpy as np
import pytest
from layer_records import ACTIVATIONS, EDGES, LAYERS

import luatorch

pytestmark = pytest.mark.filterwarnings("ignore:.*(reduction|size_average|padding='same')")
records = pytest.mark.parametrize("record", LAYERS, ids=[record[0] for record in LAYERS])
# PyTorch shows these with other words, or leaves options out.
OWN_REPR = re.compile(
    r"Threshold|ReLU6|Hard(sig|swish)|Upsample|AvgPool[12]d\([23]|RNN\(|True, True"
)


def build(torch, expression):
    layer = eval(expression, {"torch": torch, "nn": torch.nn, "F": torch.nn.functional})
    random = np.random.default_rng(2)
    if isinstance(layer, torch.nn.Module):
        for tensor in layer.double().state_dict().values():
            if tensor.is_floating_point() and "Loss" not in expression:
                low = 0.5 if tensor.ndim == 1 else -1
                tensor.copy_(torch.tensor(random.uniform(low, 1, tuple(tensor.shape))))
    return layer


def arguments(torch, specifications, leaves, random):
    def make(spec):
        if isinstance(spec, list):
            return tuple(arguments(torch, spec, leaves, random))
        if isinstance(spec, np.ndarray):
            return torch.tensor(spec)
        leaves.append(torch.tensor(random.normal(size=spec), requires_grad=True))
        return leaves[-1] * 1  # In-place layers may not change a leaf.

    return [make(spec) for spec in specifications]


def flat(value):
    return [x for part in value for x in flat(part)] if isinstance(value, tuple) else [value]


def observe(torch, record, order):
    """The outputs, the gradients of this order, and the state that is left."""
    layer, leaves, random = build(torch, record[0]), [], np.random.default_rng(3)
    found = flat(layer(*arguments(torch, record[1:], leaves, random)))
    leaves += [x for x in getattr(layer, "parameters", list)() if x.requires_grad]
    results = [x for x in found if x.requires_grad]
    for remaining in reversed(range(order if results else 0)):
        seeds = [torch.tensor(random.normal(size=tuple(x.shape))) for x in results]
        loss = sum((x * x * seed).sum() for x, seed in zip(results, seeds, strict=True))
        results = torch.autograd.grad(
            loss, leaves, create_graph=remaining > 0, materialize_grads=True
        )
        found += results
    state = getattr(layer, "state_dict", dict)()
    return list(state), [x.detach().numpy() for x in [*found, *state.values()]]


def assert_alike(ours, theirs, tolerance=1e-9):
    assert ours[0] == theirs[0]
    for a, b in zip(ours[1], theirs[1], strict=True):
        np.testing.assert_allclose(a, b, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("order", [1, 2])
@records
def test_values_gradients_and_state_agree_with_pytorch(pytorch, record, order):
    # PyTorch holds a sixth as a float there, and has no second derivative.
    coarse = "Hardsigmoid" in record[0]
    # Its second derivative of an embedding leaves out the scaling by frequency.
    if order == 1 or not (coarse or "by_freq" in record[0]):
        theirs = observe(pytorch, record, order)
        assert_alike(observe(luatorch, record, order), theirs, 1e-7 if coarse else 1e-9)


@records
def test_floats_with_gaps_and_an_expanded_gradient_agree_with_pytorch(pytorch, record):
    def run(torch):
        def strided(value):
            if isinstance(value, tuple):
                return tuple(map(strided, value))
            value = value.float() if value.is_floating_point() else value
            return torch.stack([value, value], -1)[..., 1]

        layer, leaves = build(torch, record[0].replace("float64", "float32")), []
        inputs = arguments(torch, record[1:], leaves, np.random.default_rng(3))
        outputs = flat(getattr(layer, "float", lambda: layer)()(*strided(tuple(inputs))))
        total = sum(x.sum() for x in outputs)
        gradients = torch.autograd.grad(total, leaves) if leaves else []
        return [], [x.detach().numpy() for x in [*outputs, *gradients]]

    assert_alike(run(luatorch), run(pytorch), 1e-4)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activations_agree_at_kinks_and_extremes(pytorch, activation):
    def run(torch):
        x = torch.tensor(EDGES, requires_grad=True)
        y = build(torch, f"nn.{activation}")(x * 1)
        y.backward(torch.arange(9.0).double())
        return [], [y.detach().numpy(), x.grad.numpy()]

    assert_alike(run(luatorch), run(pytorch), 1e-7)


@records
def test_gradient_along_a_random_direction_matches_finite_differences(record):
    layer, leaves, random = build(luatorch, record[0]), [], np.random.default_rng(4)
    arguments(luatorch, record[1:], leaves, np.random.default_rng(3))

    def loss(step):
        own = []
        arguments(luatorch, record[1:], own, np.random.default_rng(3))
        moved = iter([x + step * d for x, d in zip(own, directions, strict=True)])

        def place(spec):
            if isinstance(spec, list):
                return tuple(map(place, spec))
            return luatorch.tensor(spec) if isinstance(spec, np.ndarray) else next(moved)

        return sum(x.double().sin().sum() for x in flat(layer(*map(place, record[1:]))))

    directions = [luatorch.tensor(random.normal(size=x.shape)) for x in leaves]
    if directions:
        step = luatorch.zeros((), dtype=luatorch.float64, requires_grad=True)
        loss(step).backward()
        assert step.grad.item() == pytest.approx((loss(1e-6) - loss(-1e-6)).item() / 2e-6, abs=1e-5)


@records
def test_repr_is_pytorchs(pytorch, record):
    if not record[0].startswith("lambda") and not OWN_REPR.search(record[0]):
        assert repr(build(luatorch, record[0])) == repr(build(pytorch, record[0]))


@records
def test_layers_survive_pickling_and_copying(record):
    if not record[0].startswith("lambda"):
        layer = build(luatorch, record[0])
        outputs = [
            flat(each(*arguments(luatorch, record[1:], [], np.random.default_rng(3))))
            for each in (pickle.loads(pickle.dumps(layer)), copy.deepcopy(layer), layer)
        ]
        assert all(a.equal(c) and b.equal(c) for a, b, c in zip(*outputs, strict=True))


def test_every_layer_has_a_record():
    others = {"Module", "LuaModule", "Parameter"}
    classes = {name for name in luatorch.nn.__all__ if name[0].isupper()} - others
    used = set(re.findall(r"nn\.(\w+)", " ".join(record[0] for record in LAYERS)))
    assert {name for name in classes - used if not name.endswith(("List", "Dict"))} == set()


def test_gradients_that_are_summed_in_place_are_nobody_elses(pytorch):
    def run(torch):
        F, seen = torch.nn.functional, []
        x = torch.arange(6.0, dtype=torch.float64).view(3, 2)
        a, b, hooked = (torch.eye(2, dtype=x.dtype).requires_grad_() for _ in range(3))
        both = torch.ones(2, dtype=x.dtype, requires_grad=True)
        hooked.register_hook(seen.append)
        for _ in range(2):
            y, shared, seed = x, a + b, torch.ones(2, 2, dtype=x.dtype)
            for weight in (shared, hooked, a, shared, hooked):
                y = F.linear(y, weight, both)
            y = F.batch_norm(y, None, None, both, both, training=True)
            loss = (y**3 * x).sum() + F.linear(a, a).sum()
            torch.autograd.backward([loss, shared], [None, seed])
            seen.append(seed)
        return [a.grad, b.grad, hooked.grad, both.grad, *seen]

    for ours, theirs in zip(run(luatorch), run(pytorch), strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-9)
