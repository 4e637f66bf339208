"""Tensors that a module registers when they are assigned to one of its attributes."""

from typing import Any, Self, cast

from luatorch._tensor import Tensor
from luatorch._tensor.export import require_tensor
from luatorch._tensor.factories import empty


class Parameter(Tensor):
    """A leaf over the memory of `data`, which `Module.parameters` lists."""

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        data = empty(0) if data is None else data
        require_tensor("Parameter", "data", data)
        return cast(Self, Tensor._make_subclass(cls, data, requires_grad))

    def __repr__(self) -> str:
        return f"Parameter containing:\n{self.detach().requires_grad_(self.requires_grad)!r}"


def uninitialised(*sizes: int, device: Any = None, dtype: Any = None) -> Parameter:
    return Parameter(empty(sizes, device=device, dtype=dtype))
