"""Steps between Pillow images and tensors of channels x height x width."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.random import rand
from luatorch._tensor.shapes import integers

__all__ = [
    "CenterCrop",
    "Compose",
    "Normalize",
    "RandomHorizontalFlip",
    "Resize",
    "ToPILImage",
    "ToTensor",
]


def _require(image: Any, *kinds: type) -> None:
    if not isinstance(image, kinds):
        expected = " or ".join(kind.__name__ for kind in kinds)
        raise TypeError(f"pic should be {expected}. Got {type(image)}")


def _with_channels(values: Any) -> Any:
    if values.ndim not in (2, 3):
        raise ValueError(f"pic should be 2/3 dimensional. Got {values.ndim} dimensions.")
    return np.atleast_3d(values)


@dataclass
class Compose:
    """Applies the transforms in turn."""

    transforms: Sequence[Callable[[Any], Any]]

    def __call__(self, image: Any) -> Any:
        for transform in self.transforms:
            image = transform(image)
        return image


@dataclass
class ToTensor:
    """From an image, or an array of height x width x channels. Bytes are scaled to [0, 1]."""

    def __call__(self, pic: Any) -> Tensor:
        _require(pic, Image.Image, np.ndarray)
        values = np.asarray(pic.convert("L") if getattr(pic, "mode", "") == "1" else pic)
        values = values.astype(np.int32) if values.dtype.str[1:] == "u2" else values
        x = Tensor._wrap(np.array(_with_channels(values).transpose(2, 0, 1), order="C"))
        return x / 255 if x.dtype is dtypes.uint8 else x


@dataclass
class ToPILImage:
    """From a tensor, or an array of height x width x channels. Floats in [0, 1] become bytes."""

    mode: str | None = None

    def __call__(self, pic: Any) -> Image.Image:
        _require(pic, Tensor, np.ndarray)
        if isinstance(pic, Tensor):
            pic = (pic.permute(1, 2, 0) if pic.ndim == 3 else pic).numpy(force=True)
        values = _with_channels(pic)
        if not 1 <= (channels := values.shape[2]) <= 4:
            raise ValueError(f"pic should not have > 4 channels. Got {channels} channels.")
        if values.dtype.kind == "f" and self.mode != "F":
            values = (values.clip(0, 1) * 255).astype(np.uint8)
        image = Image.fromarray(values[:, :, 0] if channels == 1 else values)
        if self.mode in (None, image.mode):
            return image
        if values.dtype != np.uint8 or Image.getmodebands(self.mode) != channels:
            raise ValueError(
                f"the mode {self.mode} does not fit {channels} channels of {values.dtype}"
            )
        return Image.frombytes(self.mode, image.size, image.tobytes())


@dataclass
class Normalize:
    """(x - mean) / std, with a value for each channel or one for all."""

    mean: Any
    std: Any
    inplace: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        _require(x, Tensor)
        if not x.is_floating_point():
            raise TypeError(f"Input tensor should be a float tensor. Got {x.dtype}.")
        if x.ndim < 3:
            raise ValueError(f"Expected an image of size (..., C, H, W), but got {x.shape}")
        mean, std = (x.new_tensor(values).view(-1, 1, 1) for values in (self.mean, self.std))
        if (std == 0).any():
            raise ValueError("std evaluated to zero, leading to division by zero.")
        return (x if self.inplace else x.clone()).sub_(mean).div_(std)


@dataclass
class Resize:
    """Scales a Pillow image to (height, width), or its shorter side to one number."""

    size: Any
    interpolation: Image.Resampling = Image.Resampling.BILINEAR

    def __call__(self, image: Image.Image) -> Image.Image:
        _require(image, Image.Image)
        sizes = integers([self.size])
        if len(sizes) == 1:
            width, height = (side * sizes[0] // min(image.size) for side in image.size)
        else:
            height, width = sizes
        return image.resize((width, height), self.interpolation)


@dataclass
class CenterCrop:
    """The middle (height, width), or square, of a Pillow image."""

    size: Any

    def __call__(self, image: Image.Image) -> Image.Image:
        _require(image, Image.Image)
        sizes = integers([self.size])
        height, width = sizes * 2 if len(sizes) == 1 else sizes
        left, top = round((image.width - width) / 2), round((image.height - height) / 2)
        return image.crop((left, top, left + width, top + height))


@dataclass
class RandomHorizontalFlip:
    """Mirrors an image or a tensor with probability `p`."""

    p: float = 0.5

    def __call__(self, image: Any) -> Any:
        _require(image, Image.Image, Tensor)
        if rand(()).item() >= self.p:
            return image
        if isinstance(image, Tensor):
            return image.flip(-1)
        return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
