"""Each convolution algorithm against a plain sum over kernel taps, at seeded awkward sizes."""

import numpy as np
import pytest
from plain_convolution import reference

from luatorch._native.handles import TensorHandle
from luatorch._native.library import KernelError, kernels

share = TensorHandle._from_array


def check(rng, dtype, input_sizes, filters, kernel, *window, frames=False):
    def draw(sizes):
        values = rng.normal(size=sizes).astype(dtype)
        return values.swapaxes(1, 2).copy().swapaxes(1, 2) if frames and values.ndim > 1 else values

    x, bias = draw(input_sizes), draw(filters)
    weight = draw((filters, input_sizes[1] // window[-1], *kernel))
    output, gradient, grad_input, grad_weight = reference(x, weight, draw, *window)
    output += bias.reshape(-1, *[1] * len(kernel))
    grad_bias = gradient.astype(float).sum((0, *range(2, x.ndim)))

    got = [
        np.full_like(gradient, np.nan),
        np.full_like(x, np.nan),
        weight.copy("K"),
        bias.copy(),
    ]
    kernels.convolution(share(got[0]), share(x), share(weight), share(bias), *window)
    kernels.convolution_input_gradient(
        share(got[1]), x.shape, share(gradient), share(weight), *window
    )
    kernels.convolution_weight_gradient(*map(share, (*got[2:], x, gradient)), 0.5, *window)
    expected = (output, grad_input, weight + grad_weight / 2, bias + grad_bias / 2)
    for actual, wanted in zip(got, expected, strict=True):
        # Errors are measured against the largest result, since sums cancel.
        bound = max(1, np.abs(wanted).max()) * 200 * np.finfo(dtype).eps
        np.testing.assert_allclose(
            actual, wanted, 0, bound, err_msg=f"{x.shape} {weight.shape} {window}"
        )


@pytest.fixture(params=[1, 3])
def threads(request):
    before = kernels.thread_count()
    kernels.set_thread_count(request.param)
    yield
    kernels.set_thread_count(before)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_window(threads, dims, dtype):
    rng = np.random.default_rng(dims)
    for _ in range(40):
        kernel, stride, padding, dilation = (
            rng.choice(choices, dims).tolist()
            for choices in ([1, 2, 3, 4], [1, 1, 2, 3], [0, 0, 1, 3], [1, 1, 2])
        )
        extra = rng.integers(0, [70, 20, 7][dims - 1], dims)
        sizes = [
            max(1, (k - 1) * d + 1 - 2 * p + int(e))
            for k, d, p, e in zip(kernel, dilation, padding, extra, strict=True)
        ]
        groups, batch = int(rng.choice([1, 1, 2, 5])), int(rng.choice([1, 2, 5]))
        channels, filters = (groups * int(n) for n in rng.choice([1, 2, 3, 7, 17], 2))
        check(
            rng,
            dtype,
            (batch, channels, *sizes),
            filters,
            kernel,
            stride,
            padding,
            dilation,
            groups,
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_images_of_several_bands(threads, dtype):
    rng = np.random.default_rng(4)
    check(rng, dtype, (1, 3, 75, 64), 9, (5, 5), (1, 1), (2, 2), (1, 1), 1)
    check(rng, dtype, (2, 40, 61, 90), 3, (4, 3), (2, 1), (1, 0), (1, 2), 1)
    check(rng, dtype, (3, 5, 9, 7), 130, (3, 4), (1, 2), (1, 2), (2, 1), 1)
    check(rng, dtype, (19, 24, 8, 8), 33, (4, 4), (2, 2), (1, 1), (1, 1), 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_wide_3x3_layers(threads, dtype):
    rng = np.random.default_rng(5)
    for batch, height, width in [
        (1, 23, 70),
        (9, 8, 8),
        (3, 13, 14),
        (40, 4, 5),
        (1, 130, 6),
        (2, 32, 32),
    ]:
        channels, filters = rng.choice([16, 17, 24, 35], 2).tolist()
        padding = rng.integers(0 if height > 4 else 1, 3, 2).tolist()
        check(
            rng,
            dtype,
            (batch, channels, height, width),
            filters,
            (3, 3),
            (1, 1),
            padding,
            (1, 1),
            1,
        )


@pytest.mark.parametrize("dims", [2, 3])
def test_wide_layers_of_any_kernel(threads, dims):
    rng = np.random.default_rng(kernels.thread_count())
    for _ in range(10 if dims == 2 else 3):
        kernel, stride = (
            rng.choice([2, 3, 4, 5, 5, 7, 8], 2).tolist(),
            rng.choice([1, 2], 2).tolist(),
        )
        padding, sizes = [int(rng.integers(k)) for k in kernel], rng.integers(8, 30, 2).tolist()
        channels, filters = rng.choice([32, 48, 70] if dims == 2 else [32, 48], 2).tolist()
        if dims == 3:
            kernel, stride = [int(rng.choice([1, 2, 3])), *kernel], [1, *stride]
            padding, sizes = [int(rng.integers(2)), *padding], [3, *sizes]
        window = (stride, padding, [1] * dims, 1)
        check(
            rng, np.float32, (int(rng.choice([1, 3])), channels, *sizes), filters, kernel, *window
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sequences_of_frames(threads, dtype):
    rng = np.random.default_rng(12)
    for batch, length, kernel, stride, padding, dilation in [
        (1, 9, 9, 1, 0, 1),
        (3, 700, 3, 1, 0, 1),
        (5, 31, 4, 3, 2, 2),
    ]:
        window = ([stride], [padding], [dilation], 1)
        check(rng, dtype, (batch, 70, length), 19, [kernel], *window, frames=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_1x1_layers(threads, dtype):
    rng = np.random.default_rng(13)
    for batch, size, stride, padding in [
        (1, 7, 1, 0),
        (3, 15, 1, 0),
        (9, 4, 1, 0),
        (2, 29, 2, 0),
        (1, 1, 2, 1),
        (2, 13, 1, 1),
    ]:
        window = ([stride] * 2, [padding] * 2, [1, 1], 1)
        check(rng, dtype, (batch, 67, size, size), 110, (1, 1), *window)


def test_deep_3x3_layers(threads):
    rng, dtype = np.random.default_rng(6), np.float32
    check(rng, dtype, (1, 259, 16, 15), 257, (3, 3), (1, 1), (1, 2), (1, 1), 1)
    check(rng, dtype, (7, 65, 23, 25), 97, (5, 5), (1, 1), (2, 2), (1, 1), 1)
    check(rng, dtype, (1, 130, 7, 8), 150, (3, 3), (1, 1), (1, 1), (1, 1), 1)
    check(rng, dtype, (4, 131, 24, 23), 145, (3, 3), (2, 2), (1, 1), (1, 1), 1)
    check(rng, dtype, (9, 100, 8, 8), 120, (4, 4), (2, 2), (1, 1), (1, 1), 1)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_many_filters_on_small_images(threads, dims, dtype):
    rng = np.random.default_rng(7 + dims)
    for _ in range(12):
        kernel, stride, padding, dilation = (
            rng.choice(choices, dims).tolist()
            for choices in ([1, 1, 2, 4], [1, 1, 2, 3], [0, 0, 1, 3], [1, 1, 2])
        )
        outputs = rng.integers(1, [70, 16, 6][dims - 1], dims)
        axes = zip(outputs.tolist(), kernel, stride, padding, dilation, strict=True)
        sizes = [max(1, (n - 1) * s + (k - 1) * d + 1 - 2 * p) for n, k, s, p, d in axes]
        batch, channels = int(rng.choice([1, 2, 23])), int(rng.choice([1, 5]))
        check(rng, dtype, (batch, channels, *sizes), 259, kernel, stride, padding, dilation, 1)


@pytest.mark.parametrize(
    ("input_sizes", "window", "message"),
    [
        ((1, 3, 9, 9), ((1, 1), (0, 0), (1, 1), 1), "expected an input with 2 planes"),
        ((1, 2, 2, 9), ((1, 1), (0, 0), (1, 1), 1), "Output size is too small"),
        ((1, 2, 9, 9), ((0, 1), (0, 0), (1, 1), 1), "stride should be greater than zero"),
        ((1, 2, 9, 9), ((1, 1), (2**62, 0), (1, 1), 1), "overflows"),
        ((1, 6, 9, 9), ((1, 1), (0, 0), (1, 1), 3), "cannot split 4 filters into 3 groups"),
    ],
)
def test_bad_geometry_is_refused(input_sizes, window, message):
    tensors = map(share, (np.zeros(1), np.zeros(input_sizes), np.zeros((4, 2, 3, 3))))
    with pytest.raises(KernelError, match=message):
        kernels.convolution(*tensors, None, *window)
