"""Every path of the matrix product against NumPy, at awkward sizes and strides."""

import numpy as np
import pytest

from luatorch._native.handles import TensorHandle
from luatorch._native.library import kernels

share = TensorHandle._from_array
SIZES = (1, 2, 5, 7, 8, 13, 16, 17, 33, 70)


def laid_out(rng, rows, columns, dtype):
    """A random matrix that is row-major, column-major, padded or strided."""
    values = rng.integers(-4, 5, (2 * rows + 1, 2 * columns + 3)).astype(dtype)
    if rng.integers(2):
        values = np.asfortranarray(values)
    views = (values[:rows, :columns].copy("K"), values[1 : rows + 1, 2 : columns + 2])
    return (*views, values[: 2 * rows : 2, : 2 * columns : 2])[rng.integers(3)]


def check_product(rng, m, k, n, dtype):
    a, b, c = (laid_out(rng, *shape, dtype) for shape in ((m, k), (k, n), (m, n)))
    beta, alpha = int(rng.integers(3)), int(rng.integers(1, 3))
    expected = beta * c.astype(float) + alpha * (a.astype(float) @ b.astype(float))
    if beta == 0 and c.dtype.kind == "f":
        c[:] = np.nan
    kernels.gemm(share(c), beta, alpha, share(a), share(b))
    np.testing.assert_array_equal(c, expected, err_msg=f"{m}x{k}x{n}")


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_small_products(dtype):
    rng = np.random.default_rng(0)
    for _ in range(600):
        check_product(rng, *rng.choice(SIZES, 3), dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "sizes",
    [(300, 701, 9), (1, 900, 700), (700, 900, 1), (601, 1, 500), (400, 70, 333), (515, 520, 530)],
)
def test_products_that_are_cut_into_parts(dtype, sizes):
    rng = np.random.default_rng(1)
    for _ in range(3):
        check_product(rng, *sizes, dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sizes_around_the_edges_of_tiles_bands_and_blocks(dtype):
    rng = np.random.default_rng(2)
    for _ in range(150):
        m, k = rng.choice([3, 20, 50, 57, 72, 97, 105]), rng.choice([31, 65, 128, 130, 257, 600])
        check_product(rng, m, k, rng.choice([18, 49, 65, 98, 196, 385, 450]), dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("threads", [2, 3])
def test_long_sums_whose_terms_are_shared_out(dtype, threads):
    rng, before = np.random.default_rng(3), kernels.thread_count()
    kernels.set_thread_count(threads)
    try:
        for sizes in [(20, 2500, 200), (67, 1543, 17), (130, 1999, 97), (3, 4097, 401)] * 3:
            check_product(rng, *sizes, dtype)
    finally:
        kernels.set_thread_count(before)


def test_a_result_may_be_an_operand():
    a = np.arange(25.0).reshape(5, 5)
    expected = a @ a.T
    kernels.gemm(share(a), 0, 1, share(a), share(a.T))
    np.testing.assert_array_equal(a, expected)


def test_an_expanded_operand():
    a = np.lib.stride_tricks.as_strided(np.arange(9.0), (20, 9), (0, 8))
    out = np.empty((20, 20))
    kernels.gemm(share(out), 0, 1, share(a), share(a.T))
    np.testing.assert_array_equal(out, a @ a.T)
