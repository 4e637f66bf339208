"""DLPack, through NumPy, with the same results whatever the version of either."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

CPU = 1, 0  # the kind of device, and its number

_VERSIONED = b"dltensor_versioned"
_FLAGS_OFFSET, _READ_ONLY = 24, 1  # in DLManagedTensorVersioned
_GPUS = 2, 10  # kDLCUDA and kDLROCM
_DEVICE_OFFSETS = {b"dltensor": 8, _VERSIONED: 40}
_is_capsule = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Watched:
    """Stands between a producer and NumPy, to read the capsule's read-only flag.

    NumPy's own answer will not do. It makes an array read-only if the capsule is of the older kind,
    which has no flags, and NumPy 1 asks for no other.
    """

    def __init__(self, producer: Any) -> None:
        self._producer = producer
        self.read_only = False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._producer
        if hasattr(capsule, "__dlpack__"):
            capsule = capsule.__dlpack__(**options)
        if _is_capsule(capsule, _VERSIONED):
            flags = ctypes.c_uint64.from_address(_contents(capsule, _VERSIONED) + _FLAGS_OFFSET)
            self.read_only = bool(flags.value & _READ_ONLY)
        return capsule


class _Writable:
    """The base of a writable view of an array."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array
        self.__array_interface__ = array.__array_interface__ | {"data": (array.ctypes.data, False)}


def is_on_gpu(producer: Any) -> bool:
    """Whether a capsule, or an object that has `__dlpack__`, holds a GPU's memory."""
    if hasattr(producer, "__dlpack_device__"):
        return producer.__dlpack_device__()[0] in _GPUS
    for name, offset in _DEVICE_OFFSETS.items():
        if _is_capsule(producer, name):
            return ctypes.c_int32.from_address(_contents(producer, name) + offset).value in _GPUS
    return False


def array_of(producer: Any) -> NDArray[Any]:
    """An array over the memory of a capsule, or of an object that has `__dlpack__`."""
    if isinstance(producer, np.ndarray):
        return producer
    if not hasattr(producer, "__dlpack__") and type(producer).__name__ != "PyCapsule":
        raise TypeError(f"a {type(producer).__name__} is no DLPack capsule and has no __dlpack__")
    watched: Any = _Watched(producer)
    array = np.from_dlpack(watched)
    if array.flags.writeable or watched.read_only or not array.size:
        return array
    return np.asarray(_Writable(array))


def capsule_of(array: NDArray[Any], max_version: Any, device: Any, copy: bool | None) -> Any:
    if device is not None and tuple(device) != CPU:
        raise BufferError(f"a tensor on the CPU cannot be exported to the device {device}")
    try:
        return array.__dlpack__(max_version=max_version, copy=copy)
    except TypeError:  # before NumPy 2.1
        return (array.copy() if copy else array).__dlpack__()
