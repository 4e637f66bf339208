"""Bilinear sampling at a grid. Ours has the channels last and y first, unlike PyTorch's."""

import torch

from luatorch._device.engine import Array
from luatorch._device.operands import Result, distinct, require, store
from luatorch._device.table import version

# Bilinear, zeros beyond the image, and -1 and 1 at the centres of the outermost pixels.
_SETTINGS = 0, 0, True


def _first(x: Array) -> Array:
    return x.permute(0, 3, 1, 2)


def _last(x: Array) -> Array:
    return x.permute(0, 2, 3, 1)


@version()
def grid_sample(out: Result, images: Array, grid: Array) -> None:
    store(out, _last(torch.grid_sampler_2d(_first(images), grid.flip(-1), *_SETTINGS)))


@version()
def grid_sample_backward(
    grad_images: Array, grad_grid: Result, images: Array, grid: Array, gradient: Array
) -> None:
    require(grad_images.shape == images.shape and grid.dim() == images.dim() == 4)
    require(gradient.shape == (*grid.shape[:3], images.shape[3]))
    of_images, of_grid = torch.ops.aten.grid_sampler_2d_backward(
        _first(gradient), _first(images), grid.flip(-1), *_SETTINGS, (True, True)
    )
    totals = distinct(grad_images)
    terms = _last(of_images).sum_to_size(totals.shape)
    store(grad_grid, of_grid.flip(-1))
    totals.add_(terms)
