"""Copies between every order of dimensions, and the strided loop's handling of overlap."""

import itertools

import numpy as np
import pytest

from luatorch._native.handles import TensorHandle
from luatorch._native.library import kernels, thnn

share = TensorHandle._from_array


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.int64, np.float32])
@pytest.mark.parametrize("shape", [(301, 259), (5, 17, 9), (2, 4, 130, 8)])
def test_permuted_copies(dtype, shape):
    noise = np.random.default_rng(0).bytes(np.prod(shape) * np.dtype(dtype).itemsize)
    values = np.frombuffer(noise, dtype).reshape(shape).copy()
    for order in itertools.permutations(range(len(shape))):
        source = values.transpose(order)
        padded = np.zeros([size + 1 for size in source.shape], dtype)
        target = padded[tuple(slice(size) for size in source.shape)]
        kernels.copy(share(target), share(source))
        assert target.tobytes() == source.tobytes()
        assert np.count_nonzero(padded.view(np.uint8)) == np.count_nonzero(values.view(np.uint8))


def test_an_overlapping_result_is_written_one_element_at_a_time():
    x = np.ones(100_000)
    kernels.add(share(x[1:]), share(x[1:]), 1, share(x[:-1]))
    np.testing.assert_array_equal(x, np.arange(1, 100_001))


def test_an_expanded_result_accumulates():
    totals, values = np.zeros(40), np.arange(120_000.0).reshape(3000, 40)
    expanded = share(np.lib.stride_tricks.as_strided(totals, values.shape, (0, 8)))
    kernels.add(expanded, expanded, 1, share(values))
    np.testing.assert_array_equal(totals, values.sum(0))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("start", [0, 1, 7])
def test_results_that_are_streamed_past_the_cache(dtype, start):
    count = 70_001 * kernels.thread_count()
    x, y = np.random.default_rng(start).normal(size=(2, count)).astype(dtype)
    padded = np.zeros(count + 20, dtype)
    out = padded[start : start + count]
    before = kernels.assume_cache_bytes(0)
    try:
        kernels.add(share(out), share(x), 2, share(y))
        np.testing.assert_array_equal(out, x + 2 * y)
        thnn.Threshold_updateOutput(share(x), share(out), 0, 0, False)
        np.testing.assert_array_equal(out, np.maximum(x, 0))
    finally:
        kernels.assume_cache_bytes(before)
    assert np.count_nonzero(padded) == np.count_nonzero(out)
