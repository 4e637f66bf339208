"""Lays a batch of images out as one picture."""

from collections.abc import Sequence
from typing import Any

from PIL import Image

from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.joining import stack

__all__ = ["make_grid", "save_image"]


def _stretched(images: Tensor, limits: tuple[float, float] | None) -> Tensor:
    low, high = limits or (images.min().item(), images.max().item())
    return (images.clamp(low, high) - low) / max(high - low, 1e-5)


def make_grid(
    tensor: Tensor | Sequence[Tensor],
    nrow: int = 8,
    padding: int = 2,
    normalize: bool = False,
    value_range: tuple[float, float] | None = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Tensor:
    """From count x channels x height x width, or a list, with `nrow` images in each row.

    Grey becomes three channels. `normalize` maps `value_range`, or else the least and the largest
    value, to 0 and 1. A single image gets no padding.
    """
    images = (tensor if isinstance(tensor, Tensor) else stack(list(tensor))).detach()
    if not 2 <= images.ndim <= 4:
        raise ValueError(f"expected an image or a batch of them, got the size {list(images.shape)}")
    images = images[(None,) * (4 - images.ndim)]
    if images.shape[1] == 1:
        images = images.repeat(1, 3, 1, 1)
    if normalize and scale_each:
        images = stack([_stretched(image, value_range) for image in images])
    elif normalize:
        images = _stretched(images, value_range)
    count, channels, height, width = images.shape
    if count == 1:
        return images[0]
    columns, down, across = min(nrow, count), height + padding, width + padding
    sizes = channels, -(-count // columns) * down + padding, columns * across + padding
    grid = images.new_full(sizes, pad_value)
    for index, image in enumerate(images):
        top, left = index // columns * down + padding, index % columns * across + padding
        grid[:, top : top + height, left : left + width] = image
    return grid


def save_image(
    tensor: Tensor | Sequence[Tensor], fp: Any, format: str | None = None, **layout: Any
) -> None:
    """Saves `make_grid(tensor, **layout)`, whose values go from 0 to 1, to a path or a file."""
    levels = (make_grid(tensor, **layout) * 255 + 0.5).clamp(0, 255).to(dtypes.uint8)
    Image.fromarray(levels.permute(1, 2, 0).numpy()).save(fp, format)
