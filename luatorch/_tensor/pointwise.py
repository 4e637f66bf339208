"""Elementwise ops that are composed of the declared ones."""

import math
from collections.abc import Callable
from typing import Any

from luatorch._autograd.graph import tracks
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.elementwise import OPS
from luatorch._tensor.export import function, method, public, require_tensor, with_twin
from luatorch._tensor.joining import stack
from luatorch._tensor.tensor import Tensor
from luatorch._tensor.views import broadcast_tensors

_DIVISIONS = {None: OPS["true_divide"], "floor": OPS["floor_divide"], "trunc": OPS["_trunc_divide"]}


def _division(in_place: bool) -> Callable[..., Tensor]:
    def divide(x: Tensor, other: Any, *, rounding_mode: str | None = None) -> Tensor:
        """x / other, rounded if `rounding_mode` is "floor" or "trunc"."""
        if rounding_mode not in _DIVISIONS:
            raise RuntimeError(
                "div expected rounding_mode to be one of None, 'trunc', or 'floor' but found "
                f"{rounding_mode!r}"
            )
        return _DIVISIONS[rounding_mode].apply((x, other), 1, in_place)

    return divide


function("div", "divide")(method("div", "divide")(_division(in_place=False)))
method("div_", "divide_")(_division(in_place=True))


@with_twin("round")
def rounded(x: Tensor, decimals: int = 0) -> Tensor:
    """The nearest number with so many decimals. A half goes to the even neighbour."""
    if decimals == 0:
        return x._round()
    scale = 10.0 ** abs(decimals)
    return (x * scale)._round() / scale if decimals > 0 else (x / scale)._round() * scale


@with_twin("clamp", "clip")
def clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    """`x` limited to the range. Each bound is a number, a tensor or None."""
    if min is None and max is None:
        raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
    x = x if min is None else x.clamp_min(min)
    return x if max is None else x.clamp_max(max)


@with_twin()
def square(x: Tensor) -> Tensor:
    return x**2


def _is_plain_lerp(x: Tensor, end: Tensor, weight: Any) -> bool:
    """The kernel steps from `x`, which is the accurate way for weights below a half."""
    return (
        type(weight) is float
        and abs(weight) < 0.5
        and x.dtype in dtypes.NATIVE_FLOATS
        and (x.dtype, x._shape) == (end.dtype, end._shape)
        and not tracks(x, x._root, end)
    )


@public()
def lerp(x: Tensor, end: Tensor, weight: Any) -> Tensor:
    """x + weight * (end - x), which is exactly `end` at weight 1."""
    require_tensor("lerp", "end", end)
    gap = end - x
    if isinstance(weight, Tensor):
        return (x + gap * weight).where(weight.abs() < 0.5, end - gap * (1 - weight))
    return x.add(gap, alpha=weight) if abs(weight) < 0.5 else end.sub(gap, alpha=1 - weight)


@method()
def lerp_(x: Tensor, end: Tensor, weight: Any) -> Tensor:
    require_tensor("lerp_", "end", end)
    if not _is_plain_lerp(x, end, weight):
        return x.copy_(lerp(x, end, weight))
    x._before_write()
    kernels.lerp(x, x, x._apart(end), weight)
    x._count_write()
    return x


@public()
def isnan(x: Tensor) -> Tensor:
    return x != x


@public()
def isposinf(x: Tensor) -> Tensor:
    return x == math.inf


@public()
def isneginf(x: Tensor) -> Tensor:
    return x == -math.inf


@public()
def isinf(x: Tensor) -> Tensor:
    return isposinf(x) | isneginf(x)


@public()
def isfinite(x: Tensor) -> Tensor:
    return (x < math.inf) & (x > -math.inf)


@public()
def signbit(x: Tensor) -> Tensor:
    return x.new_ones(()).copysign(x.detach()) < 0


@with_twin()
def nan_to_num(
    x: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """Replaces NaN and infinities, by default with 0 and the largest finite numbers."""
    if not x.dtype.is_floating_point:
        return x.clone()
    largest = dtypes.finfo(x.dtype).max
    result = x.masked_fill(isposinf(x), largest if posinf is None else posinf)
    result = result.masked_fill(isneginf(x), -largest if neginf is None else neginf)
    return result.masked_fill(isnan(x), nan or 0)


@with_twin()
def logical_not(x: Tensor) -> Tensor:
    return x == 0


def _add_logical(name: str) -> None:
    @with_twin(f"logical_{name}")
    def logical(x: Tensor, other: Tensor) -> Tensor:
        """The logical operation, where every element that is not 0 is true."""
        require_tensor(f"logical_{name}", "other", other)
        return OPS[f"bitwise_{name}"].apply((x.bool(), other.bool()))


for _name in ("and", "or", "xor"):
    _add_logical(_name)


@method("__invert__")
@with_twin()
def bitwise_not(x: Tensor) -> Tensor:
    if x.dtype.is_floating_point:
        raise TypeError(
            "~ (operator.invert) is only implemented on integer and Boolean-type tensors"
        )
    return x == 0 if x.dtype is dtypes.boolean else x ^ -1


@public()
def isclose(
    x: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether |x - other| <= atol + rtol * |other|."""
    require_tensor("isclose", "other", other)
    if x.dtype is not other.dtype:
        raise RuntimeError(f"{x.dtype._title} did not match {other.dtype._title}")
    a, b = (v.detach().to(dtypes.floating(v.dtype)) for v in (x, other))
    gap = (a - b).abs()
    close = (x == other) | (isfinite(gap) & (gap <= b.abs() * rtol + atol))
    return close | (isnan(a) & isnan(b)) if equal_nan else close


@public()
def allclose(x: Tensor, other: Tensor, *arguments: Any, **keywords: Any) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(x, other, *arguments, **keywords).all())


@public()
def equal(x: Tensor, other: Tensor) -> bool:
    """Whether the shapes and all elements are equal."""
    require_tensor("equal", "other", other)
    return x._shape == other._shape and bool((x == other).all())


@public()
def fmax(x: Tensor, other: Tensor) -> Tensor:
    """`maximum`, which ignores a NaN."""
    return x.where((x >= other) | isnan(other), other)


@public()
def fmin(x: Tensor, other: Tensor) -> Tensor:
    """`minimum`, which ignores a NaN."""
    return x.where((x <= other) | isnan(other), other)


@public()
def logaddexp(x: Tensor, other: Tensor) -> Tensor:
    """log(e^x + e^other), without overflow."""
    return stack(broadcast_tensors(x, other)).logsumexp(0)


@with_twin()
def logit(x: Tensor, eps: float | None = None) -> Tensor:
    """The inverse of `sigmoid`. With `eps`, `x` is first kept that far from 0 and 1."""
    x = x if eps is None else clamp(x, eps, 1 - eps)
    return (x / (1 - x)).log()


@public()
def xlogy(x: Tensor, other: Any) -> Tensor:
    """x * log(other), and 0 where x is 0."""
    y: Tensor = other if isinstance(other, Tensor) else x.new_tensor(other, dtype=float)
    return x * y.masked_fill((x == 0) & ~isnan(y) & ~((y > 0) & isfinite(y)), 1).log()


@with_twin()
def deg2rad(x: Tensor) -> Tensor:
    return x * (math.pi / 180)


@with_twin()
def rad2deg(x: Tensor) -> Tensor:
    return x * (180 / math.pi)


@public()
def heaviside(x: Tensor, values: Tensor) -> Tensor:
    """0 below 0, `values` at 0, and 1 above."""
    return values.where(x == 0, (x > 0).to(x.dtype))


@function()
def rsub(x: Tensor, other: Any, *, alpha: Any = 1) -> Tensor:
    return OPS["sub"].apply((other, x), alpha)
