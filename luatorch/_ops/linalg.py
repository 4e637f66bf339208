"""Linear systems and matrix factorisations.

Each op runs the LAPACK routine that Torch7 does, since others choose other signs and orders.
New matrices are column-major where Torch7's are.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._native import lapack
from luatorch._native.elements import FLOATS
from luatorch._ops.declare import Function, OpTable

Array = NDArray[Any]

ops = OpTable("Linear algebra", types=FLOATS, styles=("function",))
_TRIANGLE = "triangle: U|L = U"


def _op(results: str, inputs: str, **options: Any) -> Callable[[Function], Function]:
    """Declares the decorated function as an op whose results are either all given or all new."""
    forms = [
        f"({', '.join(role + result for result in results.split(', '))}, {inputs})" for role in "!+"
    ]
    return lambda function: ops.python(function.__name__, *forms, **options)(function)


def _matrix(a: Array, name: str = "A") -> Array:
    """A column-major copy, for LAPACK to overwrite."""
    if a.ndim != 2 or a.size == 0:
        dims = a.ndim if a.size else 0
        raise ValueError(f"{name} should be 2 dimensional, but has {dims} dimensions")
    return np.array(a, order="F")


def _square(a: Array) -> Array:
    a = _matrix(a)
    if a.shape[0] != a.shape[1]:
        raise ValueError(f"A should be square, but is {a.shape[0]}x{a.shape[1]}")
    return a


def _right_sides(b: Array, a: Array) -> Array:
    b = _matrix(b[:, None] if b.ndim == 1 else b, "B")
    if len(b) != len(a):
        raise ValueError(f"A,B size incompatible - A has {len(a)} rows, B has {len(b)}")
    return b


def _new(like: Array, *sizes: int) -> Array:
    return np.zeros(sizes, like.dtype, order="F")


def _only(triangle: str, a: Array) -> Array:
    return np.asfortranarray(np.triu(a) if triangle == "U" else np.tril(a))


def _require_finite(a: Array) -> None:
    if not np.isfinite(a).all():
        raise ValueError("A should have no NaN or infinite elements")


def _scales(tau: Array, most: int) -> Array:
    if tau.ndim != 1 or not 0 < len(tau) <= most:
        raise ValueError(f"tau should be a vector of 1 to {most} elements, got size {tau.shape}")
    return np.array(tau)


@_op("x, lu", "b, a")
def gesv(b: Array, a: Array) -> tuple[Array, Array]:
    """The solution of a x = b, and the LU factors of `a` with its rows permuted."""
    lu = _square(a)
    x = _right_sides(b, lu)
    if at := lapack.call("gesv", len(lu), x.shape[1], lu, np.empty(len(lu), np.int32), x):
        raise ValueError(f"Lapack Error in gesv : U({at},{at}) is zero, singular U.")
    return x, lu


@_op("x, factors", "b, a")
def gels(b: Array, a: Array) -> tuple[Array, Array]:
    """The least-squares or least-norm solution of a x = b, and the QR or LQ factors of `a`."""
    factors = _matrix(a)
    b = _right_sides(b, factors)
    rows, columns = factors.shape
    x = _new(a, max(rows, columns), b.shape[1])
    x[:rows] = b
    if at := lapack.call("gels", "N", rows, columns, x.shape[1], factors, x):
        raise ValueError(
            f"Lapack Error in gels : The {at}-th diagonal element of the triangular factor of A "
            "is zero"
        )
    return np.asfortranarray(x[:columns]), factors


@_op("x, copy", f"b, a, {_TRIANGLE}, transpose: N|T = N, unit: N|U = N")
def trtrs(b: Array, a: Array, triangle: str, transpose: str, unit: str) -> tuple[Array, Array]:
    """The solution of a x = b for a triangle of `a`, and a copy of `a`.

    T solves with the transpose, and a last U takes the diagonal for ones.
    """
    a = _square(a)
    x = _right_sides(b, a)
    if at := lapack.call("trtrs", triangle, transpose, unit, len(a), x.shape[1], a, x):
        raise ValueError(f"Lapack Error in trtrs : A({at},{at}) is zero, singular A")
    return x, a


@_op("out", "a", differentiable=True)
def inverse(a: Array) -> Array:
    """The inverse of a square matrix."""
    a = _square(a)
    pivots = np.empty(len(a), np.int32)
    if at := lapack.call("getrf", len(a), len(a), a, pivots):
        raise ValueError(f"Lapack Error getrf : U({at},{at}) is 0, U is singular")
    lapack.call("getri", len(a), a, pivots)
    return a


@_op("values, vectors", f"a, job: N|V = N, {_TRIANGLE}")
def symeig(a: Array, job: str, triangle: str) -> tuple[Array, Array]:
    """The eigenvalues of a symmetric matrix, rising; with V, also its eigenvectors as columns."""
    a = _square(a)
    _require_finite(_only(triangle, a))
    values = _new(a, len(a))
    if count := lapack.call("syev", job, triangle, len(a), a, values):
        raise ValueError(f"Lapack Error syev : {count} off-diagonal elements didn't converge")
    return values, a


@_op("values, vectors", "a, job: N|V = N")
def eig(vectors: Array, a: Array, job: str) -> tuple[Array, Array]:
    """The eigenvalues as rows of (real, imaginary); with V, also right eigenvectors as columns."""
    a = _square(a)
    _require_finite(a)
    size = len(a)
    real, imaginary, unused = _new(a, size), _new(a, size), _new(a, 1, 1)
    right = _new(a, size, size) if job == "V" else unused
    if count := lapack.call("geev", "N", job, size, a, real, imaginary, unused, right):
        raise ValueError(f"Lapack Error geev : {count} off-diagonal elements didn't converge")
    return np.stack([real, imaginary], axis=1), right if job == "V" else vectors


@_op("u, s, v", "a, job: A|S = S")
def svd(a: Array, job: str) -> tuple[Array, Array, Array]:
    """u, s and v with a = u diag(s) v'. S gives as many columns as values, and A all of them."""
    a = _matrix(a)
    rows, columns = a.shape
    rank = min(rows, columns)
    u, s = _new(a, rows, rows if job == "A" else rank), _new(a, rank)
    vt = _new(a, columns if job == "A" else rank, columns)
    if not np.isfinite(a).all():
        u[:], s[:], vt[:] = np.nan, np.nan, np.nan
    elif count := lapack.call("gesvd", job, job, rows, columns, a, s, u, vt, _new(a, rank)):
        raise ValueError(f"Lapack Error gesvd : {count} superdiagonals failed to converge.")
    return u, s, vt.T


@_op("factor", f"a, {_TRIANGLE}")
def potrf(a: Array, triangle: str) -> Array:
    """The Cholesky factor of a positive definite matrix: a = u' u, or l l'."""
    a = _square(a)
    if order := lapack.call("potrf", triangle, len(a), a):
        raise ValueError(
            f"Lapack Error in potrf : the leading minor of order {order} is not positive definite"
        )
    return _only(triangle, a)


@_op("x", f"b, factor, {_TRIANGLE}")
def potrs(b: Array, factor: Array, triangle: str) -> Array:
    """The solution of a x = b, given the Cholesky factor of `a`."""
    factor = _square(factor)
    x = _right_sides(b, factor)
    lapack.call("potrs", triangle, len(factor), x.shape[1], factor, x)
    return x


@_op("out", f"factor, {_TRIANGLE}")
def potri(factor: Array, triangle: str) -> Array:
    """The inverse of a matrix, given its Cholesky factor."""
    a = _square(factor)
    if at := lapack.call("potri", triangle, len(a), a):
        raise ValueError(f"Lapack Error potri : A({at},{at}) is 0, A cannot be factorized")
    upper = a if triangle == "U" else a.T
    return np.asfortranarray(np.triu(upper) + np.triu(upper, 1).T)


@_op("factor, pivots: IntTensor", f"a, {_TRIANGLE}, tolerance: real = -1")
def pstrf(a: Array, triangle: str, tolerance: float) -> tuple[Array, Array]:
    """The Cholesky factor with complete pivoting, and the order of the rows and columns."""
    a = _square(a)
    pivots, rank = np.empty(len(a), np.int32), np.empty(1, np.int32)
    if lapack.call("pstrf", triangle, len(a), a, pivots, rank, float(tolerance)):
        raise ValueError(
            "Lapack Error pstrf : matrix is rank deficient or not positive semidefinite"
        )
    return _only(triangle, a), pivots


@_op("reflectors, tau", "a")
def geqrf(a: Array) -> tuple[Array, Array]:
    """The packed QR factors: r above Householder reflectors, and the scales of those."""
    a = _matrix(a)
    tau = _new(a, min(a.shape))
    lapack.call("geqrf", *a.shape, a, tau)
    return a, tau


@_op("q", "reflectors, tau")
def orgqr(reflectors: Array, tau: Array) -> Array:
    """Turns the results of `geqrf` into q, in as many leading columns as `tau` has elements."""
    q = _matrix(reflectors)
    tau = _scales(tau, min(q.shape))
    lapack.call("orgqr", len(q), len(tau), len(tau), q, tau)
    return q


@_op("out", "reflectors, tau, c, side: L|R = L, transpose: N|T = N")
def ormqr(reflectors: Array, tau: Array, c: Array, side: str, transpose: str) -> Array:
    """q c (L) or c q (R), given the results of `geqrf`. T uses the transpose of q."""
    reflectors, c = _matrix(reflectors), _matrix(c, "C")
    tau = _scales(tau, min(reflectors.shape))
    order = c.shape[side == "R"]
    if order != len(reflectors):
        raise ValueError(f"Q has order {len(reflectors)}, but C needs one of order {order}")
    lapack.call("ormqr", side, transpose, *c.shape, len(tau), reflectors, tau, c)
    return c


@_op("q, r", "a")
def qr(a: Array) -> tuple[Array, Array]:
    """q with orthonormal columns and an upper triangular r, with a = q r."""
    reflectors, tau = geqrf(a)
    rank = len(tau)
    return orgqr(reflectors[:, :rank], tau), np.ascontiguousarray(np.triu(reflectors[:rank]))
