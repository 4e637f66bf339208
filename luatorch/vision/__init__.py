"""Image models and transforms, under torchvision's names."""

from luatorch.vision import models, transforms

__all__ = ["models", "transforms"]
