"""Convolution and its gradients as plain sums over kernel taps, in doubles."""

import numpy as np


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
