"""Activation functions."""

import functools
import math
import warnings
from typing import Any

from luatorch._autograd.graph import record, record_write
from luatorch._native.library import thnn
from luatorch._tensor import Tensor
from luatorch._tensor.export import require_tensor
from luatorch.nn._functions.fusing import Activation, applied, has_kernels, rule_of
from luatorch.nn._functions.nodes import linear_map


def _limited(x: Tensor, low: float, high: float) -> Tensor:
    return x.masked_fill(x <= low, low).masked_fill(x >= high, high)


def _composed_elu(x: Tensor, alpha: float, scale: float) -> Tensor:
    return x.where(x > 0, x.masked_fill(x > 0, 0).expm1() * alpha) * scale


def _composed_softplus(x: Tensor, beta: float, limit: float) -> Tensor:
    scaled = x * beta
    return x.where(scaled > limit, scaled.logaddexp(x.new_zeros(())) / beta)


def _composed_tanh_gelu(x: Tensor, *_: float) -> Tensor:
    return x * 0.5 * (((x + x**3 * 0.044715) * math.sqrt(2 / math.pi)).tanh() + 1)


_threshold = Activation("threshold", "Threshold", lambda x, a, b: x.masked_fill(x <= a, b))
_hardtanh = Activation("hardtanh", "Hardtanh", _limited)
_hardsigmoid = Activation("hardsigmoid", "Hardsigmoid", lambda x, *_: _limited(x + 3, 0, 6) / 6)
_hardswish = Activation("hardswish", "Hardswish", lambda x, *_: x * _limited(x + 3, 0, 6) / 6)
_softsign = Activation("softsign", "Div", lambda x, *_: x / (x.abs() + 1))
_elu = Activation("elu", "Elu", _composed_elu)
_softplus = Activation("softplus", "Softplus", _composed_softplus)
_silu = Activation("silu", "Silu", lambda x, *_: x * x.sigmoid())
_mish = Activation("mish", "Mish", lambda x, *_: x * softplus(x).tanh())
_gelu = Activation("gelu", "Gelu", lambda x, *_: x * 0.5 * ((x * math.sqrt(0.5)).erf() + 1))
_tanh_gelu = Activation("tanh_gelu", "Gelu", _composed_tanh_gelu)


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
        return applied(lambda x: leaky_relu(x, negative_slope), input, inplace)
    input._before_write()
    thnn.LeakyReLU_updateOutput(input, input, negative_slope, True)
    return record_write(input, "LeakyRelu", (input, _leak_rule, input, negative_slope))


def _composed_prelu(x: Tensor, weight: Tensor) -> Tensor:
    slopes = weight.view(()) if weight.numel() == 1 else weight.view(-1, *[1] * (x.ndim - 2))
    return x.where(x > 0, x * slopes)


def _planes(weight: Tensor) -> int:
    """The kernels take 0 for one slope."""
    return weight.numel() if weight.numel() > 1 else 0


def _slanted(g: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    out = Tensor._blank(x.dtype, x._scalar)
    thnn.PReLU_updateGradInput(x, g, out, weight, _planes(weight))
    return out


def _slope_gradient(g: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    out = Tensor._filled(weight._shape, x.dtype, 0, x._device)
    thnn.PReLU_accGradParameters(x, g, None, None, out, None, None, _planes(weight), 1)
    return out


_prelu_rules = rule_of(_composed_prelu, _slanted), rule_of(_composed_prelu, _slope_gradient, 1)


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """A leaky ReLU with one learnt slope, or one for each channel."""
    channels = input.size(1) if input.ndim > 1 else 1
    if weight.numel() not in (1, channels):
        raise RuntimeError(f"prelu got {weight.numel()} slopes for {channels} channels")
    if not has_kernels(input) or weight.dtype is not input.dtype:
        return _composed_prelu(input, weight)
    operands = input, weight
    inputs = [(x, rule, *operands) for x, rule in zip(operands, _prelu_rules, strict=True)]
    return record(_slanted(input, input, weight), "PreluKernel", *inputs)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """x where it exceeds the threshold, and `value` elsewhere."""
    return _threshold(input, threshold, value, inplace)


def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """x limited to the range. The gradient is 0 at its ends."""
    if min_val > max_val:
        raise ValueError("min_val cannot be greater than max_val")
    return _hardtanh(input, min_val, max_val, inplace)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return hardtanh(input, 0, 6, inplace)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """relu6(x + 3) / 6"""
    return _hardsigmoid(input, inplace=inplace)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * hardsigmoid(x)"""
    return _hardswish(input, inplace=inplace)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x where it is positive, and alpha * (e^x - 1) elsewhere."""
    return _elu(input, alpha, 1, inplace)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """The scaled ELU of self-normalising networks."""
    return _elu(input, 1.6732632423543772, 1.0507009873554805, inplace)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """x times the normal distribution function of x, or its "tanh" approximation."""
    if approximate not in ("none", "tanh"):
        raise RuntimeError("approximate argument must be either none or tanh.")
    return _gelu(input) if approximate == "none" else _tanh_gelu(input)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """x * sigmoid(x)"""
    return _silu(input, inplace=inplace)


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + e^(beta x)) / beta, and x itself where beta x exceeds the threshold."""
    return _softplus(input, beta, threshold)


def logsigmoid(input: Tensor) -> Tensor:
    return softplus(input, -1, math.inf)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """x * tanh(softplus(x))"""
    return _mish(input, inplace=inplace)


def softsign(input: Tensor) -> Tensor:
    return _softsign(input)


def sigmoid(input: Tensor) -> Tensor:
    return input.sigmoid()


def tanh(input: Tensor) -> Tensor:
    return input.tanh()


def _composed_glu(x: Tensor, dim: int) -> Tensor:
    values, gates = x.chunk(2, dim)
    return values * gates.sigmoid()


def _glu_gradient(g: Tensor, x: Tensor, dim: int) -> Tensor:
    thnn.GatedLinear_updateGradInput(x, g, out := Tensor._blank(x.dtype), dim + 1)
    return out


_glu_rule = rule_of(_composed_glu, _glu_gradient)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second."""
    if input.size(dim) % 2:
        raise RuntimeError(f"Halving dimension must be even, but has the size {input.size(dim)}")
    if not has_kernels(input):
        return _composed_glu(input, dim)
    out, dim = Tensor._blank(input.dtype), dim % input.ndim
    thnn.GatedLinear_updateOutput(input, out, dim + 1)
    return record(out, "Glu", (input, _glu_rule, input, dim))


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
