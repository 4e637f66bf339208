"""Python's references to native tensors, storages and generators, and their NumPy views."""

import ctypes
import re
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from luatorch._native.core import HandleBase
from luatorch._native.elements import ALL, BYTE, ElementType, element_of
from luatorch._native.library import kernels

HOST = 0


def _header_class(declarations: bytes) -> Any:
    """The structure that has these C declarations as its fields."""
    fields: list[tuple[str, Any]] = []
    for kind, star, name in re.findall(
        r"(\w+?)(?:_t)?\b\s*(\*?)\s*(\w+)\s*;", declarations.decode()
    ):
        number: Any = getattr(ctypes, f"c_{kind}", None)
        pointer_to = ctypes.POINTER(number) if number else ctypes.c_void_p
        fields.append((name, pointer_to if star else number))
    return type("Header", (ctypes.Structure,), {"_fields_": fields})


_StorageHeader = _header_class(kernels.storage_fields())
_TensorHeader = _header_class(kernels.tensor_fields())


class Borrowed:
    """A native object that somebody else holds, as a kernel's argument."""

    __slots__ = ("_address",)

    def __init__(self, address: int) -> None:
        self._address = address


class _Pinned:
    """The base of a NumPy view. It holds the memory, whatever becomes of the storage."""

    __slots__ = ("__array_interface__", "_block")
    # Held by the class, which outlives the module's globals when Python exits.
    _release = staticmethod(kernels.block_release)

    def __init__(self, storage: int, first: int, dtype: np.dtype[Any], **layout: Any) -> None:
        self._block = kernels.storage_pin(Borrowed(storage))
        self.__array_interface__ = {"version": 3, "typestr": dtype.str, "data": (first, False)}
        self.__array_interface__.update(layout)

    def __del__(self) -> None:
        if self._block:
            self._release(self._block)


class Handle(HandleBase):
    """One reference to a native object. Kernels take it as an argument.

    The members start with an underscore because the public `Tensor` inherits them.
    """

    __slots__ = ()
    _TAG: ClassVar[int]
    _HEADER: ClassVar[Any] = _StorageHeader

    @classmethod
    def _own(cls, address: int) -> Self:
        """Takes over a reference."""
        handle = object.__new__(cls)
        handle._address = address
        return handle

    @classmethod
    def _share(cls, address: int) -> Self:
        """Another reference to an object that somebody else holds."""
        return cls._own(kernels.retain_object(address))

    @classmethod
    def _new(cls, element: ElementType = BYTE, device: int = HOST) -> Self:
        return cls._own(kernels.object_new(cls._TAG, element.code, device))

    @property
    def _header(self) -> Any:
        if not self._address:
            raise RuntimeError("this object was never initialised")
        return self._HEADER.from_address(self._address)

    @property
    def _element(self) -> ElementType:
        return ALL[self._element_code]


class GeneratorHandle(Handle):
    __slots__ = ()
    _TAG = 0x6C744765


class StorageHandle(Handle):
    __slots__ = ()
    _TAG = 0x6C745374

    def numpy(self) -> NDArray[Any]:
        """A vector over the same memory."""
        header, dtype = self._header, self._element.dtype
        if header.size == 0:
            return np.empty(0, dtype)
        if header.device > HOST:
            raise TypeError("the storage is on a GPU: copy it to the host first")
        return np.asarray(_Pinned(self._address, header.data, dtype, shape=(header.size,)))


class TensorHandle(Handle):
    __slots__ = ()
    _TAG = 0x6C745465
    _HEADER = _TensorHeader

    @property
    def _sizes(self) -> tuple[int, ...]:
        header = self._header
        return tuple(header.size[: header.nDimension])

    @property
    def _strides(self) -> tuple[int, ...]:
        header = self._header
        return tuple(header.stride[: header.nDimension])

    @property
    def _storage(self) -> StorageHandle | None:
        address = self._header.storage
        return StorageHandle._share(address) if address else None

    @classmethod
    def _empty(cls, element: ElementType, sizes: Sequence[int]) -> Self:
        tensor = cls._new(element)
        kernels.resize(tensor, sizes)
        return tensor

    @classmethod
    def _from_array(cls, array: NDArray[Any]) -> Self:
        """A tensor over the array's memory, or over a copy if `can_share` says no.

        A 0-d array gives a vector of one element.
        """
        element = element_of(array.dtype)
        if array.size == 0:
            return cls._empty(element, array.shape)
        if not can_share(array):
            array = np.array(array, dtype=element.dtype, order="C")
        # A view of our own, so that the caller cannot reshape what we hold.
        array = np.atleast_1d(np.asarray(array)).view()
        strides = [max(step, 0) // array.itemsize for step in array.strides]
        span = 1 + sum((size - 1) * step for size, step in zip(array.shape, strides, strict=True))
        storage, tensor = StorageHandle._new(element), cls._new(element)
        kernels.storage_borrow(storage, array.__array_interface__["data"][0], span, id(array))
        kernels.set_storage(tensor, storage, 0, array.shape, strides)
        return tensor

    @classmethod
    def _sealed_copy(cls, array: NDArray[Any]) -> Self:
        """A copy of the array that kernels and Lua refuse to write to."""
        element = element_of(array.dtype)
        storage, tensor = StorageHandle._new(element), cls._new(element)
        kernels.storage_make_sealed(storage, array.size)
        kernels.set_storage(tensor, storage, 0, array.shape, ())
        tensor.numpy()[...] = array
        return tensor

    def numpy(self) -> NDArray[Any]:
        """An array over the same memory. A tensor with no dimensions has the shape (0,)."""
        dtype, first = self._element.dtype, kernels.first_element(self)
        if not first:
            return np.empty(self._sizes or 0, dtype)
        strides = tuple(step * dtype.itemsize for step in self._strides)
        pinned = _Pinned(self._header.storage, first, dtype, shape=self._sizes, strides=strides)
        return np.asarray(pinned)

    def _assign(self, values: NDArray[Any]) -> None:
        """Takes the shape and a copy of the values; column-major ones keep that layout."""
        if values.size == 0:
            kernels.resize(self, ())
            return
        source = TensorHandle._from_array(values)
        column_major = values.flags.f_contiguous and not values.flags.c_contiguous
        if column_major and self._sizes != values.shape:
            kernels.resize_strided(self, values.shape, source._strides)
        kernels.assign(self, source)


def can_share(array: NDArray[Any]) -> bool:
    """Whether kernels may read and write the array where it lies."""
    return (
        array.flags.writeable
        and array.flags.aligned
        and array.dtype.isnative
        and all(
            size <= 1 or (step >= 0 and step % array.itemsize == 0)
            for size, step in zip(array.shape, array.strides, strict=True)
        )
    )
