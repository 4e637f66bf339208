"""Pickles tensors under PyTorch's names, with their storages set aside."""

import pickle
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

from numpy.typing import NDArray

from luatorch._native.library import kernels
from luatorch._tensor import Tensor
from luatorch._tensor.devices import Device
from luatorch._tensor.dtypes import DType
from luatorch._tensor.interchange import _attributes
from luatorch._tensor.shapes import Size
from luatorch.nn import Parameter


@dataclass(frozen=True)
class _Name:
    """Stands for one of PyTorch's classes or functions."""

    module: str
    name: str

    def __call__(self) -> None:
        """`pickle` accepts only a callable as what rebuilds an object."""


@dataclass(frozen=True)
class _StorageOf:
    tensor: Tensor


_REBUILD_TENSOR = _Name("torch._utils", "_rebuild_tensor_v2")
_no_hooks: Callable[[], Any] = OrderedDict


# The pickler that is written in C would import each name, to check it.
class Pickler(pickle._Pickler):
    def __init__(self, file: IO[bytes], protocol: int) -> None:
        super().__init__(file, protocol)
        self.storages: list[NDArray[Any]] = []
        self._keys: dict[tuple[int, DType], int] = {}
        self._held: list[Any] = []  # So that no address in `_keys` is used again.

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        if isinstance(obj, DType):
            obj = _Name("torch", obj._name)
        if isinstance(obj, _Name):
            self.write(pickle.GLOBAL + f"{obj.module}\n{obj.name}\n".encode())  # type: ignore[attr-defined]
        else:
            super().save(obj, save_persistent_id)  # type: ignore[misc]

    def persistent_id(self, obj: Any) -> Any:
        if not isinstance(obj, _StorageOf):
            return None
        storage, dtype = obj.tensor._storage, obj.tensor.dtype
        key = self._keys.setdefault((storage._address if storage else 0, dtype), len(self.storages))
        if key == len(self.storages):
            self._held.append(storage)
            whole = Tensor._blank(dtype)
            if storage:
                kernels.storage_as_tensor(whole, storage)
            self.storages.append(whole._on(0)._array())
        kind = _Name("torch", f"{dtype._title}Storage")
        return "storage", kind, str(key), "cpu", len(self.storages[key])

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is Parameter:
            arguments = obj.detach(), obj.requires_grad, _no_hooks()
            if state := _attributes(obj):
                return _Name("torch._utils", "_rebuild_parameter_with_state"), (*arguments, state)
            return _Name("torch._utils", "_rebuild_parameter"), arguments
        if type(obj) is Tensor:
            return _reduced_tensor(obj)
        if type(obj) is Size:
            return _Name("torch", "Size"), (tuple(obj),)
        if type(obj) is Device:
            return _Name("torch", "device"), (str(obj),)
        return NotImplemented


def _reduced_tensor(x: Tensor) -> Any:
    layout = x.storage_offset() if x.numel() else 0, x._shape, x._steps
    arguments = _StorageOf(x), *layout, x.requires_grad, _no_hooks()
    if state := _attributes(x):
        parts = _REBUILD_TENSOR, _Name("torch", "Tensor"), arguments, state
        return _Name("torch._tensor", "_rebuild_from_type_v2"), parts
    return _REBUILD_TENSOR, arguments
