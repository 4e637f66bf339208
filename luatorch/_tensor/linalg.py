"""Linear algebra on matrices, or on batches of them, through NumPy's LAPACK."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from luatorch._autograd.graph import record
from luatorch._tensor import dtypes, reductions
from luatorch._tensor.export import public
from luatorch._tensor.factories import eye
from luatorch._tensor.placement import on_host_copies
from luatorch._tensor.shapes import Dims, wrap_dims
from luatorch._tensor.tensor import Tensor


class LinAlgError(RuntimeError):
    """A matrix is singular or not positive-definite, or a factorisation did not converge."""


class SignAndLogarithm(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class Eigensystem(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class Factors(NamedTuple):
    Q: Tensor
    R: Tensor


class SingularSystem(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


@on_host_copies
def _lapack(name: str, *matrices: Tensor, square: bool = True, **options: Any) -> Any:
    a = matrices[0]
    if a.dtype not in dtypes.NATIVE_FLOATS or matrices[-1].dtype is not a.dtype:
        raise RuntimeError(f"linalg.{name}: Expected float32 or float64 throughout, got {a.dtype}")
    if a.ndim < 2 or (square and a.size(-1) != a.size(-2)):
        kind = "square matrices" if square else "matrices"
        raise RuntimeError(f"linalg.{name}: A must be {kind}, but has size {list(a._shape)}")
    try:
        with np.errstate(all="ignore"):
            result = getattr(np.linalg, name)(*[x._array() for x in matrices], **options)
    except np.linalg.LinAlgError as error:
        raise LinAlgError(f"linalg.{name}: {error}") from None
    except ValueError as error:
        raise RuntimeError(f"linalg.{name}: {error}") from None
    return tuple(map(Tensor._wrap, result)) if isinstance(result, tuple) else Tensor._wrap(result)


def _no_rule(what: str) -> Callable[[Tensor], Tensor]:
    def rule(gradient: Tensor) -> Tensor:
        raise NotImplementedError(f"the derivative of {what} is not implemented")

    return rule


@public("inverse")
def inv(x: Tensor) -> Tensor:
    out: Tensor = _lapack("inv", x)
    return record(out, "LinalgInvEx", (x, lambda g, out: -(out.mT @ g @ out.mT), out))


def solve(A: Tensor, B: Tensor) -> Tensor:
    """The X for which A @ X = B. B may be a vector, or one for each matrix."""
    if B.ndim == 1 or B._shape == A._shape[:-1]:
        return solve(A, B.unsqueeze(-1)).squeeze(-1)
    out: Tensor = _lapack("solve", A, B)
    return record(
        out,
        "LinalgSolveEx",
        (A, lambda g, A, out: -(solve(A.mT, g) @ out.mT), A, out),
        (B, lambda g, A: solve(A.mT, g), A),
    )


@public()
def det(x: Tensor) -> Tensor:
    """The determinant. Its gradient needs a matrix that is not singular."""
    out: Tensor = _lapack("det", x)
    return record(out, "LinalgDet", (x, lambda g, x, out: _scaled_inverse(g * out, x), x, out))


def _scaled_inverse(scale: Tensor, x: Tensor) -> Tensor:
    return scale[..., None, None] * inv(x).mT


@public()
def slogdet(x: Tensor) -> SignAndLogarithm:
    """The sign of the determinant, and the logarithm of its magnitude."""
    sign, logarithm = _lapack("slogdet", x)
    return SignAndLogarithm(sign, record(logarithm, "LinalgSlogdet", (x, _scaled_inverse, x)))


@public()
def logdet(x: Tensor) -> Tensor:
    sign, logarithm = slogdet(x)
    return logarithm.where(sign >= 0, math.nan)


def cholesky(x: Tensor, *, upper: bool = False) -> Tensor:
    """The lower triangular L for which L @ L.mT is the positive-definite `x`; or L.mT."""
    if upper:
        return cholesky(x.mT).mT

    def rule(gradient: Tensor, out: Tensor) -> Tensor:
        lower = (out.mT @ gradient).tril()
        symmetric = (lower + lower.tril(-1).mT) / 2
        return solve(out.mT, solve(out.mT, symmetric).mT)

    out: Tensor = _lapack("cholesky", x)
    return record(out, "LinalgCholeskyEx", (x, rule, out))


def eigh(x: Tensor, UPLO: str = "L") -> Eigensystem:
    """The ascending eigenvalues of a symmetric matrix, and its eigenvectors as columns."""
    values, vectors = _lapack("eigh", x, UPLO=UPLO)

    def for_values(gradient: Tensor, x: Tensor) -> Tensor:
        basis = eigh(x, UPLO).eigenvectors
        return (basis * gradient.unsqueeze(-2)) @ basis.mT

    def for_vectors(gradient: Tensor, x: Tensor) -> Tensor:
        values, basis = eigh(x, UPLO)
        diagonal = eye(x.size(-1), dtype=dtypes.boolean, device=x.device)
        gaps = (values.unsqueeze(-2) - values.unsqueeze(-1)).masked_fill(diagonal, math.inf)
        turn = basis.mT @ gradient
        return basis @ ((turn - turn.mT) / (gaps * 2)) @ basis.mT

    record(values, "LinalgEigh", (x, for_values, x))
    return Eigensystem(values, record(vectors, "LinalgEigh", (x, for_vectors, x)))


def eigvalsh(x: Tensor, UPLO: str = "L") -> Tensor:
    return eigh(x, UPLO).eigenvalues


def svd(x: Tensor, full_matrices: bool = True) -> SingularSystem:
    """U, S and Vh, for which U @ diag(S) @ Vh is `x`. Only S has a gradient."""
    left, values, right = _lapack("svd", x, square=False, full_matrices=full_matrices)

    def rule(gradient: Tensor, x: Tensor) -> Tensor:
        left, _, right = svd(x, full_matrices=False)
        return (left * gradient.unsqueeze(-2)) @ right

    for vectors in (left, right):
        record(vectors, "LinalgSvd", (x, _no_rule("singular vectors")))
    return SingularSystem(left, record(values, "LinalgSvd", (x, rule, x)), right)


def svdvals(x: Tensor) -> Tensor:
    return svd(x, full_matrices=False).S


def qr(x: Tensor, mode: str = "reduced") -> Factors:
    """Orthonormal Q and upper triangular R, for which Q @ R is `x`. They have no gradient."""
    if mode not in ("reduced", "complete"):
        raise RuntimeError(f"linalg.qr: mode must be 'reduced' or 'complete', not {mode!r}")
    factors = _lapack("qr", x, square=False, mode=mode)
    return Factors(*[record(factor, "LinalgQr", (x, _no_rule("qr"))) for factor in factors])


def _tolerance(x: Tensor) -> float:
    return dtypes.finfo(x.dtype).eps * max(x._shape[-2:], default=0)


@public("pinverse")
def pinv(x: Tensor) -> Tensor:
    """The pseudo-inverse. It has no gradient."""
    out: Tensor = _lapack("pinv", x, square=False, rcond=_tolerance(x))
    return record(out, "LinalgPinv", (x, _no_rule("pinv")))


def matrix_rank(x: Tensor) -> Tensor:
    values = svdvals(x.detach())
    return (values > values[..., :1] * _tolerance(x)).sum(-1)


@public()
def matrix_power(x: Tensor, n: int) -> Tensor:
    if x.ndim < 2 or x.size(-1) != x.size(-2):
        raise RuntimeError(f"matrix_power: A must be square matrices, not of size {list(x._shape)}")
    if n <= 0:
        return (
            matrix_power(inv(x), -n)
            if n
            else eye(x.size(-1), dtype=x.dtype, device=x.device).expand_as(x).clone()
        )
    if n == 1:
        return x.clone()
    half = matrix_power(x @ x, n // 2)
    return half @ x if n % 2 else half


def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    return reductions.norm(x, ord, dim, keepdim, dtype=dtype)


def matrix_norm(x: Tensor, ord: Any = "fro", dim: Dims = (-2, -1), keepdim: bool = False) -> Tensor:
    """`ord` is "fro", "nuc", or plus or minus 1, 2 or infinity."""
    dims = wrap_dims(dim, x.ndim)
    if len(dims) != 2 or ord not in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise RuntimeError(f"linalg.matrix_norm: no norm of order {ord} over dimensions {dim}")
    if ord == "fro":
        return reductions.norm(x, 2, dims, keepdim)
    matrices = x.movedim(dims, (-2, -1))
    if ord in ("nuc", 2, -2):
        sizes = svdvals(matrices)
    else:
        sizes = matrices.abs().sum(-2 if abs(ord) == 1 else -1)
    result = sizes.sum(-1) if ord == "nuc" else sizes.amax(-1) if ord > 0 else sizes.amin(-1)
    return result.reshape(reductions.Reduction(x, dims, keepdim).result)


def norm(
    x: Tensor, ord: Any = None, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """A vector norm over one dimension, or a matrix norm over two; by default, the 2-norm."""
    x = x.to(dtype)
    if ord is None or len(wrap_dims(dim, x.ndim)) < 2:
        return reductions.norm(x, ord, dim, keepdim)
    return matrix_norm(x, ord, dim, keepdim)
