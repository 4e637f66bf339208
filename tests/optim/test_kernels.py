"""The forms of the fused steps that only PyTorch's optimisers use."""

import numpy as np
import pytest

import luatorch
from luatorch._native.library import kernels

torch = pytest.importorskip("torch")

RATE, DECAY, EPSILON = 0.1, 0.2, 0.01


def sgd(x, gradient, states, t):
    kernels.optim_sgd(x, gradient, DECAY, False, states[0], RATE, 0.9, 0, True, t == 1)


def adamw(x, gradient, states, t):
    mean, square, largest = states
    numbers = RATE / (1 - 0.9**t), 0.9, 0.5, EPSILON, (1 - 0.5**t) ** -0.5, 1 - RATE * DECAY
    kernels.optim_adam(x, gradient, 0, False, mean, square, None, largest, *numbers)


def rmsprop(x, gradient, states, t):
    square, mean, velocity = states
    numbers = RATE, 0.99, EPSILON, 0.9
    kernels.optim_rmsprop(x, gradient, DECAY, False, square, None, mean, velocity, *numbers)


@pytest.mark.parametrize(
    ("step", "name", "options"),
    [
        (sgd, "SGD", {"momentum": 0.9, "nesterov": True}),
        (adamw, "AdamW", {"betas": (0.9, 0.5), "eps": EPSILON, "amsgrad": True}),
        (rmsprop, "RMSprop", {"eps": EPSILON, "momentum": 0.9, "centered": True}),
    ],
)
def test_steps_match_pytorch(step, name, options):
    size = 40001  # enough for two threads, and a tail
    random = np.random.default_rng(1)
    x = random.normal(size=size)
    theirs = torch.tensor(x)
    reference = getattr(torch.optim, name)([theirs], lr=RATE, weight_decay=DECAY, **options)
    states = [luatorch.from_numpy(np.zeros(size)) for _ in range(3)]
    for t in range(1, 5):
        gradient = random.normal(size=size)
        theirs.grad = torch.tensor(gradient)
        reference.step()
        step(luatorch.from_numpy(x), luatorch.from_numpy(gradient), states, t)
        np.testing.assert_array_equal(gradient, theirs.grad)
    np.testing.assert_allclose(x, theirs, atol=1e-12)
