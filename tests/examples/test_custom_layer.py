"""The example layer with its own C kernel compiles against the shipped header, and learns."""

from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "custom_layer"

CHECKS = """
local x = torch.randn(5, 4):t():narrow(2, 2, 3)
local expected = torch.cmul(x, torch.sigmoid(x))
assert(nn.Swish():forward(x):dist(expected) < 1e-12)
assert(nn.Swish():float():forward(x:float()):double():dist(expected) < 1e-6)
assert(nn.Jacobian.testJacobian(nn.Swish(), torch.Tensor(3, 4)) < 1e-7)
print(pcall(nn.Swish.forward, nn.Swish(), x:float()))
"""


def test_values_gradients_and_type_check(th):
    result = th("-e", f"dofile([[{EXAMPLE / 'Swish.lua'}]]) {CHECKS}")
    assert result.returncode == 0, result.stderr
    assert "nn.Swish expects a torch.DoubleTensor" in result.stdout


def test_it_learns(th):
    result = th(EXAMPLE / "train.lua")
    assert result.returncode == 0, result.stderr
    losses = [float(line.split()[-1]) for line in result.stdout.splitlines()]
    assert losses[-1] < losses[0] / 20
