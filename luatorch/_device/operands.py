"""Between the operands that the door describes and PyTorch's arrays.

A device storage's array starts its memory, and is no view. Operands are strided
views of it, so an array that is no view is a result that nothing else refers to.
"""

import functools
import math
from collections.abc import Callable, Sequence
from types import BuiltinFunctionType
from typing import Any, NewType

import torch

from luatorch._device.engine import DTYPES, Array, engine
from luatorch._native import door
from luatorch._native.door import Operand
from luatorch._native.handles import HOST, TensorHandle
from luatorch._native.library import kernels

Sizes = tuple[int, ...]
# An operand that a kernel resizes and overwrites, which has the type of the inputs.
Result = NewType("Result", Operand)

CURRENT_DEVICE = 0x7FFF
_MOST_VIEWS = 4096


class LeftToHostError(Exception):
    """The host's kernel must deal with these arguments: it has the error, or the odd meaning."""


class Memory(dict[tuple[Sizes, Sizes, int], Array]):
    """What a device storage owns: an array, and its views by their sizes, strides and offset.

    Making a view takes as long as a small op, and a training step asks for the same ones again.
    """

    __slots__ = ("array", "is_lent")

    def __init__(self, array: Array) -> None:
        self.array, self.is_lent = array, False

    def __missing__(self, layout: tuple[Sizes, Sizes, int]) -> Array:
        if len(self) >= _MOST_VIEWS:
            self.clear()
        made = self[layout] = self.array.as_strided(*layout)
        return made


def require(condition: object) -> None:
    if not condition:
        raise LeftToHostError


def count_of(x: Operand) -> int:
    return math.prod(x.sizes) if x.sizes else 0


def span(sizes: Sequence[int], strides: Sequence[int]) -> int:
    """How many of a storage's elements lie from a view's first to its last."""
    if not sizes or not all(sizes):
        return 0
    return 1 + sum((size - 1) * step for size, step in zip(sizes, strides, strict=True))


def repeats(x: Operand) -> bool:
    """Whether it was expanded, and so has no room for a value in each place."""
    return any(size > 1 and not step for size, step in zip(x.sizes, x.strides, strict=True))


def device_of(x: Operand) -> int:
    """Where the elements are, or will be."""
    return engine.current() if x.device == CURRENT_DEVICE else x.device


def view(x: Operand) -> Array:
    """The elements of an operand that has some, on its device or on the host."""
    if x.device > HOST:
        return x.memory[x[5:]]  # type: ignore[no-any-return]
    host = torch.from_numpy(TensorHandle._share(x.address).numpy())
    return host.as_strided(x.sizes, x.strides)


def shaped(x: Array, sizes: Sequence[int]) -> Array:
    """Torch7 pairs elements in order, whatever the shapes. Other counts are an error."""
    return x if x.shape == sizes else x.reshape(sizes)


def shares(out: Operand | Array, *inputs: Array | None) -> bool:
    """Whether one of the views lies in the same storage as `out`."""
    if isinstance(out, Operand) and out.memory is None:
        return False
    array = out.memory.array if isinstance(out, Operand) else out._base
    return any(x is not None and x._base is array for x in inputs)


def distinct(x: Array) -> Array:
    """`x`, with each dimension that only repeats its elements cut to size 1."""
    if 0 not in x.stride():
        return x
    sizes = [size if step else 1 for size, step in zip(x.shape, x.stride(), strict=True)]
    return x.as_strided(sizes, x.stride())


def converted(x: Array, dtype: torch.dtype) -> Array:
    """Narrow integers wrap around, as on the host; a direct conversion is undefined there."""
    if x.is_floating_point() and not dtype.is_floating_point and dtype.itemsize < 4:
        x = x.to(torch.int32)
    return x.to(dtype)


def scalar(value: float, dtype: torch.dtype) -> Any:
    """A number as the host's kernels convert it to the element type."""
    if dtype.is_floating_point:
        return value
    bits = 8 * dtype.itemsize
    limit = 2**63 if bits == 64 else 2**31
    whole = int(value) if -limit < value < limit else -limit
    lowest = -(1 << bits - 1) if dtype.is_signed else 0
    return (whole - lowest) % (1 << bits) + lowest


def upload(host: Array, place: Any) -> Array:
    """A copy on a device. It is taken from pageable memory at once, so no wait is needed."""
    return host.to(place, non_blocking=not host.is_pinned(), copy=True)


def beside(x: Operand, like: Array) -> Array:
    """The elements of an operand that may be on the host, such as indices, where `like` is."""
    require(count_of(x))
    return view(x) if x.device > HOST else upload(view(x), like.device)


def current(out: Result) -> Result:
    """An operand whose header has changed."""
    return Result(door.operand(out.address))


def is_unplaced(out: Operand) -> bool:
    """A result that has never had elements goes where the inputs are, even if it is the host's."""
    return not (out.storage or out.offset)


def write(out: Operand, value: Array) -> None:
    """Copies into an operand as it is, from any type and shape."""
    if out.device <= HOST:
        engine.wait()
    target = view(out)
    if value.dtype != target.dtype and not target.is_floating_point():
        value = converted(value, target.dtype)
    target.copy_(shaped(value, out.sizes))


def store(out: Operand, value: Array, sizes: Sequence[int] | None = None) -> None:
    """Gives `out` the elements of `value`, and its sizes unless others are given.

    A new array becomes the storage's own where it can, which saves a pass over memory.
    """
    sizes = tuple(value.shape if sizes is None else sizes)
    if (
        value._base is None
        and value.dtype is DTYPES[out.type]
        and value.is_contiguous()
        and not value.storage_offset()
    ):
        if is_unplaced(out):
            _give(out, sizes, value)
            return
        if (
            out.sizes == sizes
            and out.device == engine.working.device
            and _fills_storage(out, value)
        ):
            out.memory.array = value
            out.memory.clear()
            return
    write(placed(out, sizes), value)


def _fills_storage(out: Operand, value: Array) -> bool:
    memory = out.memory
    if memory is None or memory.is_lent or memory.array.numel() != value.numel():
        return False
    return _is_contiguous(out.sizes, out.strides)


@functools.lru_cache(maxsize=4096)
def _is_contiguous(sizes: Sizes, strides: Sizes) -> bool:
    step = 1
    for size, stride in zip(reversed(sizes), reversed(strides), strict=True):
        if size != 1 and stride != step:
            return False
        step *= size
    return True


def _give(out: Operand, sizes: Sizes, array: Array) -> None:
    memory = Memory(array)
    kernels.take_device_array(out, sizes, engine.working.device, id(memory))


def placed(out: Operand, sizes: Sizes) -> Operand:
    """`out` with these sizes. If it has no storage yet, it gets one where the inputs are."""
    if is_unplaced(out) and sizes and all(sizes):
        _give(out, sizes, torch.empty(sizes, **engine.options(out.type)))
    elif out.sizes == sizes:
        return out
    else:
        kernels.resize(out, sizes)
    return door.operand(out.address)


def store_nothing(out: Operand, sizes: Sizes) -> None:
    """Gives `out` sizes that leave it no elements."""
    if is_unplaced(out):
        TensorHandle._share(out.address)._header.device = engine.working.device
    kernels.resize(out, sizes)


def compute(out: Result, formula: Callable[..., Array], x: Array, *more: Any, **named: Any) -> None:
    """An elementwise formula, which writes straight into `out` if it is one of PyTorch's own."""
    if out.sizes == x.shape and type(formula) is BuiltinFunctionType:
        formula(x, *more, **named, out=out.memory[out[5:]])
    else:
        store(out, formula(x, *more, **named))


def positions(index: Operand, like: Array, base: int, size: int, complaint: str) -> Array:
    """Indices from 0 beside `like`, all of which are below `size` whatever they were.

    Those on the host are checked now, and those on a device when it is next waited for.
    """
    require(count_of(index) and size)
    values = view(index).long()
    if index.device <= HOST:
        least, most = torch.aminmax(values)
        require(base <= least and most < base + size)
        return upload(values - base, like.device)
    engine.check_later(values, base, base + size - 1, complaint)
    inside = values.clamp(base, base + size - 1)
    return inside.sub_(base) if base else inside
