"""Image data sets, models and transforms, under torchvision's names."""

from luatorch.vision import datasets, models, transforms, utils

__all__ = ["datasets", "models", "transforms", "utils"]
