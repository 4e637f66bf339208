"""Each result of a 3x3 convolution is as accurate as the values that it alone sees allow."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from luatorch._native.handles import TensorHandle
from luatorch._native.library import kernels

share = TensorHandle._from_array

# Batch, channels, filters, height, width and padding, for both of Winograd's schedules.
LAYERS = [(2, 32, 32, 32, 32, 1), (3, 19, 35, 13, 38, 2), (3, 17, 16, 21, 14, 0)]
LAYERS += [(2, 130, 200, 14, 15, 1)]


def fields(images, padding):
    padded = np.pad(images, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    return sliding_window_view(padded, (3, 3), (2, 3))


def exactly(x, weight, gradient, padding):
    seen, turned = fields(x, padding), weight[..., ::-1, ::-1]
    return (
        np.einsum("bcyxij,fcij->bfyx", seen, weight, optimize=True),
        np.einsum("bfyxij,fcij->bcyx", fields(gradient, 2 - padding), turned, optimize=True),
        np.einsum("bcyxij,bfyx->fcij", seen, gradient, optimize=True),
    )


def computed(x, weight, gradient, padding):
    window = ((1, 1), (padding, padding), (1, 1), 1)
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


def keep(rng, values, share_kept, axes):
    sizes = [n if axis in axes else 1 for axis, n in enumerate(values.shape)]
    values *= rng.random(sizes) < share_kept


def lone_pixels(rng, x, weight, gradient):
    keep(rng, x, 0.02, (0, 2, 3))
    keep(rng, gradient, 0.02, (0, 2, 3))


def black_background(rng, x, weight, gradient):
    x[:, :, :6], x[..., 7:] = 0, 0
    gradient[:, :, 9:], gradient[..., :7] = 0, 0


def few_sparse_channels(rng, x, weight, gradient):
    keep(rng, x[:, :2], 0.02, (0, 1, 2, 3))
    keep(rng, gradient[:, :2], 0.02, (0, 1, 2, 3))


def identity_filter(rng, x, weight, gradient):
    weight[3], weight[:, 5] = 0, 0
    weight[3, 5, 1, 1] = 1
    np.maximum(x, 0, out=x)
    np.maximum(gradient, 0, out=gradient)


def outlier(value):
    def place(rng, x, weight, gradient):
        x[1, 3, 5, 6] = x[0, 0, 0, 0] = gradient[0, 1, -1, 9] = value
        gradient[1, :, 3:6, 4:9] = 0

    place.__name__ = f"outlier_{value}"
    return place


def wide_range(rng, x, weight, gradient):
    x *= 10.0 ** rng.integers(-8, 8, x.shape[2:])
    gradient *= 10.0 ** -np.arange(gradient.shape[3]).clip(0, 12)


SPOILERS = [lone_pixels, black_background, few_sparse_channels, identity_filter, wide_range]
SPOILERS += map(outlier, (1e4, 1e6, 1e17, np.inf, np.nan))


@pytest.mark.parametrize("spoil", SPOILERS)
@pytest.mark.parametrize("layer", LAYERS)
def test_results_depend_on_their_own_fields(layer, spoil):
    batch, channels, filters, height, width, padding = layer
    rng, growth = np.random.default_rng(height), 2 * padding - 2
    shapes = [
        (batch, channels, height, width),
        (filters, channels, 3, 3),
        (batch, filters, height + growth, width + growth),
    ]
    operands = [rng.standard_normal(shape, np.float32) for shape in shapes]
    spoil(rng, *operands)
    wide = [operand.astype(float) for operand in operands]
    x, weight, gradient = map(np.abs, wide)
    weight = np.where(weight > 0, weight.max((2, 3), keepdims=True), 0)
    with np.errstate(invalid="ignore"):
        expected, sizes = exactly(*wide, padding), exactly(x, weight, gradient, padding)
        # Errors are measured against the size of a sum's own terms, so zeros must be exact.
        # One tap's gradient may be far smaller than the eight whose rounding errors it shares.
        bounds = [part * size for part, size in zip((1e-4, 1e-4, 0.05), sizes, strict=True)]
        for actual, wanted, bound in zip(
            computed(*operands, padding), expected, bounds, strict=True
        ):
            finite = np.isfinite(wanted)
            np.testing.assert_array_equal(actual[~finite], wanted[~finite])
            assert (abs(actual - wanted) <= bound)[finite].all()


def test_doubles_are_as_accurate_as_plain_sums():
    rng = np.random.default_rng(1)
    shapes = [(2, 32, 16, 16), (32, 32, 3, 3), (2, 32, 16, 16)]
    operands = [rng.integers(-1000, 1000, shape).astype(float) for shape in shapes]
    for actual, wanted in zip(computed(*operands, 1), exactly(*operands, 1), strict=True):
        np.testing.assert_array_equal(actual, wanted)
