"""The N-d pooling, padding and upsampling kernels against plain NumPy, at seeded awkward sizes."""

import numpy as np
import pytest

from luatorch._native.handles import TensorHandle
from luatorch._native.library import KernelError, kernels

share = TensorHandle._from_array
RANKS = pytest.mark.parametrize("rank", [1, 2, 3])


def result(kernel, like, *arguments):
    """What a kernel writes to its first argument, which must get the shape and type of `like`."""
    out = np.full_like(like, 77)
    kernel(share(out), *(share(a) if isinstance(a, np.ndarray) else a for a in arguments))
    return out


def check_linear(rng, name, x, expected, forward, backward):
    """Checks a linear map's values, and that its gradient is its transpose."""
    np.testing.assert_allclose(result(getattr(kernels, name), expected, x, *forward), expected)
    gradient = rng.normal(size=expected.shape)
    back = result(getattr(kernels, name + "_gradient"), x, x.shape, gradient, *backward)
    assert np.vdot(back, x) == pytest.approx(np.vdot(gradient, expected))


def draw(rng, rank, low, high):
    return [int(n) for n in rng.integers(low, high + 1, rank)]


def sliding(size, kernel, stride, padding, dilation, ceil):
    """Each window's positions in the padded input."""
    slack = size + 2 * padding - (kernel - 1) * dilation - 1
    last = -(-slack // stride) if ceil else slack // stride
    starts = [i * stride - padding for i in range(last + 1) if i * stride < size + padding]
    taps = [start + dilation * np.arange(kernel) for start in starts]
    return [window[window < size + padding] for window in taps]


def adaptive(size, count):
    return [np.arange(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]


def pooled(x, windows, count_padding=False):
    """The maxima, their places and the means of x[plane][...], from each axis's windows."""
    shape = (len(x), *map(len, windows))
    maxima, places, means = np.zeros(shape, x.dtype), np.zeros(shape, np.int64), np.zeros(shape)
    for at in np.ndindex(shape[1:]):
        taps = [axis[i] for axis, i in zip(windows, at, strict=True)]
        inside = [t[(t >= 0) & (t < n)] for t, n in zip(taps, x.shape[1:], strict=True)]
        flat = np.ravel_multi_index(np.ix_(*inside), x.shape[1:]).ravel()
        values, here = x.reshape(len(x), -1)[:, flat], (slice(None), *at)
        maxima[here], places[here] = values.max(1), flat[values.argmax(1)]
        means[here] = values.sum(1) / (np.prod([*map(len, taps)]) if count_padding else len(flat))
    return maxima, places, means


def check_maxima(kernel, x, windows, *arguments):
    maxima, places, _ = pooled(x, windows)
    indices = np.zeros_like(places)
    np.testing.assert_array_equal(result(kernel, maxima, indices, x, *arguments), maxima)
    found = np.take_along_axis(x.reshape(len(x), -1), indices.reshape(len(x), -1), 1)
    np.testing.assert_array_equal(found.ravel(), maxima.ravel())
    np.testing.assert_array_equal(indices[~np.isnan(maxima)], places[~np.isnan(maxima)])
    counts = [np.bincount(plane.ravel(), minlength=x[0].size) for plane in indices]
    ones = np.ones_like(maxima)
    back = result(kernels.max_pool_nd_gradient, x, x.shape, ones, indices, len(windows))
    np.testing.assert_array_equal(back.reshape(len(x), -1), counts)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_maxima_of_windows_around_every_pixel(dtype):
    rng = np.random.default_rng(0)
    for sizes, kernel in [((7, 7), (3, 3)), ((4, 19), (3, 5)), ((14, 3), (5, 1))]:
        x = rng.choice([-np.inf, -np.inf, 0, 1, 2, 3, np.nan], (5, *sizes)).astype(dtype)
        padding = [k // 2 for k in kernel]
        windows = [sliding(n, k, 1, k // 2, 1, False) for n, k in zip(sizes, kernel, strict=True)]
        check_maxima(kernels.max_pool_nd, x, windows, kernel, (1, 1), padding, (1, 1), False)


@RANKS
def test_sliding_windows(rank):
    rng = np.random.default_rng(rank)
    for trial in range(24):
        sizes = draw(rng, rank - 1, 5, 6) + draw(rng, 1, 5, 40)
        kernel, stride = draw(rng, rank, 1, 3), draw(rng, rank, 1, 3)
        if trial % 3 == 0:
            kernel, stride = [2 + trial % 2] * rank, [2] * rank
        padding = [int(rng.integers(k // 2 + 1)) for k in kernel]
        dilation, ceil = draw(rng, rank, 1, 1 + (trial % 3 == 1)), trial % 4 < 2
        axes = list(zip(sizes, kernel, stride, padding, dilation, strict=True))
        x = rng.normal(size=(2, *sizes))

        windows = [sliding(*axis[:4], 1, ceil) for axis in axes]
        geometry = (kernel, stride, padding, ceil, trial % 5 < 2)
        means = pooled(x, windows, geometry[-1])[2]
        check_linear(rng, "average_pool_nd", x, means, geometry, geometry)

        x = rng.choice([-np.inf, -np.inf, -np.inf, 0, 1, 2, 3, 4, np.nan], x.shape)
        windows = [sliding(*axis, ceil) for axis in axes]
        for typed in (x, x.astype(np.float32)):
            geometry = (kernel, stride, padding, dilation, ceil)
            check_maxima(kernels.max_pool_nd, typed, windows, *geometry)


@RANKS
def test_adaptive_windows(rank):
    rng = np.random.default_rng(rank)
    for _ in range(8):
        x, counts = rng.normal(size=(2, *draw(rng, rank, 1, 9))), draw(rng, rank, 1, 5)
        windows = [adaptive(*axis) for axis in zip(x.shape[1:], counts, strict=True)]
        check_maxima(kernels.adaptive_max_pool_nd, x, windows, counts)
        check_linear(rng, "adaptive_average_pool_nd", x, pooled(x, windows)[2], [counts], [rank])


def test_indices_pick_elements_of_their_plane():
    values, indices = np.array([[5.0, 6.0]]), np.array([[3, 0]])
    spread = np.array([[6.0, 0, 0, 5]])
    assert result(kernels.max_unpool_nd_gradient, values, spread, indices, 1).tolist() == [[5, 6]]
    with pytest.raises(KernelError, match="invalid max index 3"):
        result(kernels.max_unpool_nd_gradient, values, spread[:, :3], indices, 1)


@RANKS
@pytest.mark.parametrize(
    ("mode", "numpy_mode"),
    [(b"constant",) * 2, (b"reflect",) * 2, (b"replicate", b"edge"), (b"circular", b"wrap")],
)
def test_padding(rank, mode, numpy_mode):
    rng = np.random.default_rng(rank)
    for _ in range(6):
        x = rng.normal(size=(2, *draw(rng, rank, 4, 9)))
        before, after = draw(rng, rank, 0, 3), draw(rng, rank, 0, 3)
        expected = np.pad(x, [(0, 0), *zip(before, after, strict=True)], numpy_mode.decode())
        check_linear(rng, "pad_nd", x, expected, (before, after, mode, 0), (before, after, mode))


def test_padding_integers_with_a_value():
    x = np.array([2**62 + 1, 5])
    padded = result(kernels.pad_nd, np.zeros(3, np.int64), x, [2], [-1], b"constant", -4)
    assert padded.tolist() == [-4, -4, 2**62 + 1]


def resized(x, positions):
    for axis, at in enumerate(positions, 1):
        grid = np.arange(x.shape[axis])
        x = np.apply_along_axis(lambda line, at=at, grid=grid: np.interp(at, grid, line), axis, x)
    return x


@RANKS
def test_upsampling(rank):
    rng = np.random.default_rng(rank)
    for trial in range(8):
        x, sizes = rng.normal(size=(2, *draw(rng, rank, 1, 5))), draw(rng, rank, 1, 8)
        factors = rng.uniform(0.5, 3, rank) if trial % 2 else None
        steps = 1 / factors if trial % 2 else np.divide(x.shape[1:], sizes)
        axes = list(zip(x.shape[1:], sizes, steps, strict=True))
        floors = [np.floor(np.arange(n) * step + 1e-9) for _, n, step in axes]
        centres = [(np.arange(n) + 0.5) * step - 0.5 for _, n, step in axes]
        corners = [np.linspace(0, size - 1, n) for size, n, _ in axes]
        for name, positions, arguments in [
            ("upsample_nearest_nd", floors, (sizes, factors)),
            ("upsample_linear_nd", centres, (sizes, factors, False)),
            ("upsample_linear_nd", corners, (sizes, factors, True)),
        ]:
            check_linear(rng, name, x, resized(x, positions), arguments, arguments)


@pytest.mark.parametrize(
    ("message", "name", "arguments"),
    [
        ("1 to 3 spatial dimensions", "adaptive_average_pool_nd", [[]]),
        ("at least 3 dimensions", "adaptive_average_pool_nd", [[1, 1, 1]]),
        ("2 numbers for the stride", "average_pool_nd", [[1, 1], [1], [0, 0], False, True]),
        ("got 'mirror'", "pad_nd", [[1], [1], b"mirror", 0]),
        ("factor must be positive", "upsample_nearest_nd", [[4], np.array([np.nan])]),
    ],
)
def test_bad_arguments(message, name, arguments):
    with pytest.raises(KernelError, match=message):
        result(getattr(kernels, name), np.zeros((2, 2)), np.zeros((2, 2)), *arguments)
