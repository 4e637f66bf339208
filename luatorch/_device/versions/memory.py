"""Allocating, copying and filling, and the ways between a device and the host."""

import math
from typing import Any

import torch

from luatorch._device.engine import DTYPES, Array, engine
from luatorch._device.operands import (
    Memory,
    Result,
    Sizes,
    converted,
    count_of,
    device_of,
    distinct,
    is_unplaced,
    placed,
    require,
    scalar,
    shaped,
    span,
    store,
    upload,
    view,
    write,
)
from luatorch._device.table import require_one_device, version
from luatorch._native import door
from luatorch._native.door import Operand
from luatorch._native.elements import ALL
from luatorch._native.handles import HOST, StorageHandle
from luatorch._native.library import kernels

# Lua's default, the dimension -1, as it reaches a kernel.
_LAST_DIMENSION = -2


def _give(storage: Operand, device: int, array: Array) -> None:
    memory = Memory(array)
    kernels.storage_on_device(storage, device, array.numel(), array.nbytes, id(memory))


def _host_view(storage: StorageHandle) -> Array:
    return torch.from_numpy(storage.numpy())


@version()
def resize_on_device(storage: Operand, count: int) -> None:
    device = engine.working.device = device_of(storage)
    if count >= 2**47:
        raise MemoryError(f"not enough memory: no GPU holds {count} elements")
    array = torch.empty(count, dtype=DTYPES[storage.type], device=engine.places[device])
    if kept := min(count, storage.sizes[0]):
        array[:kept] = view(storage)[:kept]
    _give(storage, device, array)


def move_storage(storage: Operand) -> int:
    """Moves a host storage's elements to the current device, and returns that."""
    device = engine.current()
    if count_of(storage):
        host = _host_view(StorageHandle._share(storage.address))
        _give(storage, device, upload(host, engine.places[device]))
    return device


def _element(storage: Operand, at: int) -> Array:
    array: Array = storage.memory.array
    return array.as_strided((), (), storage.offset + at)


@version()
def device_element(storage: Operand, at: int) -> Any:
    return engine.number(_element(storage, at))


@version()
def set_device_element(storage: Operand, at: int, value: float) -> None:
    fill(_element(storage, at), value)


def _host_storage_like(storage: Operand) -> StorageHandle:
    host = StorageHandle._new(ALL[storage.type])
    kernels.storage_resize(host, storage.sizes[0])
    return host


@version()
def file_write_storage(file: int, storage: Operand) -> Any:
    host = _host_storage_like(storage)
    if count_of(storage):
        engine.wait()
        _host_view(host).copy_(view(storage))
    return kernels.file_write_storage(file, host)


@version()
def file_read_storage(file: int, storage: Operand) -> Any:
    host = _host_storage_like(storage)
    count = kernels.file_read_storage(file, host)
    if count > 0:
        view(storage)[:count] = _host_view(host)[:count]
    return count


@version()
def fill(x: Array, value: float) -> None:
    if x.is_floating_point() and abs(value) > torch.finfo(x.dtype).max:
        value = torch.tensor(value, dtype=torch.float64).to(x.dtype).item()  # PyTorch refuses it
    distinct(x).fill_(scalar(value, x.dtype))


@version()
def filled(out: Result, sizes: Sizes, value: float) -> None:
    target = placed(out, sizes)
    if count_of(target):
        fill(view(target), value)


def _may_overlap(a: Operand, b: Operand) -> bool:
    first, second = sorted((a, b), key=lambda x: x.offset)
    return first.offset + span(first.sizes, first.strides) > second.offset


def _source(x: Operand, out: Operand) -> Array:
    """The elements of `x`, in a form that can be copied to `out` with no wait or overlap."""
    values = view(x)
    if x.device <= HOST:
        dense = converted(values, DTYPES[out.type])
        return upload(dense, engine.places[device_of(out)])
    return values.clone() if x.memory is out.memory and _may_overlap(x, out) else values


@version()
def copy(to: Operand, source: Operand) -> None:
    require(count_of(to) == count_of(source))
    if count_of(to):
        write(to, _source(source, to))


@version()
def assign(out: Operand, x: Operand) -> None:
    if not count_of(x):
        kernels.resize(out, x.sizes)
        return
    device = engine.working.device = device_of(out)
    values = _source(x, out)
    if device <= HOST:
        kernels.resize(out, x.sizes)
        write(door.operand(out.address), values)
        return
    if is_unplaced(out) and x.device > HOST:
        if out.type != x.type:
            values = converted(values, DTYPES[out.type])
        dense = torch.contiguous_format
        values = values.to(engine.places[device], copy=out.type == x.type, memory_format=dense)
    store(out, values)


@version()
def reshape(out: Result, x: Array, sizes: Sizes) -> None:
    require(sizes and min(sizes) > 0 and math.prod(sizes) == x.numel())
    store(out, x.clone(memory_format=torch.contiguous_format), sizes)


@version()
def repeat(out: Result, x: Array, times: Sizes) -> None:
    require(len(times) >= x.dim() and min(times) > 0)
    store(out, x.repeat(times))


@version()
def cat(out: Operand, parts: tuple[Operand, ...], d: int) -> None:
    parts = tuple(part for part in parts if count_of(part))
    require_one_device([out, *parts])
    require(parts and all(part.device > HOST and part.type == out.type for part in parts))
    dims = max(len(part.sizes) for part in parts)
    d = dims - 1 if d == _LAST_DIMENSION else d
    require(0 <= d < 64)
    engine.working.device, dims = parts[0].device, max(dims, d + 1)
    padded = [shaped(view(x), x.sizes + (1,) * (dims - len(x.sizes))) for x in parts]
    store(out, torch.cat(padded, d))


@version()
def cat_pair(out: Operand, x: Operand, y: Operand, d: int) -> None:
    cat(out, (x, y), d)
