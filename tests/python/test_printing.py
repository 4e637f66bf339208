"""A tensor's repr is PyTorch's."""

import numpy as np
import pytest
from tensor_checks import evaluate, operands

import luatorch

SAMPLES = """
x; s; n; mask; h; u8; big; odd; none; cube; n[0, 0]; mask[0, 0]; n[:0, 0]; f[:0, 0]; n.float()
f * 1e-6; n.float() * 1e9; odd[:3]; f * 0; torch.tensor(1e-5); torch.tensor([0.5, 1e4])
torch.tensor([1.0, 1001]); x.max(1); x.sort(); x + 1; 1 - x; x / 2; x @ m; x.t(); x[0]; x[:, 1]
x[1:]; x[mask]; x.sum(); x.sum(0); x.mean(); x.float(); x.view(-1); x ** 2; x.relu(); x.softmax(0)
torch.cat([x, y]); x.max(); x.clone()
"""


@pytest.mark.parametrize("expression", SAMPLES.replace("\n", ";").strip(";").split(";"))
def test_samples(expression, pytorch):
    def show(torch):
        code = expression.strip()
        return repr(evaluate(torch, code, operands(torch, code, requires_grad=True)))

    assert show(luatorch) == show(pytorch)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"precision": 2, "linewidth": 40},
        {"sci_mode": False},
        {"sci_mode": True},
        {"threshold": 9},
    ],
)
def test_random_tensors(options, pytorch):
    random = np.random.default_rng(0)
    try:
        for torch in (luatorch, pytorch):
            torch.set_printoptions(**options)
        for _ in range(60):
            values = random.normal(size=random.integers(1, 14, random.integers(4)))
            values = np.round(values * 10.0 ** random.integers(-6, 10), random.choice([0, 9]))
            values = np.asarray(values).astype(random.choice(["f4", "f8", "i8", "?"]))
            assert repr(luatorch.tensor(values)) == repr(pytorch.tensor(values))
    finally:
        for torch in (luatorch, pytorch):
            torch.set_printoptions(profile="default")
