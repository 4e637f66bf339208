"""What Python's tensors need of the engine besides kernels: indexing, and sharing by DLPack."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from luatorch._device.engine import DTYPES, Array, engine
from luatorch._device.operands import Memory, count_of, span, store, store_nothing, upload, view
from luatorch._native import door
from luatorch._native.elements import ALL
from luatorch._native.handles import StorageHandle, TensorHandle
from luatorch._native.library import kernels


def array_of(x: Any) -> Array:
    """A view of a Python tensor, with its shape and its type."""
    operand = door.operand(x._address)
    if count_of(operand):
        array = view(operand)
    else:
        array = torch.empty(x._shape, dtype=DTYPES[operand.type], device=engine.places[x._device])
    if x.dtype._name == "bool":
        array = array.view(torch.bool)
    return array.view(()) if x._shape == () else array


def fill_from(out: Any, device: int, formula: Callable[..., Array], *inputs: Any) -> Any:
    """Gives the blank tensor `out` the value of a formula of the inputs' arrays."""
    engine.working.device = device
    value, operand = formula(*map(array_of, inputs)), door.operand(out._address)
    if value.numel():
        store(operand, value, value.shape or (1,))
    else:
        store_nothing(operand, tuple(value.shape))
    out._scalar = not value.shape
    return out


def _key(x: Array, indices: Sequence[Any]) -> tuple[Any, ...]:
    """A key for PyTorch in which no index is out of range, since that would be a device assert."""
    key: list[Any] = []
    d = 0
    for index in indices:
        if index is None:
            key.append(slice(None))
            d += 1
            continue
        values = array_of(index)
        if values.dtype is torch.bool:
            if index._device:
                engine.wait()
            d += values.dim()
        else:
            values = _in_range(values.long(), index._device, d, x.shape[d])
            d += 1
        key.append(values if index._device else upload(values, x.device))
    return tuple(key)


def _in_range(values: Array, device: int, d: int, size: int) -> Array:
    complaint = f"index {{}} is out of bounds for dimension {d} with size {size}"
    if not values.numel():
        return values
    if device and size:
        engine.check_later(values, -size, size - 1, complaint)
        return values.clamp(-size, size - 1)
    for extreme in map(int, torch.aminmax(values)):
        if not -size <= extreme < size:
            raise IndexError(complaint.format(extreme))
    return values


def take(out: Any, x: Any, indices: Sequence[Any]) -> Any:
    return fill_from(out, x._device, lambda array: array[_key(array, indices)], x)


def put(x: Any, indices: Sequence[Any], values: Any, accumulate: bool) -> None:
    array, given = array_of(x), array_of(values)
    key = _key(array, indices)
    places = [None if isinstance(part, slice) else part for part in key]
    torch.ops.aten.index_put_(array, places, given, accumulate)


def check_later(x: Any, low: int, high: int, complaint: str) -> None:
    if x.numel():
        engine.check_later(array_of(x), low, high, complaint)


def nonzero(out: Any, x: Any) -> Any:
    engine.wait()
    return fill_from(out, x._device, torch.nonzero, x)


def lend(x: Any) -> Array:
    """A view for another library. From now on the memory stays where it is, until a resize."""
    if (memory := door.operand(x._address).memory) is not None:
        memory.is_lent = True
    return array_of(x)


def borrow(cls: Any, producer: Any, device: int | None = None) -> Any:
    """A tensor of that class over the device memory of a DLPack capsule or producer.

    Also returns whether its bytes are booleans.
    """
    array = torch.utils.dlpack.from_dlpack(producer)
    dtype = torch.uint8 if array.dtype is torch.bool else array.dtype
    if dtype not in DTYPES:
        raise TypeError(f"no tensor type holds {array.dtype}")
    element, device = ALL[DTYPES.index(dtype)], device or engine.places.index(array.device)
    tensor, sizes = TensorHandle._new(element, device), tuple(array.shape) or (1,)
    if array.numel():
        strides = array.stride() or (1,)
        count = span(sizes, strides)
        whole, storage = Memory(array.view(dtype).detach()), StorageHandle._new(element, device)
        whole.is_lent = True
        kernels.storage_on_device(storage, device, count, count * dtype.itemsize, id(whole))
        kernels.set_storage(tensor, storage, 0, sizes, strides)
    else:
        kernels.resize(tensor, sizes)
    result = cls._share(tensor._address)
    result._scalar = not array.shape
    return result, array.dtype is torch.bool


def reinterpreted(cls: Any, x: Any, dtype: Any) -> Any:
    """A tensor of another type over the same memory."""
    tensor, _ = borrow(cls, lend(x).view(DTYPES[dtype._code]), x._device)
    tensor.dtype = dtype
    return tensor
