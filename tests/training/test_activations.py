"""The activations' kernels against PyTorch, at kinks, extremes and NaN, and in each form."""

import numpy as np
import pytest

import luatorch
import luatorch.nn.functional

torch = pytest.importorskip("torch")

CALLS = [
    *["threshold(x, 1.0, -2.0)", "hardtanh(x, -3.0, 1.0)", "relu6(x)", "hardsigmoid(x)"],
    *["hardswish(x)", "softsign(x)", "elu(x)", "elu(x, -0.5)", "selu(x)", "silu(x)", "mish(x)"],
    *["softplus(x)", "softplus(x, 2.0, 1.5)", "logsigmoid(x)", "gelu(x)", "glu(x, 0)", "glu(x)"],
    *["gelu(x, approximate='tanh')", "prelu(x, w[:1])", "prelu(x, w)"],
]
ORDINARY = [-30, -6, -3, -2.5, -1, -1e-9, 0, 1e-9, 0.3, 1, 2.9, 3, 6, 19, 25, 100]


def results(library, call, values, dtype, order):
    x = library.tensor(values, dtype=getattr(library, dtype)).view(4, -1).t().requires_grad_()
    w = library.tensor([0.5, -1, 0, 2], dtype=x.dtype, requires_grad=True)
    found = [eval(f"F.{call}", {"F": library.nn.functional, "x": x, "w": w})]
    leaves = [x, w] if "w" in call.partition("(")[2] else [x]
    if order == 1:
        found += library.autograd.grad(found[0].sum() * 3, leaves)
    elif order == 2:
        (slope,) = library.autograd.grad(found[0].square().sum(), x, create_graph=True)
        found += [slope, *library.autograd.grad(slope.sum(), leaves)]
    return [value.detach().numpy() for value in found]


def compare(call, values, dtype, order, **tolerances):
    both = [results(library, call, values, dtype, order) for library in (luatorch, torch)]
    for ours, theirs in zip(*both, strict=True):
        np.testing.assert_allclose(ours, theirs, strict=True, **tolerances)


@pytest.mark.parametrize("call", CALLS)
def test_values_and_gradients(call):
    compare(call, ORDINARY, "float32", 1, rtol=1e-5, atol=2e-6)
    # PyTorch's hardsigmoid has its slope of 1/6 in single precision.
    compare(call, ORDINARY, "float64", 1, rtol=1e-7 if "hardsig" in call else 1e-10, atol=1e-14)
    compare(call, ORDINARY, "float16", 0, rtol=4e-3, atol=2e-3)


# PyTorch has no second derivative of hardsigmoid.
@pytest.mark.parametrize("call", [call for call in CALLS if "hardsig" not in call])
def test_second_derivatives(call):
    compare(call, np.linspace(-4.1, 4.3, 16), "float64", 2, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("call", CALLS)
def test_nan_stays_and_large_inputs_do_not_overflow(call):
    compare(
        call, [np.nan, 1e12, -1e12, 700, -700, 90, -90, 1] * 2, "float32", 0, rtol=1e-5, atol=1e-6
    )


def test_elu_keeps_the_digits_of_a_small_input():
    compare("elu(x)", -np.logspace(-30, 0, 16), "float32", 0, rtol=1e-6)


@pytest.mark.parametrize("tracked", [False, True])
def test_in_place(tracked):
    leaf = luatorch.tensor([-1.0, 2.0], requires_grad=tracked)
    x = leaf * 1
    assert luatorch.nn.functional.elu(x, inplace=True) is x
    assert x.tolist() == pytest.approx([np.expm1(-1), 2]) and x._version == 1
    if tracked:
        x.sum().backward()
        assert leaf.grad.tolist() == pytest.approx([np.exp(-1), 1])
