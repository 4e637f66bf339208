"""The tensor that Python programs hold. Importing a family of ops adds them to it."""

from luatorch._tensor import (  # noqa: F401
    counting,
    diagonals,
    einsum,
    indexing,
    interchange,
    linalg,
    operators,
    ordering,
    pointwise,
    printing,
    products,
    rearranging,
    settings,
    softmax,
)
from luatorch._tensor.export import NAMESPACE
from luatorch._tensor.tensor import Tensor

__all__ = ["NAMESPACE", "Tensor"]
