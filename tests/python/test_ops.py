"""Every record of tests/support/tensor_records.py, against PyTorch and finite differences."""

import re

import numpy as np
import pytest
from tensor_checks import assert_same, evaluate, gradients, operands, parts
from tensor_records import AT_KINKS, DIFFERENTIABLE, EXACT, INVALID

import luatorch
from luatorch._ops import elementwise
from luatorch.autograd import gradcheck, gradgradcheck

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


def run(torch, expression, requires_grad=False):
    return evaluate(torch, expression, operands(torch, expression, requires_grad))


@pytest.mark.parametrize("expression", DIFFERENTIABLE + EXACT)
def test_values_are_pytorchs(expression, pytorch):
    assert_same(run(luatorch, expression), run(pytorch, expression))


@pytest.mark.parametrize("expression", DIFFERENTIABLE + AT_KINKS)
def test_gradients_are_pytorchs(expression, pytorch):
    def differentiate(torch):
        tensors = operands(torch, expression, requires_grad=True)
        results = evaluate(torch, expression, tensors)
        return results, gradients(torch, results, tensors.values())

    assert_same(differentiate(luatorch), differentiate(pytorch))


@pytest.mark.parametrize("expression", DIFFERENTIABLE)
def test_two_orders_of_gradient_match_finite_differences(expression):
    tensors = operands(luatorch, expression, requires_grad=True)
    code, random = compile(expression, "<record>", "eval"), np.random.default_rng(1)
    # Whole Jacobians would be slow. Each operand moves along one random direction, and the
    # results are added up with random weights.
    varied = {name: x for name, x in tensors.items() if x.requires_grad}
    directions = [luatorch.tensor(random.normal(size=x.shape)) for x in varied.values()]
    results = parts(evaluate(luatorch, code, tensors))
    weights = [luatorch.tensor(random.normal(size=out.shape)) for out in results]

    def function(*steps):
        moves = zip(varied.items(), directions, steps, strict=True)
        moved = {name: x.detach() + direction * step for (name, x), direction, step in moves}
        pairs = zip(parts(evaluate(luatorch, code, tensors | moved)), weights, strict=True)
        return sum((out * weight).sum() for out, weight in pairs)

    steps = [luatorch.zeros((), dtype=float, requires_grad=True) for _ in varied]
    assert gradcheck(function, steps, rtol=1e-5)
    assert gradgradcheck(function, steps, rtol=1e-5)


@pytest.mark.parametrize("expression", INVALID)
def test_errors_have_pytorchs_type(expression, pytorch):
    with pytest.raises(Exception) as expected:
        run(pytorch, expression)
    with pytest.raises(expected.type):
        run(luatorch, expression)


def test_every_elementwise_declaration_has_a_record():
    used = set(re.findall(r"\w+", " ".join(DIFFERENTIABLE)))
    ops = [*elementwise.ops.values(), *elementwise.python_only.values()]
    names = {op.python.names[0] for op in ops if op.python and op.python.gradient}
    assert {name for name in names - used if name[0] != "_"} == {"floor_divide"}
