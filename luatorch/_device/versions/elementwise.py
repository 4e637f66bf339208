"""Elementwise arithmetic and comparisons."""

import math
from collections.abc import Callable
from typing import Any

import torch

from luatorch._device.engine import Array, engine
from luatorch._device.operands import (
    Result,
    beside,
    compute,
    converted,
    require,
    scalar,
    shaped,
    store,
    view,
)
from luatorch._device.table import version
from luatorch._native.door import Operand
from luatorch._native.library import kernels

# Each takes arrays or numbers, and `out` if it is PyTorch's own.
Formula = Callable[..., Array]


def _signed(x: Array) -> Array:
    return (x > 0).to(x.dtype) - (x < 0).to(x.dtype)


def _rounded_outward(x: Array) -> Array:
    whole = x.trunc()
    return torch.where((x - whole).abs() >= 0.5, whole + x.sign(), whole)


def _unary(name: str, formula: Formula, floats: bool) -> None:
    @version(name)
    def apply(out: Result, x: Array) -> None:
        require(not floats or x.is_floating_point())
        compute(out, formula, x)


for _name in (
    *("acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "sin", "sinh", "tan"),
    *("tanh", "sigmoid", "exp", "exp2", "expm1", "log", "log1p", "log2", "log10", "sqrt", "rsqrt"),
    *("reciprocal", "floor", "ceil", "trunc", "frac", "erf", "erfc", "erfinv"),
):
    _unary(_name, getattr(torch, _name), floats=True)
_unary("round", _rounded_outward, floats=True)
_unary("round_to_even", torch.round, floats=True)
_unary("abs", torch.abs, floats=False)
_unary("neg", torch.neg, floats=False)
_unary("sign", _signed, floats=False)


@version()
def relu(out: Result, x: Array) -> None:
    compute(out, torch.clamp_min, x, 0)


def _pair(name: str, formula: Formula, divides: bool = False, takes: str = "any") -> None:
    """Declares the kernel of two tensors, and that of a tensor and a number."""

    def check(x: Array) -> None:
        require(takes == "any" or x.is_floating_point() == (takes == "floats"))

    @version(name)
    def of_tensors(out: Result, x: Array, y: Array) -> None:
        check(x)
        if divides and not y.is_floating_point():
            y = _nonzero(y)
        compute(out, formula, x, shaped(y, x.shape))

    def of_number(out: Result, x: Array, y: float) -> None:
        check(x)
        y = scalar(y, x.dtype)
        require(y or not divides or x.is_floating_point())
        compute(out, formula, x, y)

    if hasattr(kernels, f"{name}_scalar"):
        version(f"{name}_scalar")(of_number)


def _nonzero(divisor: Array) -> Array:
    zeros = (divisor == 0).to(divisor.dtype)
    engine.check_later(zeros, 0, 0, "integer division by zero")
    return divisor + zeros


def _array(value: Any, like: Array) -> Array:
    return value if isinstance(value, Array) else like.new_full((), value)


def _truncated(x: Array, y: Any) -> Array:
    return torch.div(x, y, rounding_mode="trunc")


def _floored_remainder(x: Array, y: Any) -> Array:
    """For floats, with Torch7's rounding."""
    return x - y * (x / y).floor() if x.is_floating_point() else torch.remainder(x, y)


def _power(x: Array, y: Any) -> Array:
    return x.pow(y) if x.is_floating_point() else converted(x.double().pow(y), x.dtype)


def _shifted(x: Array, count: Any, left: bool) -> Array:
    """Integers shift as unsigned, and the count wraps at the width of a C int or long."""
    if x.is_floating_point():
        factor = torch.exp2(_array(count, x))
        return x * factor if left else x / factor
    bits = 8 * x.element_size()
    places = _array(count, x).long() & (63 if bits == 64 else 31)
    if left:
        return (x.long() << places).to(x.dtype)
    if bits < 64:
        return ((x.long() & (1 << bits) - 1) >> places).to(x.dtype)
    return (x >> places) & ~(torch.full_like(places, -2) << 63 - places)


_pair("mul", torch.mul)
_pair("larger", lambda x, y: torch.where(x > y, x, y))
_pair("smaller", lambda x, y: torch.where(x < y, x, y))
_pair("maximum", lambda x, y: torch.maximum(x, _array(y, x)))
_pair("minimum", lambda x, y: torch.minimum(x, _array(y, x)))
_pair("fmod", torch.fmod, divides=True)
_pair("remainder", _floored_remainder, divides=True)
_pair("modulo", torch.remainder, divides=True)
_pair("floor_divide", torch.floor_divide, divides=True)
_pair("trunc_divide", _truncated, divides=True)
_pair("pow", _power)
_pair("exact_pow", torch.pow)
_pair("atan2", torch.atan2, takes="floats")
_pair("hypot", torch.hypot, takes="floats")
_pair("copysign", torch.copysign, takes="floats")
_pair("keep_where_positive", lambda x, y: torch.ops.aten.threshold_backward(x, y, 0))
_pair("lshift", lambda x, y: _shifted(x, y, left=True))
_pair("rshift", lambda x, y: _shifted(x, y, left=False))
_pair("signed_lshift", torch.bitwise_left_shift, takes="integers")
_pair("signed_rshift", torch.bitwise_right_shift, takes="integers")
_pair("bitand", torch.bitwise_and, takes="integers")
_pair("bitor", torch.bitwise_or, takes="integers")
_pair("bitxor", torch.bitwise_xor, takes="integers")


@version()
def div(out: Result, x: Array, y: Array) -> None:
    y = shaped(y, x.shape)
    if x.is_floating_point():
        compute(out, torch.div, x, y)
    else:
        store(out, _truncated(x, _nonzero(y)))


@version()
def div_scalar(out: Result, x: Array, y: float) -> None:
    if x.is_floating_point():
        compute(out, torch.div, x, y)
    else:
        require(scalar(y, x.dtype))
        store(out, _truncated(x, scalar(y, x.dtype)))


def _sum(name: str, formula: Formula) -> None:
    @version(name)
    def of_tensors(out: Result, x: Array, scale: float, y: Array) -> None:
        compute(out, formula, x, shaped(y, x.shape), alpha=scalar(scale, x.dtype))

    @version(f"{name}_scalar")
    def of_number(out: Result, x: Array, y: float) -> None:
        compute(out, formula, x, scalar(y, x.dtype))


_sum("add", torch.add)
_sum("sub", torch.sub)


@version()
def scalar_sub(out: Result, x: Array, y: float) -> None:
    store(out, scalar(y, x.dtype) - x)


@version()
def scalar_pow(out: Result, x: Array, base: float) -> None:
    require(x.is_floating_point())
    store(out, base**x)


@version()
def addcmul(out: Result, x: Array, scale: float, y: Array, z: Array) -> None:
    y, z = shaped(y, x.shape), shaped(z, x.shape)
    compute(out, torch.addcmul, x, y, z, value=scalar(scale, x.dtype))


@version()
def addcdiv(out: Result, x: Array, scale: float, y: Array, z: Array) -> None:
    y, z = shaped(y, x.shape), shaped(z, x.shape)
    if x.is_floating_point():
        compute(out, torch.addcdiv, x, y, z, value=scale)
    else:  # small integers are widened first, as in C
        wide = torch.promote_types(x.dtype, torch.int32)
        quotient = _truncated(y.to(wide) * scalar(scale, x.dtype), _nonzero(z))
        store(out, (x + quotient).to(x.dtype))


@version()
def clamp(out: Result, x: Array, low: float, high: float) -> None:
    low, high = scalar(low, x.dtype), scalar(high, x.dtype)
    if low <= high and math.isfinite(high - low):
        compute(out, torch.clamp, x, low, high)
    else:
        store(out, torch.where(x < low, low, torch.where(x > high, high, x)))


@version()
def lerp(out: Result, x: Array, y: Array, weight: float) -> None:
    compute(out, torch.lerp, x, shaped(y, x.shape), weight)


@version()
def where(out: Result, condition: Operand, x: Array, y: Array) -> None:
    chosen = shaped(beside(condition, x), x.shape) != 0
    store(out, torch.where(chosen, x, shaped(y, x.shape)))


def _comparison(name: str) -> None:
    relation = getattr(torch, name)

    def compare(out: Operand, x: Array, y: Any) -> None:
        if out.sizes == x.shape:
            relation(x, y, out=view(out))
        else:
            store(out, relation(x, y, out=torch.empty_like(x, dtype=torch.uint8)))

    @version(name)
    def of_tensors(out: Operand, x: Array, y: Array) -> None:
        compare(out, x, shaped(y, x.shape))

    @version(f"{name}_scalar")
    def of_number(out: Operand, x: Array, y: float) -> None:
        compare(out, x, scalar(y, x.dtype))


for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _comparison(_name)


@version()
def equal(x: Array, y: Array) -> Any:
    return x.shape == y.shape and engine.number((x == y).all())
