"""Trains a Lua model on NumPy data, from Python: `python examples/embed.py`."""

import numpy as np
from numpy.typing import NDArray

import luatorch

TRAIN = """
local optim = require('optim')
local net, criterion, inputs, labels, options = ...
local weights, gradient = net:getParameters()

local function loss_and_gradient()
  gradient:zero()
  local loss = criterion:forward(net:forward(inputs), labels)
  net:backward(inputs, criterion:backward(net.output, labels))
  return loss, gradient
end

for step = 1, options.steps do
  local _, losses = optim.adam(loss_and_gradient, weights, options)
  if step % 100 == 0 then
    require('host').report(step, losses[1])
  end
end
"""


def spirals(count: int, seed: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Noisy points on three interleaved arms, and the arm of each, from 0."""
    random = np.random.default_rng(seed)
    arms, radii = random.integers(3, size=count), random.uniform(0.1, 1, count)
    angles = arms * 2 * np.pi / 3 + 5 * radii + random.normal(0, 0.2, count)
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1), arms


def report(step: int, loss: float) -> None:
    print(f"step {step}: loss {loss:.4f}")


def main() -> None:
    points, arms = spirals(600, seed=1)
    with luatorch.Runtime() as lua:
        lua.require("torch").manualSeed(1)
        lua.register("host", {"report": report})

        nn = lua.require("nn")
        net = nn.Sequential().add(nn.Linear(2, 32)).add(nn.Tanh()).add(nn.Linear(32, 3))

        # Lua sees `points` without a copy. Its classes count from 1.
        options = {"steps": 400, "learningRate": 0.05}
        lua.execute(TRAIN, net, nn.CrossEntropyCriterion(), points, arms + 1, options)

        test_points, test_arms = spirals(600, seed=2)
        scores = net.forward(test_points).numpy()  # Lua's memory, which outlives the runtime
    print(f"test accuracy: {np.mean(scores.argmax(axis=1) == test_arms):.4f}")


if __name__ == "__main__":
    main()
