from collections.abc import Callable
from typing import Any, TypeVar

_Tensor = TypeVar("_Tensor", bound=TensorBase)

class KernelError(RuntimeError):
    """A kernel refused its arguments, or ran out of memory."""

def bind(name: str, keeps_gil: bool, /) -> Callable[..., Any]:
    """A kernel as a function. For an object, it takes anything that has an `_address`."""

def describe(name: str, /) -> tuple[str, int, int]:
    """A kernel's signature, the bits of the parameters that it writes, and its role."""

class HandleBase:
    """Owns one reference to the native object at `_address`, unless that is 0."""

    _address: int
    @property
    def _element_code(self) -> int: ...

class TensorBase(HandleBase):
    """The header may be one that Lua holds and resizes, so no size is cached."""

    dtype: Any
    # A header cannot say that a tensor has no dimensions: that is the size [1] with this flag.
    _scalar: bool
    # Autograd's fields, which start as False, 0 or None.
    _requires_grad: bool
    _made_without_grad: bool
    _output: int
    _epoch: int
    _node: Any
    _accumulator: Any
    _counter: Any
    _root: Any
    @property
    def _shape(self) -> tuple[int, ...]: ...
    @property
    def _steps(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def _device(self) -> int:
        """A GPU's number, from 1, or 0 for the host."""
    @property
    def _storage_address(self) -> int: ...
    def _start(self, dtype: Any, scalar: bool, /) -> None:
        """Gives every field its first value."""

def adopt(cls: type[_Tensor], address: int, dtype: Any, scalar: bool, /) -> _Tensor:
    """A tensor that takes over a reference."""

def result_for(cls: type[_Tensor], x: object, y: object, /) -> _Tensor | None:
    """A tensor for a kernel to resize, if x and y are of one device, type and shape."""

def dense_view(cls: type[_Tensor], x: object, sizes: object, /) -> _Tensor | None:
    """x under a tuple of sizes, if x is contiguous, has elements, and the sizes plainly fit it."""
