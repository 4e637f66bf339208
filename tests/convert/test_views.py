"""Random programs of views and partial writes are traced, with sizes fixed and free."""

import random

import numpy as np
import pytest

import luatorch

onnxruntime = pytest.importorskip("onnxruntime")


def random_view(choose, name):
    """An expression for a view of a 4D tensor, which is 4D again."""
    d, e = choose.sample(range(2, 5), 2)
    inner = choose.randrange(2, 5)
    return choose.choice(
        [
            f"{name}:transpose({d}, {e})",
            f"trimmed({name}, {inner}, {choose.randrange(2)}, {choose.randrange(2)})",
            f"nn.utils.addSingletonDimension({name}:select({d}, 1), {e})",
        ]
    )


def random_program(seed):
    choose, lines = random.Random(seed), ["local y, v = x:clone()"]
    for _ in range(choose.randrange(1, 4)):
        lines += ["v = y", *(f"v = {random_view(choose, 'v')}" for _ in range(choose.randrange(3)))]
        lines.append(
            choose.choice(
                [
                    "v:tanh()",
                    "v:fill(2)",
                    "v:add(v:clone():sin())",
                    "y = v:clone()",
                    "y = v + v:narrow(1, 1, 1):expandAs(v)",
                    "y = v:clone():view(v:size(1), 1, -1, v:size(4))",
                ]
            )
        )
    return " ".join([*lines, f"return {random_view(choose, 'y')}"])


@pytest.mark.parametrize("seed", range(30))
def test_a_random_program(author, tmp_path, seed):
    model = author.execute(f"""
        local long, turn = {{}} -- settled in the first run, so that no choice follows a free size
        local function trimmed(x, d, before, after)
          turn = turn + 1
          if long[turn] == nil then long[turn] = x:size(d) > 2 end
          return long[turn] and x:narrow(d, 1 + before, x:size(d) - before - after) or x
        end
        local function forward(_, x) turn = 0 {random_program(seed)} end
        return with(nn.Identity(), 'updateOutput', forward)""")
    free, path = (3, 4) if seed % 2 else (), tmp_path / "net.onnx"
    x = np.random.default_rng(seed).standard_normal((5, 6, 41, 35) if free else (5, 6, 32, 36), "f")
    luatorch.to_onnx(model, path, x[:, :, :32, :36], free=free)
    (actual,) = onnxruntime.InferenceSession(path).run(None, {"input": x})
    np.testing.assert_allclose(actual, model.forward(x).numpy(), atol=1e-5)
