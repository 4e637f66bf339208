"""Runs a host kernel on copies of its operands, and copies back what it wrote."""

from collections.abc import Sequence
from typing import Any

import torch

from luatorch._device.engine import DTYPES, engine
from luatorch._device.operands import count_of, device_of, is_unplaced, span, store_nothing
from luatorch._native import door, library
from luatorch._native.door import Operand
from luatorch._native.elements import ALL, FLOAT, HALF
from luatorch._native.handles import HOST, Borrowed, StorageHandle, TensorHandle
from luatorch._native.library import kernels


def tensors_of(name: str, arguments: Sequence[Any]) -> list[Operand]:
    codes, _ = library.signature(name)
    found: list[Operand] = []
    for code, value in zip(codes, arguments, strict=True):
        if code in "TOSQL" and value is not None:
            found += value if code == "L" else [value]
    return found


def _flat(storage: StorageHandle) -> torch.Tensor:
    return torch.from_numpy(storage.numpy())


class _Mirror:
    """Host tensors that share memory as the device's do. Half precision becomes single."""

    def __init__(self, operands: list[Operand], results: list[Operand]) -> None:
        written = {x.address for x in results}
        self.tensors: dict[int, TensorHandle] = {}
        self._parts: dict[int, tuple[StorageHandle, int]] = {}  # by storage: the copy, its start
        for x in operands:
            if (x.device > HOST or x.address in written) and x.address not in self.tensors:
                element = FLOAT if x.type == HALF.code else ALL[x.type]
                tensor = self.tensors[x.address] = TensorHandle._new(element)
                if not count_of(x):
                    kernels.resize(tensor, x.sizes)
                    continue
                if x.storage not in self._parts:
                    self._download(x, operands, StorageHandle._new(element))
                part, start = self._parts[x.storage]
                kernels.set_storage(tensor, part, x.offset - start, x.sizes, x.strides)

    def _download(self, x: Operand, operands: list[Operand], part: StorageHandle) -> None:
        sharing = [y for y in operands if y.storage == x.storage and count_of(y)]
        start = min(y.offset for y in sharing)
        count = max(y.offset + span(y.sizes, y.strides) for y in sharing) - start
        kernels.storage_resize(part, count)
        engine.wait()
        _flat(part).copy_(x.memory[(count,), (1,), start])
        self._parts[x.storage] = part, start

    def argument(self, code: str, value: Any) -> Any:
        if code == "L":
            return [self.argument("T", x) for x in value]
        if code in "TO" and value is not None:
            return self.tensors.get(value.address, value)
        return Borrowed(value) if code == "G" else value

    def write_back(self, x: Operand) -> None:
        """Gives the device's tensor the layout and the elements that its copy has now."""
        copy = self.tensors[x.address]
        sizes, strides, storage = copy._sizes, copy._strides, copy._storage
        offset, count = copy._header.storageOffset, span(sizes, strides)
        if not (count and storage):
            store_nothing(x, sizes)
            return
        if is_unplaced(x):
            store_nothing(x, ())
        for address, (part, start) in self._parts.items():
            if part._address == storage._address:
                skipped = door.operand(address).offset
                kernels.set_storage(x, Borrowed(address), start + offset - skipped, sizes, strides)
                break
        else:
            if count_of(x):  # the kernel has let go of the storage
                kernels.set_storage(x, None, 0, (), ())
            kernels.resize_strided(x, sizes, strides)
        now = door.operand(x.address)
        values = _flat(storage)[offset : offset + count].to(DTYPES[x.type])
        now.memory[(count,), (1,), now.offset].copy_(values)


def run_on_host(name: str, arguments: Sequence[Any]) -> Any:
    codes, _ = library.signature(name)
    if "S" in codes or "Q" in codes:
        raise ValueError("this cannot be done with a storage on a GPU")
    operands = tensors_of(name, arguments)
    written = filter(None, (arguments[position] for position in library.written(name)))
    results = [x for x in written if x.device > HOST or is_unplaced(x)]
    on_devices = sorted((x for x in operands if x.device > HOST), key=is_unplaced)
    engine.working.device = device_of(on_devices[0])
    mirror = _Mirror(operands, results)
    result = getattr(kernels, name)(*map(mirror.argument, codes, arguments))
    for x in results:
        mirror.write_back(x)
    return result
