"""Runs the same code on luatorch and on PyTorch, and compares the results."""

import numpy as np
from tensor_records import assign, inputs

INPUTS = inputs()
# A few roundings in each type. Halves are computed as floats and rounded once per op.
TOLERANCES = {"float16": 4e-3, "float32": 2e-6, "float64": 1e-12}


def operands(torch, expression, requires_grad=False):
    """Fresh tensors for the names that the expression uses."""
    names = compile(expression, "<record>", "eval").co_names
    return {
        name: torch.tensor(values, requires_grad=requires_grad and values.dtype == np.float64)
        for name, values in INPUTS.items()
        if name in names
    }


def evaluate(torch, expression, tensors):
    torch.manual_seed(11)
    return eval(expression, {"torch": torch, "np": np, "assign": assign, **tensors})


def parts(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def assert_same(ours, theirs):
    if isinstance(theirs, tuple | list):
        assert type(ours).__name__ == type(theirs).__name__
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif hasattr(theirs, "detach"):
        assert ours.requires_grad == theirs.requires_grad
        a, b = ours.detach().numpy(), theirs.detach().numpy()
        assert (a.dtype, a.shape, tuple(ours.shape)) == (b.dtype, b.shape, b.shape)
        if tolerance := TOLERANCES.get(b.dtype.name):
            np.testing.assert_allclose(a, b, tolerance, tolerance)
        else:
            np.testing.assert_array_equal(a, b)
    else:
        assert repr(ours) == repr(theirs)


def gradients(torch, results, tensors):
    """The gradient of a fixed random combination of the results, for each leaf."""
    random = np.random.default_rng(0)
    outputs = [out for out in parts(results) if out.requires_grad]
    seeds = [torch.tensor(random.normal(size=tuple(out.shape)), dtype=out.dtype) for out in outputs]
    leaves = [x for x in tensors if x.requires_grad]
    return torch.autograd.grad(outputs, leaves, seeds, materialize_grads=True)
