"""Sums of exponentials, without overflow."""

from collections.abc import Callable
from typing import Any

from luatorch._autograd.graph import record
from luatorch._autograd.mode import state
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.export import public
from luatorch._tensor.reductions import Reduction, along, require_floats, total
from luatorch._tensor.shapes import (
    Dims,
    wrap_dim,
)
from luatorch._tensor.tensor import Tensor


@public()
def logsumexp(x: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    x, over = x.to(dtypes.floating(x.dtype)), Reduction(x, dim, keepdim)
    values = x.detach()
    peak = values.amax(dim, True) if x.numel() else x.new_zeros(over.kept)
    peak = peak.masked_fill(peak.isinf(), 0)
    out = over.shaped(total((values - peak).exp_(), dim, True).log_().add_(peak), x.dtype)

    def rule(gradient: Tensor, x: Tensor, out: Tensor) -> Tensor:
        return over.aligned(gradient) * (x - over.aligned(out)).exp()

    return record(out, "Logsumexp", (x, rule, x, out))


def _normalisation(name: str, rule: Callable[[Tensor, Tensor, int], Tensor], doc: str) -> None:
    """`rule` is the gradient in terms of other ops, for when it is differentiated in turn."""

    def normalise(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
        x, d = require_floats(name, x.to(dtype) if dtype else x), wrap_dim(dim, x.ndim)

        def backward(gradient: Tensor, out: Tensor) -> Tensor:
            if state.enabled or out.dtype is dtypes.float16:
                return rule(gradient, out, d)
            result = Tensor._blank(out.dtype, out._scalar)
            getattr(kernels, f"{name}_backward")(result, gradient, out, d)
            return result

        out = along(getattr(kernels, name), x, d)
        return record(out, name.title().replace("_", ""), (x, backward, out))

    normalise.__doc__ = doc
    public(name)(normalise)


_normalisation(
    "softmax",
    lambda g, out, d: (g - total(g * out, d, True)) * out,
    "exp(x), scaled so that it sums to 1 along `dim`.",
)
_normalisation(
    "log_softmax",
    lambda g, out, d: g - out.exp() * total(g, d, True),
    "The logarithm of `softmax`, without underflow.",
)
