"""Activation functions."""

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any

from luatorch._autograd.graph import record, record_write, tracks
from luatorch._native.library import thnn
from luatorch._tensor import Tensor
from luatorch._tensor.export import require_tensor
from luatorch.nn._functions.nodes import linear_map


def _applied(function: Callable[[Tensor], Tensor], x: Tensor, inplace: bool) -> Tensor:
    return x.copy_(function(x.clone() if tracks(x) else x)) if inplace else function(x)


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(x, 0)"""
    require_tensor("relu", "input", input)
    return input.relu_() if inplace else input.relu()


def relu_(input: Tensor) -> Tensor:
    return input.relu_()


def _leak(g: Tensor, x: Tensor, slope: float) -> Tensor:
    out = Tensor._blank(g.dtype, g._scalar)
    thnn.LeakyReLU_updateGradInput(x, g, out, slope, False)
    return out


_leak_rule = functools.partial(linear_map, "LeakyReluBackward", _leak, _leak)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """x where it is positive, and negative_slope * x elsewhere."""
    if not inplace:
        out = _leak(input, input, negative_slope)
        return record(out, "LeakyRelu", (input, _leak_rule, input, negative_slope))
    if negative_slope < 0:  # The result would not tell which elements were positive.
        return _applied(lambda x: leaky_relu(x, negative_slope), input, inplace)
    input._before_write()
    thnn.LeakyReLU_updateOutput(input, input, negative_slope, True)
    return record_write(input, "LeakyRelu", (input, _leak_rule, input, negative_slope))


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """A leaky ReLU with one learnt slope, or one for each channel."""
    channels = input.size(1) if input.ndim > 1 else 1
    if weight.numel() not in (1, channels):
        raise RuntimeError(f"prelu got {weight.numel()} slopes for {channels} channels")
    slopes = weight.view(()) if weight.numel() == 1 else weight.view(-1, *[1] * (input.ndim - 2))
    return input.where(input > 0, input * slopes)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """x where it exceeds the threshold, and `value` elsewhere."""
    return _applied(lambda x: x.masked_fill(x <= threshold, value), input, inplace)


def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """x limited to the range. The gradient is 0 at its ends."""
    if min_val > max_val:
        raise ValueError("min_val cannot be greater than max_val")
    return _applied(
        lambda x: x.masked_fill(x <= min_val, min_val).masked_fill(x >= max_val, max_val),
        input,
        inplace,
    )


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return hardtanh(input, 0, 6, inplace)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """relu6(x + 3) / 6"""
    return _applied(lambda x: relu6(x + 3) / 6, input, inplace)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * hardsigmoid(x)"""
    return _applied(lambda x: x * hardsigmoid(x), input, inplace)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, and alpha * (e^x - 1) elsewhere."""
    return _applied(
        lambda x: x.where(x > 0, x.masked_fill(x > 0, 0).expm1() * alpha), input, inplace
    )


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """The scaled ELU of self-normalising networks."""
    return _applied(lambda x: elu(x, 1.6732632423543772) * 1.0507009873554805, input, inplace)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """x times the normal distribution function of x, or its "tanh" approximation."""
    if approximate == "none":
        return input * 0.5 * ((input * math.sqrt(0.5)).erf() + 1)
    if approximate != "tanh":
        raise RuntimeError("approximate argument must be either none or tanh.")
    return input * 0.5 * (((input + input**3 * 0.044715) * math.sqrt(2 / math.pi)).tanh() + 1)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """x * sigmoid(x)"""
    return _applied(lambda x: x * x.sigmoid(), input, inplace)


def _softplus_rule(g: Tensor, x: Tensor, beta: float, limit: float) -> Tensor:
    return g.where(x * beta > limit, g * (x * beta).sigmoid())


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + e^(beta x)) / beta, and x itself where beta x exceeds the threshold."""
    out = Tensor._blank(input.dtype, input._scalar)
    thnn.SoftPlus_updateOutput(input, out, beta, threshold)
    return record(out, "Softplus", (input, _softplus_rule, input, beta, threshold))


def logsigmoid(input: Tensor) -> Tensor:
    return softplus(input, -1, math.inf)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * tanh(softplus(x))"""
    return _applied(lambda x: x * softplus(x).tanh(), input, inplace)


def softsign(input: Tensor) -> Tensor:
    return input / (input.abs() + 1)


def sigmoid(input: Tensor) -> Tensor:
    return input.sigmoid()


def tanh(input: Tensor) -> Tensor:
    return input.tanh()


def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second."""
    if input.size(dim) % 2:
        raise RuntimeError(f"Halving dimension must be even, but has the size {input.size(dim)}")
    values, gates = input.chunk(2, dim)
    return values * gates.sigmoid()


def _class_dimension(x: Tensor, dim: int | None) -> int:
    if dim is not None:
        return dim
    warnings.warn("Implicit dimension choice for softmax is deprecated: pass dim.", stacklevel=3)
    return 0 if x.ndim in (0, 1, 3) else 1


def softmax(input: Tensor, dim: int | None = None, *, dtype: Any = None) -> Tensor:
    """e^x, scaled to sum to 1 along `dim`."""
    return (input if dtype is None else input.to(dtype)).softmax(_class_dimension(input, dim))


def log_softmax(input: Tensor, dim: int | None = None, *, dtype: Any = None) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return (input if dtype is None else input.to(dtype)).log_softmax(_class_dimension(input, dim))
