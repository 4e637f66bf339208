"""Automatic differentiation, with PyTorch's interface."""

from luatorch._autograd.engine import backward, grad
from luatorch._autograd.mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from luatorch._tensor import Tensor
from luatorch.autograd._function import Function, FunctionCtx, once_differentiable
from luatorch.autograd._gradcheck import GradcheckError, gradcheck, gradgradcheck

__all__ = [
    "Function",
    "FunctionCtx",
    "GradcheckError",
    "Variable",
    "backward",
    "enable_grad",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "inference_mode",
    "no_grad",
    "once_differentiable",
    "set_grad_enabled",
]

# A pickle names its classes, so they go by the names that will not change.
for _class in (Function, FunctionCtx, GradcheckError):
    _class.__module__ = __name__


class _EveryTensor(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_EveryTensor):
    """`Variable(x)` is a leaf over the memory of `x`. Every tensor counts as a Variable."""

    def __new__(  # type: ignore[misc]
        cls, data: Tensor, requires_grad: bool = False, volatile: bool = False
    ) -> Tensor:
        if not isinstance(data, Tensor):
            raise TypeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        return data.detach().requires_grad_(requires_grad)
