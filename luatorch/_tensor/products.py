"""Matrix products and their kin."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._autograd.graph import identity, record, tracks
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.conversion import converted
from luatorch._tensor.export import function, method, public, require_tensor, with_twin
from luatorch._tensor.joining import cat, split, stack, unbind
from luatorch._tensor.shapes import Shape, broadcast, integers, wrap_dim
from luatorch._tensor.tensor import Tensor


def _require_pair(name: str, a: Tensor, b: Tensor, dims: tuple[int, int] | None = None) -> None:
    require_tensor(name, "other", b)
    if dims and (a.ndim, b.ndim) != dims:
        raise RuntimeError(
            f"{name}: {dims[0]}D and {dims[1]}D tensors expected, but got {a.ndim}D and {b.ndim}D"
        )
    if a.dtype is not b.dtype:
        raise RuntimeError(
            f"{name}: expected m1 and m2 to have the same dtype, but got: {a.dtype} != {b.dtype}"
        )
    if a.dtype is dtypes.boolean:
        raise NotImplementedError(f"\"{name}\" not implemented for 'Bool'")


def _product_shape(a: Shape, b: Shape) -> Shape:
    if a[-1] != b[-2] or a[:-2] != b[:-2]:
        sizes = " and ".join("x".join(map(str, shape)) for shape in (a, b))
        raise RuntimeError(f"mat1 and mat2 shapes cannot be multiplied ({sizes})")
    return (*a[:-1], b[-1])


def _multiply(
    a: Tensor, b: Tensor, x: Tensor | None = None, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """beta * x + alpha * a @ b, for two matrices or two batches of them, without history."""
    shape, dtype = _product_shape(a._shape, b._shape), dtypes.computed_as(a.dtype)
    out, batched = Tensor._blank(dtype), len(shape) == 3
    left, right = converted(a, dtype), converted(b, dtype)
    if x is None:
        (kernels.bmm if batched else kernels.mm)(out, left, right)
    else:
        addend = converted(x, dtype)._stretched(shape)
        (kernels.baddbmm if batched else kernels.addmm)(out, beta, addend, alpha, left, right)
    return converted(out, a.dtype)


def _factor_rules(a: Tensor, b: Tensor, alpha: Any = 1) -> list[tuple[Any, ...]]:
    product = mm if a.ndim == 2 else bmm
    # A transposed weight gets a gradient in its own layout, so that nothing is transposed later.
    transposed = b._strides[-2] == 1 != b._strides[-1]

    def for_left(gradient: Tensor, b: Tensor) -> Tensor:
        return product(gradient if alpha == 1 else gradient * alpha, b.mT)

    def for_right(gradient: Tensor, a: Tensor) -> Tensor:
        gradient = gradient if alpha == 1 else gradient * alpha
        return product(gradient.mT, a).mT if transposed else product(a.mT, gradient)

    return [(a, for_left, b), (b, for_right, a)]


@public()
def mm(x: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    _require_pair("mm", x, mat2, (2, 2))
    out = _multiply(x, mat2)
    return record(out, "Mm", *_factor_rules(x, mat2)) if tracks(x, mat2) else out


@public()
def bmm(x: Tensor, mat2: Tensor) -> Tensor:
    """The product of each `x[i]` and `mat2[i]`."""
    _require_pair("bmm", x, mat2, (3, 3))
    out = _multiply(x, mat2)
    return record(out, "Bmm", *_factor_rules(x, mat2)) if tracks(x, mat2) else out


def _adding(name: str, dims: int) -> Callable[..., Tensor]:
    def add_product(x: Tensor, a: Tensor, b: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
        """beta * x + alpha * a @ b. With beta = 0, x is not read."""
        _require_pair(name, a, b, (dims, dims))
        _require_pair(name, x, a)
        out = _multiply(a, b, x, beta, alpha)
        if tracks(x, a, b):
            own = identity if beta == 1 else lambda gradient: gradient * beta
            record(out, name.title(), (x, own), *_factor_rules(a, b, alpha))
        return out

    return with_twin(name)(add_product)


addmm = _adding("addmm", 2)
baddbmm = _adding("baddbmm", 3)


def _add_to(name: str, product: Callable[[Tensor, Tensor], Tensor]) -> None:
    @with_twin(name)
    def add_product(x: Tensor, a: Tensor, b: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
        """beta * x + alpha times the product of `a` and `b`. With beta = 0, x is not read."""
        term = product(a, b).mul(alpha)
        return term.add(x.expand(term._shape), alpha=beta) if beta else term


@public()
def mv(x: Tensor, vec: Tensor) -> Tensor:
    """A matrix times a vector."""
    _require_pair("mv", x, vec, (2, 1))
    return mm(x, vec.unsqueeze(1)).squeeze(1)


@public("dot", "vdot")
def dot(x: Tensor, other: Tensor) -> Tensor:
    """The inner product of two vectors."""
    _require_pair("dot", x, other, (1, 1))
    if len(x) != len(other):
        raise RuntimeError(f"inconsistent tensor size, got {len(x)} and {len(other)} elements")
    out = (x.detach() * other.detach()).sum(dtype=x.dtype)
    return record(out, "Dot", (x, operator.mul, other), (other, operator.mul, x))


@public("outer", "ger")
def outer(x: Tensor, vec2: Tensor) -> Tensor:
    """Every product of an element of one vector and an element of the other."""
    if (x.ndim, vec2.ndim) != (1, 1):
        raise RuntimeError(f"outer: Expected 1-D arguments, but got {x.ndim}-D and {vec2.ndim}-D")
    return x.unsqueeze(1) * vec2


_add_to("addmv", mv)
_add_to("addr", outer)
_add_to("addbmm", lambda a, b: bmm(a, b).sum(0, dtype=a.dtype))


@public()
def matmul(x: Tensor, other: Tensor) -> Tensor:
    """The matrix product. Vectors are rows or columns, and leading dimensions broadcast."""
    require_tensor("matmul", "other", other)
    a, b = x._shape, other._shape
    if not a or not b:
        raise RuntimeError(
            f"both arguments to matmul need to be at least 1D, but they are {len(a)}D and {len(b)}D"
        )
    if len(b) == 1:
        return dot(x, other) if len(a) == 1 else matmul(x, other.unsqueeze(1)).squeeze(-1)
    if len(a) == 1:
        return matmul(x.unsqueeze(0), other).squeeze(-2)
    if len(a) == len(b) == 2:
        return mm(x, other)
    if len(b) == 2:
        return mm(x.reshape(math.prod(a[:-1]), a[-1]), other).view(*a[:-1], b[1])
    batch = broadcast(a[:-2], b[:-2])
    left = x.expand(*batch, *a[-2:]).reshape(math.prod(batch), *a[-2:])
    right = other.expand(*batch, *b[-2:]).reshape(math.prod(batch), *b[-2:])
    return bmm(left, right).view(*batch, a[-2], b[-1])


@method()
def __matmul__(x: Tensor, other: Any) -> Any:
    other = Tensor._wrap(other) if isinstance(other, np.ndarray) else other
    return matmul(x, other) if isinstance(other, Tensor) else NotImplemented


@function()
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """Sums products over the last `dims` of `a` and the first of `b`, or over two lists."""
    pair = (range(-dims, 0), range(dims)) if isinstance(dims, int) else dims
    left, right = (
        [wrap_dim(d, x.ndim) for d in integers([listed])]
        for x, listed in zip((a, b), pair, strict=True)
    )
    summed = [a._shape[d] for d in left]
    if summed != [b._shape[d] for d in right]:
        raise RuntimeError(f"tensordot: the sizes of dimensions {left} and {right} must match")
    rows = [d for d in range(a.ndim) if d not in left]
    columns = [d for d in range(b.ndim) if d not in right]
    before, after = [a._shape[d] for d in rows], [b._shape[d] for d in columns]
    first = a.permute(rows + left).reshape(math.prod(before), math.prod(summed))
    second = b.permute(right + columns).reshape(math.prod(summed), math.prod(after))
    return mm(first, second).view(before + after)


@public()
def inner(x: Tensor, other: Tensor) -> Tensor:
    """Sums products over the last dimension of both."""
    return tensordot(x, other, ([-1], [-1])) if x.ndim and other.ndim else x * other


@public()
def kron(x: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product."""
    count = max(x.ndim, other.ndim)
    a, b = ((1,) * (count - v.ndim) + v._shape for v in (x, other))
    left = x.reshape([n for size in a for n in (size, 1)])
    right = other.reshape([n for size in b for n in (1, size)])
    return (left * right).reshape([m * n for m, n in zip(a, b, strict=True)])


@public()
def trace(x: Tensor) -> Tensor:
    if x.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, but got tensor with dim {x.ndim}")
    return x.diagonal().sum()


@public()
def cross(x: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross product along `dim`, or along the first dimension of size 3."""
    shape = broadcast(x._shape, other._shape)
    if 3 not in shape or (dim is not None and shape[wrap_dim(dim, len(shape))] != 3):
        raise RuntimeError(f"cross: expected a dimension of size 3, but got {list(shape)}")
    d = shape.index(3) if dim is None else dim
    a, b = unbind(x.expand(shape), d), unbind(other.expand(shape), d)
    return stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)], d)


@function()
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """The distance between each row of `x1` and each row of `x2`."""
    # A few rows at a time, so that the differences never take much more memory than the result.
    rows = max(2**20 // max(x2.numel(), 1), 1)
    parts = [(part.unsqueeze(-2) - x2.unsqueeze(-3)).norm(p, -1) for part in split(x1, rows, -2)]
    return cat(parts, -2)


@function()
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors. A norm is taken to be at least `eps`."""
    shape = broadcast(x1._shape, x2._shape)
    a, b = (x / x.norm(2, dim, True).clamp_min(eps) for x in (x1.expand(shape), x2.expand(shape)))
    return a.mul(b).sum(dim)


@public()
def cov(x: Tensor, *, correction: int = 1) -> Tensor:
    """The covariances of the rows."""
    rows = (x if x.ndim > 1 else x.reshape(1, -1)).to(dtypes.floating(x.dtype))
    centred = rows - rows.mean(1, True)
    return mm(centred, centred.t()).div(rows.size(1) - correction).squeeze()


@public()
def corrcoef(x: Tensor) -> Tensor:
    """The correlation coefficients of the rows."""
    covariances = cov(x)
    if not covariances.ndim:
        return covariances / covariances
    deviations = covariances.diagonal().sqrt()
    return (covariances / outer(deviations, deviations)).clamp(-1, 1)
