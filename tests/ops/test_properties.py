"""Seeded comparisons with NumPy, at sizes that reach the threaded and the long-lane paths."""

import numpy as np
import pytest

import luatorch

DTYPES = [np.uint8, np.int8, np.int16, np.int32, np.int64, np.float32, np.float64]


@pytest.fixture
def call(lua):
    def run(x, method, *arguments):
        code = "local x, method = ... return x[method](x, select(3, ...))"
        results = lua.execute(code, x, method, *arguments)
        if isinstance(results, tuple):
            return [result.numpy() for result in results]
        return results.numpy()

    return run


def shuffled_layout(rng, x):
    order = rng.permutation(x.ndim)
    return np.ascontiguousarray(x.transpose(order)).transpose(np.argsort(order))


def random_view(rng, x):
    """A method, its arguments, and NumPy's version of the view."""
    d, other = rng.integers(x.ndim, size=2)
    first = rng.integers(x.shape[d])
    count = rng.integers(1, x.shape[d] - first + 1)
    before = (slice(None),) * d
    order = rng.permutation(x.ndim)
    windows = np.lib.stride_tricks.sliding_window_view(x, count, axis=d)
    sizes = [3 if size == 1 else size for size in x.shape]
    choices = [
        ("narrow", [d + 1, first + 1, count], x[(*before, slice(first, first + count))]),
        ("transpose", [d + 1, other + 1], x.swapaxes(d, other)),
        ("permute", order + 1, x.transpose(order)),
        ("unfold", [d + 1, count, first + 1], windows[(*before, slice(None, None, first + 1))]),
        ("expand", sizes, np.broadcast_to(x, sizes)),
    ]
    if x.ndim > 1:
        choices.append(("select", [d + 1, first + 1], x[(*before, first)]))
    return choices[rng.integers(len(choices))]


def test_chains_of_views_show_the_elements_that_numpy_does(lua):
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = rng.integers(1, 6, size=rng.integers(1, 5))
        base = expected = np.arange(shape.prod(), dtype=np.float64).reshape(shape)
        chain = ""
        for _ in range(4):
            method, arguments, expected = random_view(rng, expected)
            chain += f":{method}({', '.join(map(str, arguments))})"
        view, copy = lua.execute(f"local x = (...){chain} return x, x:clone()", base)
        np.testing.assert_array_equal(copy.numpy(), expected, err_msg=chain, strict=True)
        assert np.shares_memory(view.numpy(), base), chain


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(7, 20), (3, 50), (40, 700)])
def test_sorting_is_stable_and_selection_agrees_with_it(call, dtype, shape):
    rng = np.random.default_rng(1)
    if np.issubdtype(dtype, np.integer):
        pool = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 200, dtype, endpoint=True)
    else:
        pool = np.append(rng.normal(size=20), [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0])
    x = shuffled_layout(rng, rng.choice(pool.astype(dtype), shape))
    length, rising = shape[1], np.argsort(x, axis=1, kind="stable")
    falling = length - 1 - np.argsort(x[:, ::-1], axis=1, kind="stable")[:, ::-1]
    for arguments, order in [
        (("sort",), rising),
        (("sort", 2, True), falling),
        (("topk", 3, 2, True), falling[:, :3]),
        (("topk", length - 1), rising[:, :-1]),
        (("kthvalue", 5), rising[:, 4:5]),
        (("median",), rising[:, [(length - 1) // 2]]),
    ]:
        values, indices = call(x, *arguments)
        np.testing.assert_array_equal(indices, order + 1)
        np.testing.assert_array_equal(values, np.take_along_axis(x, order, 1))


@pytest.mark.parametrize("d", range(3))
def test_indices_and_running_sums_along_each_dimension(call, d):
    rng = np.random.default_rng(d)
    dense = rng.integers(-9, 9, (41, 50, 37)).astype(np.float32)
    for x in (dense, shuffled_layout(rng, dense), dense[:, ::2, 1:]):
        index = rng.integers(x.shape[d], size=63)
        picked = np.take(x, index, d)
        np.testing.assert_array_equal(call(x, "index", d + 1, index + 1), picked)
        added = x.copy()
        np.add.at(added, (slice(None),) * d + (index,), picked)
        np.testing.assert_array_equal(
            call(x.copy("K"), "indexAdd", d + 1, index + 1, picked), added
        )
        places = np.argsort(rng.random(x.shape), axis=d)
        gathered = np.take_along_axis(x, places, d)
        np.testing.assert_array_equal(call(x, "gather", d + 1, places + 1), gathered)
        np.testing.assert_array_equal(call(0 * x, "scatter", d + 1, places + 1, gathered), x)
        np.testing.assert_array_equal(call(x, "cumsum", d + 1), x.cumsum(d))


def test_convolutions_of_every_small_width(call):
    rng = np.random.default_rng(2)
    for width in (1, 2, 3, 5, 40):
        for taps in range(1, 11):
            x, kernel = (rng.integers(-9, 9, (1, n)).astype(np.float64) for n in (width, taps))
            full = np.convolve(x[0], kernel[0])
            np.testing.assert_array_equal(call(x, "conv2", kernel, "F")[0], full)
            if taps <= width:
                valid = np.correlate(x[0], kernel[0])
                np.testing.assert_array_equal(call(x, "xcorr2", kernel)[0], valid)


def test_a_kernel_without_elements_is_refused(lua):
    with pytest.raises(luatorch.LuaError, match=r"the kernel has no elements: .* \[2 x 0\]"):
        lua.execute("torch.conv2(...)", np.ones((4, 3)), np.ones((2, 0)))
