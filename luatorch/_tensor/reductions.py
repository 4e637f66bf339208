"""Sums, products, moments and norms, over any dimensions."""

import functools
import math
from collections.abc import Callable
from typing import Any

from luatorch._autograd.graph import record
from luatorch._autograd.mode import state
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.conversion import converted, dense
from luatorch._tensor.export import function, method, public, with_twin
from luatorch._tensor.joining import cat, stack, unbind
from luatorch._tensor.shapes import (
    Dims,
    Shape,
    expanded_strides,
    integers,
    replaced,
    wrap_dim,
    wrap_dims,
)
from luatorch._tensor.tensor import Tensor

# The kernel adds rows in their own type, so longer columns of floats are added as doubles.
_LONGEST_FLOAT_COLUMN = 8192


@functools.lru_cache(maxsize=1024)
def _plan(shape: Shape, listed: Shape) -> tuple[list[int], int, Shape, Shape]:
    dims = sorted(wrap_dims(listed, len(shape)))
    kept = tuple(1 if d in dims else size for d, size in enumerate(shape))
    dropped = tuple(size for d, size in enumerate(shape) if d not in dims)
    return dims, math.prod(shape[d] for d in dims), kept, dropped


class Reduction:
    """Which dimensions of a shape are reduced, and what is left."""

    def __init__(self, x: Tensor, dim: Dims, keepdim: bool) -> None:
        self.shape, self.whole = x._shape, dim is None
        listed = () if dim is None else integers([dim])
        self.dims, self.count, self.kept, dropped = _plan(self.shape, listed)
        self.result = self.kept if keepdim else dropped

    def lanes(self, x: Tensor) -> Tensor:
        """`x` as [outer][count][inner], in a type that kernels compute in, without history."""
        x, dims, shape = converted(x, dtypes.computed_as(x.dtype)), self.dims, self.shape
        if dims and dims[-1] - dims[0] == len(dims) - 1:
            outer, inner = math.prod(shape[: dims[0]]), math.prod(shape[dims[-1] + 1 :])
            return dense(x)._strided((outer, self.count, inner))
        order = [d for d in range(len(shape)) if d not in dims] + dims
        moved = x._strided(tuple(shape[d] for d in order), [x._steps[d] for d in order])
        return dense(moved)._strided((math.prod(self.kept), self.count, 1))

    def shaped(self, out: Tensor, dtype: dtypes.DType) -> Tensor:
        """Gives a kernel's result its final shape and type."""
        kernels.resize(out, self.result or (1,))
        out._scalar = not self.result
        return converted(out, dtype)

    def run(self, x: Tensor, kernel: Callable[[Tensor, Tensor], None]) -> Tensor:
        """`kernel(out, lanes)` reduces dimension 1."""
        lanes = self.lanes(x)
        out = Tensor._blank(lanes.dtype)
        kernel(out, lanes)
        return self.shaped(out, x.dtype)

    def aligned(self, result: Tensor) -> Tensor:
        """A result, or its gradient, in a shape that broadcasts against the input."""
        return result if self.result in (self.kept, ()) else result.reshape(self.kept)

    def spread(self, gradient: Tensor) -> Tensor:
        return self.aligned(gradient).expand(self.shape)


def _accumulated(x: Tensor, dtype: Any) -> Tensor:
    """Integers and booleans are added up as int64."""
    if dtype is None and x.dtype.is_floating_point:
        return x
    return x.to(dtype or dtypes.int64)


def require_floats(name: str, x: Tensor) -> Tensor:
    if not x.dtype.is_floating_point:
        raise RuntimeError(f"{name}(): Input dtype must be floating point. Got: {x.dtype._title}")
    return x


def _total(x: Tensor, over: Reduction, divisor: float = 1) -> Tensor:
    dims, dtype = over.dims, x.dtype
    x = converted(x, dtypes.int64 if dtype is dtypes.boolean else dtypes.computed_as(dtype))
    if len(dims) == len(over.shape) and dtype.is_floating_point and not x._device:
        value = kernels.sum_all(x) / divisor if divisor else math.nan
        return Tensor._filled(over.result, dtype, value)
    # Neighbouring dimensions go together, last first, so that nothing is transposed.
    runs = [[d] for d in dims if d - 1 not in dims] or [[]]
    for run in reversed(runs):
        while run and run[-1] + 1 in dims:
            run.append(run[-1] + 1)
        step = over if len(runs) == 1 else Reduction(x, run, keepdim=True)
        lanes = step.lanes(x)
        if step.count > _LONGEST_FLOAT_COLUMN and x.dtype is dtypes.float32 and lanes._shape[2] > 1:
            lanes = converted(lanes, dtypes.float64)
        x = Tensor._blank(lanes.dtype)
        kernels.sum(x, lanes, 1)
        if step is not over:
            kernels.resize(x, step.kept)
    if divisor != 1:
        kernels.div_scalar(x, x, divisor)
    return over.shaped(x, dtype)


@public("sum")
def total(x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The sum of all elements, or along `dim`."""
    x, over = _accumulated(x, dtype), Reduction(x, dim, keepdim)
    return record(_total(x, over), "Sum" if over.whole else "Sum1", (x, over.spread))


@method()
def sum_to_size(x: Tensor, *size: Any) -> Tensor:
    """Undoes broadcasting from a shape, by adding."""
    wanted, shape = integers(size), x._shape
    if wanted == shape:
        return x
    x, stretched = _accumulated(x, None), expanded_strides(wanted, (1,) * len(wanted), shape)
    over = Reduction(x, [d for d, step in enumerate(stretched) if not step], keepdim=True)
    over.result = wanted
    return record(_total(x, over), "Sum1", (x, over.spread))


@public()
def mean(x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The mean of all elements, or along `dim`."""
    x, over = require_floats("mean", x.to(dtype) if dtype else x), Reduction(x, dim, keepdim)
    name = "Mean" if over.whole else "Mean1"
    return record(_total(x, over, over.count), name, (x, lambda g: over.spread(g / over.count)))


@public()
def nansum(x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The sum of the elements that are not NaN."""
    return total(x.masked_fill(x != x, 0), dim, keepdim, dtype=dtype)


@public()
def nanmean(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The mean of the elements that are not NaN."""
    return nansum(require_floats("nanmean", x), dim, keepdim) / total(x == x, dim, keepdim)


@public()
def count_nonzero(x: Tensor, dim: Dims = None) -> Tensor:
    return total(x.bool(), dim)


def _truth(x: Tensor, found: Tensor) -> Tensor:
    return found.byte() if x.dtype is dtypes.uint8 else found


@public("any")
def any_true(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether some element is not 0."""
    mask = x.bool()
    return _truth(x, mask.amax(dim, keepdim) if x.numel() else total(mask, dim, keepdim) > 0)


@public("all")
def all_true(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether no element is 0."""
    mask = x.bool()
    return _truth(x, mask.amin(dim, keepdim) if x.numel() else total(mask, dim, keepdim) == 0)


def _products_before(x: Tensor, d: int) -> Tensor:
    one = x.new_ones(replaced(x._shape, d, 1))
    return cumprod(cat([one, x.narrow(d, 0, x._shape[d] - 1)], d), d)


def _products_of_others(x: Tensor, d: int) -> Tensor:
    """For each element, the product of the rest along `d`. It does not divide, as some may be 0."""
    return _products_before(x, d) * _products_before(x.flip(d), d).flip(d)


@public()
def prod(x: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The product of all elements, or along `dim`."""
    x, over = _accumulated(x, dtype), Reduction(x, dim, keepdim)
    out = over.run(x, lambda out, lanes: kernels.prod(out, lanes, 1))

    def rule(gradient: Tensor, x: Tensor) -> Tensor:
        if x.numel() <= 1 or not over.count:
            return over.spread(gradient)
        if over.whole:
            return over.aligned(gradient) * _products_of_others(x.reshape(-1), 0).view(over.shape)
        return over.aligned(gradient) * _products_of_others(x, over.dims[0])

    return record(out, "Prod" if over.whole else "Prod1", (x, rule, x))


def along(kernel: Callable[..., None], x: Tensor, d: int) -> Tensor:
    working = dtypes.computed_as(x.dtype)
    out = Tensor._blank(working, x._scalar)
    kernel(out, converted(x, working), d)
    return converted(out, x.dtype)


def _sums_from_end(x: Tensor, d: int) -> Tensor:
    return cumsum(x.flip(d), d).flip(d)


@with_twin()
def cumsum(x: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    """Running sums."""
    x, d = _accumulated(x, dtype), wrap_dim(dim, x.ndim)
    return record(along(kernels.cumsum, x, d), "Cumsum", (x, lambda g: _sums_from_end(g, d)))


@with_twin()
def cumprod(x: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    """Running products."""
    x, d = _accumulated(x, dtype), wrap_dim(dim, x.ndim)

    def rule(gradient: Tensor, x: Tensor) -> Tensor:
        if not state.enabled or not x.ndim or x.all():
            # The first 0 of a lane is replaced by 1; nothing after it has a gradient.
            zeros = cumsum(x == 0, d)
            first = (zeros == 1) & (x == 0)
            terms = gradient * cumprod(x.masked_fill(first, 1), d)
            others = _sums_from_end(terms.where(zeros == 0, 0), d) / x.masked_fill(x == 0, 1)
            return _sums_from_end(terms, d).where(first, others)
        # That hides zeros from a second derivative, which needs the recurrence itself.
        factors, sums = unbind(x, d), list(unbind(gradient, d))
        for i in reversed(range(len(sums) - 1)):
            sums[i] = sums[i] + factors[i + 1] * sums[i + 1]
        return stack(sums, d) * _products_before(x, d)

    return record(along(kernels.cumprod, x, d), "Cumprod", (x, rule, x))


@public()
def diff(
    x: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """Differences of neighbours, taken `n` times."""
    x = cat([part for part in (prepend, x, append) if part is not None], dim)
    for _ in range(min(n, x.size(dim))):
        later, earlier = (x.narrow(dim, start, x.size(dim) - 1) for start in (1, 0))
        x = later ^ earlier if x.dtype is dtypes.boolean else later - earlier
    return x


@public()
def var(
    x: Tensor,
    dim: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The variance. The squared deviations are divided by their count less `correction`."""
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    over = Reduction(require_floats("var", x), dim, keepdim)
    freedom = max(over.count - (unbiased if correction is None else correction), 0)

    def kernel(out: Tensor, lanes: Tensor) -> None:
        kernels.variance(out, lanes, 1, freedom != over.count - 1, False)
        if freedom not in (over.count, over.count - 1):
            kernels.mul_scalar(out, out, over.count / freedom if freedom else math.inf)

    def rule(gradient: Tensor, x: Tensor) -> Tensor:
        return over.aligned(gradient * 2 / freedom) * (x - mean(x, over.dims, keepdim=True))

    return record(over.run(x, kernel), "Var", (x, rule, x))


@public()
def std(x: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
    """The square root of `var`, which takes the same arguments. At 0 its gradient is 0."""
    variance = var(x, *arguments, **keywords)
    out = variance.detach().sqrt()
    return record(out, "Std", (variance, lambda g, out: (g / (out * 2)).where(out != 0, 0), out))


def _with_mean(spread: Callable[..., Tensor]) -> Callable[..., tuple[Tensor, Tensor]]:
    def both(
        x: Tensor, dim: Any = None, unbiased: bool = True, keepdim: bool = False, **keywords: Any
    ) -> tuple[Tensor, Tensor]:
        """The spread, and the mean."""
        centre = mean(x, None if isinstance(dim, bool) else dim, keepdim)
        return spread(x, dim, unbiased, keepdim, **keywords), centre

    return both


function("var_mean")(_with_mean(var))
function("std_mean")(_with_mean(std))


@public()
def norm(
    x: Tensor, p: Any = "fro", dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The p-norm of all elements, or along `dim`. At 0 its gradient is 0."""
    if isinstance(p, str) and p != "fro":
        raise RuntimeError(f"norm(): p must be a number or 'fro', not {p!r}")
    p = 2.0 if p is None or isinstance(p, str) else float(p)
    x, over = require_floats("norm", x.to(dtype) if dtype else x), Reduction(x, dim, keepdim)
    if math.isinf(p):
        return x.abs().amax(dim, keepdim) if p > 0 else x.abs().amin(dim, keepdim)
    out = over.run(x, lambda out, lanes: kernels.norm(out, lanes, p, 1))

    def rule(gradient: Tensor, x: Tensor, out: Tensor) -> Tensor:
        ratios = x / over.aligned(out.masked_fill(out == 0, 1))
        if p != 2:
            ratios = x.sign() * ratios.abs().masked_fill(x == 0, 1) ** (p - 1) * (p != 0)
        return over.aligned(gradient) * ratios

    return record(out, "LinalgVectorNorm", (x, rule, x, out))


@with_twin()
def renorm(x: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """Scales down each slice along `dim` whose p-norm exceeds `maxnorm`."""
    if x.ndim < 2:
        raise RuntimeError(f"renorm: input needs at least 2 dimensions, got {x.ndim} dimensions")
    norms = norm(x, p, [d for d in range(x.ndim) if d != wrap_dim(dim, x.ndim)], keepdim=True)
    return x * (maxnorm / (norms + 1e-7)).where(norms > maxnorm, 1)


@public()
def dist(x: Tensor, other: Tensor, p: float = 2) -> Tensor:
    return norm(x - other, p)
