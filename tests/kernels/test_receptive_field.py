"""Each result of a convolution is as accurate as the values that it alone sees allow."""

import numpy as np
import pytest
from plain_convolution import reference

from luatorch._native.handles import TensorHandle
from luatorch._native.library import kernels

share = TensorHandle._from_array

# The input's sizes, filters, kernel, stride and padding of layers that suit Winograd's method.
LAYERS = [
    ((2, 32, 32, 32), 32, 3, 1, 1),
    ((3, 19, 13, 38), 35, 3, 1, 2),
    ((3, 17, 21, 14), 16, 3, 1, 0),
    ((2, 130, 14, 15), 200, 3, 1, 1),
    ((2, 32, 15, 20), 48, 5, 1, 2),
    ((3, 48, 24, 32), 64, 4, 2, 1),
    ((2, 96, 31, 31), 96, 3, 2, 1),
    ((2, 32, 4, 12, 16), 32, 3, 1, 1),
]


def exactly(x, weight, gradient, window):
    output, _, grad_input, grad_weight = reference(x, weight, lambda _: gradient, *window)
    return output, grad_input, grad_weight


def computed(x, weight, gradient, window):
    output, grad_input = np.full_like(gradient, 7), np.full_like(x, 7)
    grad_weight = np.zeros_like(weight)
    kernels.convolution(share(output), share(x), share(weight), None, *window)
    kernels.convolution_input_gradient(
        share(grad_input), x.shape, share(gradient), share(weight), *window
    )
    kernels.convolution_weight_gradient(
        share(grad_weight), None, share(x), share(gradient), 1, *window
    )
    return output, grad_input, grad_weight


def keep_pixels(rng, values):
    values *= rng.random((len(values), 1, *values.shape[2:])) < 0.02


def lone_pixels(rng, x, weight, gradient):
    keep_pixels(rng, x)
    keep_pixels(rng, gradient)


def black_background(rng, x, weight, gradient):
    x[..., :6, :], x[..., 7:] = 0, 0
    gradient[..., 9:, :], gradient[..., :3] = 0, 0


def few_sparse_channels(rng, x, weight, gradient):
    for part in (x[:, : x.shape[1] // 4], gradient[:, : gradient.shape[1] // 4]):
        part *= rng.random(part.shape) < 0.04


def identity_filter(rng, x, weight, gradient):
    weight[3], weight[:, 5] = 0, 0
    weight[3, 5, ..., 1, 1] = 1
    np.maximum(x, 0, out=x)
    np.maximum(gradient, 0, out=gradient)


def outlier(value):
    def place(rng, x, weight, gradient):
        x[1, 3, ..., 5, 6] = x[0, 0, ..., 0, 0] = gradient[0, 1, ..., -1, 9] = value
        gradient[1, ..., 3:6, 4:9] = 0

    place.__name__ = f"outlier_{value}"
    return place


def wide_range(rng, x, weight, gradient):
    x *= 10.0 ** rng.integers(-8, 8, x.shape[2:])
    gradient *= 10.0 ** -np.arange(gradient.shape[-1]).clip(0, 12)


SPOILERS = [lone_pixels, black_background, few_sparse_channels, identity_filter, wide_range]
SPOILERS += map(outlier, (1e4, 1e17, np.inf, np.nan))


@pytest.mark.parametrize("spoil", SPOILERS)
@pytest.mark.parametrize("layer", LAYERS)
def test_results_depend_on_their_own_fields(layer, spoil):
    sizes, filters, kernel, stride, padding = layer
    rng, dims = np.random.default_rng(filters), len(sizes) - 2
    window = ([stride] * dims, [padding] * dims, [1] * dims, 1)
    results = [(n + 2 * padding - kernel) // stride + 1 for n in sizes[2:]]
    shapes = [sizes, (filters, sizes[1], *[kernel] * dims), (sizes[0], filters, *results)]
    operands = [rng.standard_normal(shape, np.float32) for shape in shapes]
    spoil(rng, *operands)
    wide = [operand.astype(float) for operand in operands]
    x, weight, gradient = map(np.abs, wide)
    weight = np.where(weight > 0, weight.max((-2, -1), keepdims=True), 0)
    with np.errstate(invalid="ignore"):
        expected, sizes = exactly(*wide, window), exactly(x, weight, gradient, window)
        # Errors are measured against the size of a sum's own terms, so zeros must be exact.
        # One tap's gradient may be far smaller than those whose rounding errors it shares.
        bounds = [part * size for part, size in zip((1e-4, 1e-4, 0.05), sizes, strict=True)]
        for actual, wanted, bound in zip(
            computed(*operands, window), expected, bounds, strict=True
        ):
            finite = np.isfinite(wanted)
            np.testing.assert_array_equal(actual[~finite], wanted[~finite])
            assert (abs(actual - wanted) <= bound)[finite].all()


def test_doubles_are_as_accurate_as_plain_sums():
    rng = np.random.default_rng(1)
    shapes = [(2, 32, 16, 16), (32, 32, 3, 3), (2, 32, 16, 16)]
    window = ((1, 1), (1, 1), (1, 1), 1)
    operands = [rng.integers(-1000, 1000, shape).astype(float) for shape in shapes]
    for actual, wanted in zip(computed(*operands, window), exactly(*operands, window), strict=True):
        np.testing.assert_array_equal(actual, wanted)
