"""Compares gradients with central finite differences."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._autograd.engine import as_tuple, grad
from luatorch._autograd.mode import enable_grad
from luatorch._tensor import Tensor, dtypes


class GradcheckError(RuntimeError):
    """A gradient disagrees with finite differences."""


def _is_variable(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _real_outputs(func: Callable[..., Any], inputs: Sequence[Any]) -> list[Tensor]:
    results = as_tuple(func(*inputs))
    return [out for out in results if isinstance(out, Tensor) and out.dtype.is_floating_point]


def _flat(tensors: Sequence[Tensor]) -> NDArray[Any]:
    return np.concatenate([np.zeros(0), *[x._array().ravel() for x in tensors]])


def _numerical(evaluate: Callable[[], NDArray[Any]], x: Tensor, eps: float) -> list[NDArray[Any]]:
    """For each element of `x`, the slopes of all outputs."""
    values, slopes = x._array(), []
    for at in np.ndindex(values.shape):
        original = values[at]
        try:
            values[at] = original + eps
            above = evaluate()
            values[at] = original - eps
            slopes.append((above - evaluate()) / (2 * eps))
        finally:
            values[at] = original
    return slopes


def _analytical(outputs: Sequence[Tensor], variables: Sequence[Tensor]) -> list[NDArray[Any]]:
    """For each element of the outputs, its gradient with respect to all variables."""
    rows = []
    for out in outputs:
        for at in np.ndindex(out._shape):
            if not out.requires_grad:
                rows.append(np.zeros(sum(x.numel() for x in variables)))
                continue
            seed = out.new_zeros(out._shape)
            seed._array()[at] = 1
            rows.append(
                _flat(grad(out, variables, seed, retain_graph=True, materialize_grads=True))
            )
    return rows


@enable_grad()
def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """Checks the whole Jacobian of `func(*inputs)`, for the inputs that require gradients."""
    inputs = as_tuple(inputs)
    variables = [value for value in inputs if _is_variable(value)]
    if not variables:
        raise ValueError("gradcheck expects at least one input tensor to require gradient")
    if any(x.dtype is not dtypes.float64 for x in variables):
        warnings.warn("gradcheck will likely fail unless its inputs are float64", stacklevel=3)
    outputs = _real_outputs(func, inputs)
    # Indices and other constants among the results have no gradient to check.
    checked = [i for i, out in enumerate(outputs) if out.requires_grad] or range(len(outputs))

    def evaluate() -> NDArray[Any]:
        results = _real_outputs(func, inputs)
        return _flat([results[i] for i in checked])

    shape = sum(outputs[i].numel() for i in checked), sum(x.numel() for x in variables)
    analytical = np.reshape(_analytical([outputs[i] for i in checked], variables), shape)
    first = 0
    for position, x in enumerate(variables):
        numerical = np.reshape(_numerical(evaluate, x, eps), (x.numel(), shape[0])).T
        own = analytical[:, first : first + x.numel()]
        first += x.numel()
        if not np.allclose(own, numerical, rtol, atol):
            if raise_exception:
                raise GradcheckError(
                    f"Jacobian mismatch with respect to input {position},\n"
                    f"numerical:\n{numerical}\nanalytical:\n{own}"
                )
            return False
    return True


@enable_grad()
def gradgradcheck(
    func: Callable[..., Any], inputs: Any, grad_outputs: Any = None, **options: Any
) -> bool:
    """`gradcheck` of the gradient of `func`, which checks second derivatives."""
    inputs = as_tuple(inputs)

    def differentiable(arguments: Sequence[Any]) -> list[Tensor]:
        return [out for out in _real_outputs(func, arguments) if out.requires_grad]

    if grad_outputs is None:
        random = np.random.default_rng(0)
        grad_outputs = [
            out.new_tensor(random.uniform(-1, 1, out._shape), requires_grad=True)
            for out in differentiable(inputs)
        ]

    def gradients(*both: Any) -> tuple[Any, ...]:
        arguments, seeds = both[: len(inputs)], both[len(inputs) :]
        variables = [value for value in arguments if _is_variable(value)]
        return grad(
            differentiable(arguments), variables, seeds, create_graph=True, allow_unused=True
        )

    return gradcheck(gradients, (*inputs, *as_tuple(grad_outputs)), **options)
