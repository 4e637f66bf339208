"""The Tensor class: its layout and its state. The op families add their methods to it."""

import ctypes
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from luatorch._native.core import adopt
from luatorch._native.handles import HOST, TensorHandle, can_share
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.devices import Device, Layout, numbered
from luatorch._tensor.differentiable import Differentiable
from luatorch._tensor.dtypes import DType
from luatorch._tensor.shapes import Shape, Size, expanded_strides, wrap_dim

if TYPE_CHECKING:
    from luatorch._tensor.methods import Methods  # a stub of what the op families install
else:
    Methods = object

_C_TYPES = {
    dtype: np.ctypeslib.as_ctypes_type(dtype._numpy)
    for dtype in dtypes.ALL
    if dtype is not dtypes.float16
}


class Tensor(Differentiable, TensorHandle, Methods):
    """A tensor in native memory, which Lua and NumPy can share.

    `Tensor(2, 3)` is uninitialised and `Tensor([1, 2])` holds the numbers, in the default type.
    """

    __module__ = "luatorch"
    __array_priority__ = 1000  # `array * tensor` is left to the tensor
    __hash__ = object.__hash__

    dtype: DType  # Booleans are bytes in the header.

    layout = Layout.strided
    is_sparse = is_meta = is_mps = is_xpu = False

    def __new__(cls, *arguments: Any, device: Any = None) -> Self:
        tensor = cls._construct(dtypes.get_default_dtype(), arguments, device)
        return cast(Self, tensor if cls is Tensor else tensor._alias(cls))

    @classmethod
    def _own(cls, address: int) -> Self:
        tensor = adopt(cls, address, dtypes.uint8, False)
        tensor.dtype = dtypes.BY_CODE[tensor._element_code]
        return tensor

    @staticmethod
    def _blank(dtype: DType, scalar: bool = False) -> "Tensor":
        """A tensor with no elements, for a kernel to resize. It goes where the inputs are."""
        return adopt(Tensor, kernels.object_new(Tensor._TAG, dtype._code, HOST), dtype, scalar)

    @staticmethod
    def _allocate(shape: Shape, dtype: DType, device: int = HOST) -> "Tensor":
        if device:
            address = kernels.object_new(Tensor._TAG, dtype._code, device)
            kernels.resize(out := adopt(Tensor, address, dtype, not shape), shape or (1,))
            return out
        return adopt(Tensor, kernels.new_sized(dtype._code, shape or (1,)), dtype, not shape)

    @staticmethod
    def _filled(shape: Shape, dtype: DType, value: float, device: int = HOST) -> "Tensor":
        out = adopt(Tensor, kernels.object_new(Tensor._TAG, dtype._code, device), dtype, not shape)
        kernels.filled(out, shape or (1,), value)
        return out

    @staticmethod
    def _wrap(values: Any) -> "Tensor":
        """A tensor over an array, or over a copy if kernels cannot use it where it lies."""
        array = np.asarray(values)
        dtype = dtypes.from_numpy_dtype(array.dtype)
        tensor = Tensor._from_array(array)
        tensor.dtype, tensor._scalar = dtype, array.ndim == 0
        return tensor

    @classmethod
    def _lent(cls, array: Any) -> "Tensor":
        """Like `_wrap`, for a caller who expects writes to reach the array, if it is writable."""
        if can_share(array) or not (array.size and array.flags.writeable):
            return cls._wrap(array)
        dtype = dtypes.from_numpy_dtype(array.dtype)
        tensor = Tensor._sealed_copy(np.atleast_1d(array))
        tensor.dtype, tensor._scalar = dtype, array.ndim == 0
        return tensor

    @classmethod
    def _make_subclass(cls, subclass: Any, data: "Tensor", requires_grad: bool = False) -> Any:
        """A leaf of a subclass over the memory of `data`, as `nn.Parameter` needs."""
        tensor = data._alias(subclass)
        tensor._counter = data._shared_counter()
        return tensor.requires_grad_(requires_grad)

    def _alias(self, subclass: Any = None) -> Any:
        """A new header on the same elements, which autograd does not connect with this one."""
        return adopt(subclass or Tensor, kernels.new_alias(self), self.dtype, self._scalar)

    def _on(self, device: int) -> "Tensor":
        """This tensor if it is on that device, else a copy without history."""
        return self if self._device == device else self._copied_to(device)

    def _copied_to(self, device: int) -> "Tensor":
        address = kernels.object_new(Tensor._TAG, self.dtype._code, device)
        kernels.assign(out := adopt(Tensor, address, self.dtype, self._scalar), self)
        return out

    def _strided(self, shape: Shape, strides: Sequence[int] = (), shift: int = 0) -> "Tensor":
        """Like `_alias`, in another layout. No strides mean contiguous ones."""
        address = kernels.new_view(self, shift, shape or (1,), strides)
        return adopt(Tensor, address, self.dtype, not shape)

    def _stretched(self, shape: Shape) -> "Tensor":
        """This tensor, or an alias, broadcast to the shape."""
        own = self._shape
        if own == shape:
            return self
        return self._strided(shape, expanded_strides(own, self._steps, shape))

    def _become(self, other: "Tensor") -> None:
        """Views what `other` views. Lua sees the change, unless the type or device differs."""
        if self.dtype._element is other.dtype._element and self._device == other._device:
            kernels.set(self, other)
        else:
            self._swap_header(other._alias())
        self.dtype, self._scalar = other.dtype, other._scalar

    def _swap_header(self, other: "Tensor") -> None:
        self._address, other._address = other._address, self._address

    def _array(self) -> NDArray[Any]:
        if self._device:
            raise TypeError(
                f"can't convert {self.device} device type tensor to numpy. Use Tensor.cpu() to "
                "copy the tensor to host memory first."
            )
        array = TensorHandle.numpy(self)
        if self.dtype is dtypes.boolean:
            array = array.view(np.bool_)
        return array.reshape(self._shape) if self._scalar else array

    @property
    def device(self) -> Device:
        return numbered(self._device)

    @property
    def is_cuda(self) -> bool:
        return self._device != HOST

    @property
    def is_cpu(self) -> bool:
        return self._device == HOST

    @property
    def shape(self) -> Size:
        return Size(self._shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.numel() * self.dtype.itemsize

    def dim(self) -> int:
        return self.ndim

    def numel(self) -> int:
        return math.prod(self._shape)

    ndimension, nelement = dim, numel

    def size(self, dim: int | None = None) -> Any:
        """All sizes, or the size of one dimension."""
        return Size(self._shape) if dim is None else self._shape[self._existing(dim)]

    def stride(self, dim: int | None = None) -> Any:
        """The steps in the storage between neighbours, or the step along one dimension."""
        return self._steps if dim is None else self._steps[self._existing(dim)]

    def _existing(self, dim: int) -> int:
        if not (count := self.ndim):
            raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
        return wrap_dim(dim, count)

    def storage_offset(self) -> int:
        return int(self._header.storageOffset)

    def element_size(self) -> int:
        return self.dtype.itemsize

    def data_ptr(self) -> int:
        if self._device:
            from luatorch._device.arrays import lend

            return lend(self).data_ptr()
        return kernels.first_element(self) or 0

    def is_contiguous(self, memory_format: Layout = Layout.contiguous_format) -> bool:
        if memory_format is Layout.channels_last:
            return self.ndim == 4 and self.permute(0, 2, 3, 1).is_contiguous()
        return kernels.is_contiguous(self) or 0 in self._shape

    def is_floating_point(self) -> bool:
        return self.dtype.is_floating_point

    def is_complex(self) -> bool:
        return False

    def item(self) -> Any:
        """The only element, as a Python number."""
        if (count := self.numel()) != 1:
            raise RuntimeError(f"a Tensor with {count} elements cannot be converted to Scalar")
        if self._device or self.dtype is dtypes.float16:
            return self._on(HOST)._array().item()
        c_type: type[ctypes._SimpleCData[Any]] = _C_TYPES[self.dtype]
        return c_type.from_address(kernels.first_element(self)).value

    def tolist(self) -> Any:
        """The elements as nested lists."""
        return self._on(HOST)._array().tolist()

    def numpy(self, *, force: bool = False) -> NDArray[Any]:
        """An array over the same memory."""
        if not force and self._is_tracked():
            raise RuntimeError(
                "Can't call numpy() on Tensor that requires grad. "
                "Use tensor.detach().numpy() instead."
            )
        return (self._on(HOST) if force else self)._array()

    def _number(self) -> Any:
        if self.numel() != 1:
            raise ValueError("only one element tensors can be converted to Python scalars")
        return self.item()

    def __float__(self) -> float:
        return float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __index__(self) -> int:
        if self.dtype.is_floating_point or self.numel() != 1:
            raise TypeError("only integer tensors of a single element can be converted to an index")
        return int(self.item())

    def __bool__(self) -> bool:
        if (count := self.numel()) != 1:
            values = "more than one value" if count else "no values"
            raise RuntimeError(f"Boolean value of Tensor with {values} is ambiguous")
        return bool(self.item())

    def __len__(self) -> int:
        if not (shape := self._shape):
            raise TypeError("len() of a 0-d tensor")
        return shape[0]

    def __iter__(self) -> Iterator["Tensor"]:
        if not self._shape:
            raise TypeError("iteration over a 0-d tensor")
        if self._is_tracked():
            return iter(self.unbind())
        return map(self.__getitem__, range(len(self)))

    def __format__(self, specification: str) -> str:
        if self._shape:
            return object.__format__(self, specification)
        return format(self.item(), specification)

    if TYPE_CHECKING:

        @staticmethod
        def _construct(dtype: DType, arguments: Sequence[Any], device: Any) -> Any: ...
