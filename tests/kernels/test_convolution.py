"""Each convolution algorithm against a plain sum over kernel taps, at seeded awkward sizes."""

import numpy as np
import pytest

from luatorch._native.handles import TensorHandle
from luatorch._native.library import KernelError, kernels

share = TensorHandle._from_array


def reference(x, weight, gradient_for, stride, padding, dilation, groups):
    """The output, the gradient that was drawn for it, and the input's and weight's gradients."""
    padded = np.pad(x.astype(float), [(0, 0), (0, 0), *((p, p) for p in padding)])
    axes = list(zip(padded.shape[2:], weight.shape[2:], stride, dilation, strict=True))
    sizes = [(n - (k - 1) * d - 1) // s + 1 for n, k, s, d in axes]
    output = np.zeros((len(x), len(weight), *sizes))
    gradient = gradient_for(output.shape)
    grad_padded, grad_weight = np.zeros_like(padded), np.zeros(weight.shape)
    filters, channels = len(weight) // groups, weight.shape[1]
    for group, *tap in np.ndindex(groups, *weight.shape[2:]):
        f = slice(group * filters, (group + 1) * filters)
        steps = zip(tap, sizes, stride, dilation, strict=True)
        window = [slice(k * d, k * d + (n - 1) * s + 1, s) for k, n, s, d in steps]
        seen = (slice(None), slice(group * channels, (group + 1) * channels), *window)
        w, others = weight[(f, slice(None), *tap)].astype(float), [0, *range(2, x.ndim)]
        output[:, f] += np.moveaxis(np.tensordot(w, padded[seen], (1, 1)), 0, 1)
        grad_padded[seen] += np.moveaxis(np.tensordot(w, gradient[:, f], (0, 1)), 0, 1)
        grad_weight[(f, slice(None), *tap)] = np.tensordot(
            gradient[:, f], padded[seen], (others, others)
        )
    inside = [slice(p, p + n) for p, n in zip(padding, x.shape[2:], strict=True)]
    return output, gradient, grad_padded[(..., *inside)], grad_weight


def check(rng, dtype, input_sizes, filters, kernel, *window):
    def draw(sizes):
        return rng.normal(size=sizes).astype(dtype)

    x, bias = draw(input_sizes), draw(filters)
    weight = draw((filters, input_sizes[1] // window[-1], *kernel))
    output, gradient, grad_input, grad_weight = reference(x, weight, draw, *window)
    output += bias.reshape(-1, *[1] * len(kernel))
    grad_bias = gradient.astype(float).sum((0, *range(2, x.ndim)))

    got = [
        np.full(output.shape, np.nan, dtype),
        np.full_like(x, np.nan),
        weight.copy(),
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


def test_deep_3x3_layers(threads):
    rng, dtype = np.random.default_rng(6), np.float32
    check(rng, dtype, (7, 130, 27, 30), 190, (3, 3), (1, 1), (1, 1), (1, 1), 1)
    check(rng, dtype, (2, 131, 15, 18), 197, (3, 3), (1, 1), (1, 1), (1, 1), 1)
    check(rng, dtype, (1, 259, 16, 15), 257, (3, 3), (1, 1), (1, 2), (1, 1), 1)
    check(rng, dtype, (3, 230, 30, 27), 97, (3, 3), (1, 1), (0, 1), (1, 1), 1)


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
