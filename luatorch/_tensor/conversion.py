"""Copying, filling and converting."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._autograd.graph import identity, record, record_write, tracks, zero
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.devices import Device, number_of
from luatorch._tensor.dtypes import DType, Number, boolean
from luatorch._tensor.export import method, public
from luatorch._tensor.shapes import integers
from luatorch._tensor.tensor import Tensor

# Kernels take numbers as doubles, and convert them through 32 bits for the narrower integers.
_PLAIN_INTEGERS = 2**31


def operand(value: Any, op: str) -> Any:
    """A tensor or a Python number."""
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if isinstance(value, Tensor | Number):
        return value
    if isinstance(value, np.ndarray):
        return Tensor._wrap(value)
    raise TypeError(f"{op}(): expected a Tensor or a number, not {type(value).__name__}")


def put_number(x: Tensor, value: Number) -> None:
    if x.dtype is boolean:
        kernels.fill(x, bool(value))
    elif x.dtype.is_floating_point or abs(value) < _PLAIN_INTEGERS:
        kernels.fill(x, value)
    else:
        exact = Tensor._wrap(np.int64(value).astype(x.dtype._numpy))
        kernels.copy(x, exact._stretched(x._shape))


def constant(value: Number, dtype: DType, device: int = 0) -> Tensor:
    """A 0-d tensor. An integer that does not fit wraps around."""
    out = Tensor._allocate((), dtype, device)
    put_number(out, value)
    return out


def fitting(value: Any, dtype: DType) -> Number:
    """A number to store in a tensor. One that is out of range is refused."""
    number: Number = operand(value, "fill")
    if isinstance(number, Tensor):
        number = number.item()
    if dtype.is_floating_point:
        fits = dtype is not dtypes.float32 or not 3.4028235e38 < abs(number) < math.inf
    else:
        # As in C, a small negative number is a way to write a large unsigned one.
        limit = 2 ** (8 * dtype.itemsize - dtype.is_signed)
        fits = dtype is boolean or -limit + (not dtype.is_signed) <= number < limit
    if not fits:
        raise RuntimeError(f"value {number} cannot be converted to type {dtype} without overflow")
    return number


def put_values(x: Tensor, source: Tensor) -> None:
    """Copies between tensors of one shape."""
    if x.dtype is not boolean or source.dtype is boolean:
        kernels.copy(x, source)
    else:
        values = converted(source, dtypes.computed_as(source.dtype))
        kernels.ne_scalar(x, values._on(x._device), 0)


def converted(x: Tensor, dtype: DType) -> Tensor:
    """`x` or a copy in another type, without history."""
    if x.dtype is dtype:
        return x
    out = Tensor._allocate(x._shape, dtype, x._device)
    put_values(out, x)
    return out


def together(*operands: Any) -> list[Any]:
    """The operands, with each 0-d tensor of the host copied to the GPU that another one is on."""
    device = max(x._device for x in operands if isinstance(x, Tensor))
    is_single = [isinstance(x, Tensor) and not (x._device or x._shape) for x in operands]
    return [x._on(device) if moves else x for x, moves in zip(operands, is_single, strict=True)]


def dense(x: Tensor) -> Tensor:
    """`x` or a contiguous copy, without history."""
    return x if kernels.is_contiguous(x) else x._copied_to(x._device)


@method()
def _apart(x: Tensor, value: Any) -> Any:
    """The value, or a copy if writing to `x` might change it."""
    if isinstance(value, Tensor) and value._storage_address == x._storage_address:
        return value.clone()
    return value


@public()
def clone(x: Tensor, *, memory_format: Any = None) -> Tensor:
    """A contiguous copy."""
    return record(x._copied_to(x._device), "Clone", (x, identity))


@method()
def contiguous(x: Tensor, memory_format: Any = None) -> Tensor:
    """`x` if it is contiguous, else a copy."""
    return x if x.is_contiguous() else clone(x)


@method()
def copy_(x: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    """Takes the values of `src`, broadcast and converted."""
    src = operand(src, "copy_")
    if not isinstance(src, Tensor):
        return fill_(x, src)
    x._before_write(src)
    put_values(x, x._apart(src)._stretched(x._shape))
    return record_write(x, "Copy", (x, zero), (src, identity))


@method()
def fill_(x: Tensor, value: Any) -> Tensor:
    """Sets every element to a number, or to a 0-d tensor."""
    if isinstance(value, Tensor):
        if value._shape:
            raise RuntimeError(
                "fill_ only supports 0-dimension value tensor but got tensor with "
                f"{value.ndim} dimensions."
            )
        return copy_(x, value)
    number = fitting(value, x.dtype)
    x._before_write(repeats=True)
    put_number(x, number)
    return record_write(x, "Fill", (x, zero))


@public()
def zero_(x: Tensor) -> Tensor:
    """Sets every element to 0."""
    return fill_(x, 0)


@method()
def to(
    x: Tensor,
    *targets: Any,
    dtype: Any = None,
    device: Any = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: Any = None,
) -> Tensor:
    """`x` in the given type and on the given device, or those of a given tensor."""
    flags = []  # non_blocking, and then copy
    for target in targets:
        if isinstance(target, DType | type):
            dtype = target
        elif isinstance(target, Tensor):
            dtype, device = target.dtype, target.device
        elif isinstance(target, Device | str) or type(target) is int:
            device = target
        elif isinstance(target, bool):
            flags.append(target)
        elif target is not None:
            raise TypeError(f"to() takes a device, a dtype or a Tensor, not {target!r}")
    number = x._device if device is None else number_of(device)
    dtype = dtypes.chosen(dtype, x.dtype)
    if dtype is x.dtype and number == x._device:
        return clone(x) if copy or any(flags[1:]) else x
    return record(converted(x, dtype)._on(number), "ToCopy", (x, identity))


def _caster(dtype: DType) -> Callable[..., Tensor]:
    def cast(x: Tensor, memory_format: Any = None) -> Tensor:
        return to(x, dtype)

    cast.__doc__ = f"`x` if it has the type {dtype}, else a converted copy."
    return cast


for _dtype in dtypes.ALL:
    method(_dtype._title.lower())(_caster(_dtype))


@method()
def type_as(x: Tensor, other: Tensor) -> Tensor:
    return to(x, other)


@method("type")
def type_name(x: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """The name of the tensor's type. Given a type, its name or its class: `x` converted."""
    if dtype is None:
        return f"torch.{'cuda.' if x._device else ''}{x.dtype._title}Tensor"
    is_cuda = dtype is not Tensor and getattr(dtype, "is_cuda", None)
    if isinstance(dtype, str):
        is_cuda = dtype.startswith("torch.cuda.")
        named = {f"torch.{'cuda.' * is_cuda}{known._title}Tensor": known for known in dtypes.ALL}
        if dtype not in named:
            raise ValueError(f"invalid type: '{dtype}'")
        dtype = named[dtype]
    dtype = dtypes.get_default_dtype() if dtype is Tensor else getattr(dtype, "dtype", dtype)
    stays = is_cuda is None or is_cuda == x.is_cuda
    return to(x, dtype, None if stays else "cuda" if is_cuda else "cpu")


@method()
def pin_memory(x: Tensor) -> Tensor:
    """`x` itself: copies to a GPU are made from ordinary memory."""
    return x


@method()
def cpu(x: Tensor, memory_format: Any = None) -> Tensor:
    """`x` if it is on the CPU, else a copy there."""
    return to(x, "cpu")


@method()
def cuda(
    x: Tensor, device: Any = None, non_blocking: bool = False, memory_format: Any = None
) -> Tensor:
    """`x` if it is on that GPU, or by default the current one, else a copy there."""
    if device is not None and Device(device).type != "cuda":
        raise RuntimeError("Invalid device, must be cuda device")
    return to(x, device="cuda" if device is None else device)


@method()
def get_device(x: Tensor) -> int:
    return x._device - 1


@method()
def resize_(x: Tensor, *sizes: Any) -> Tensor:
    """Gives `x` other sizes. If they are new, it becomes contiguous; its storage only grows."""
    shape = integers(sizes)
    if shape != x._shape:
        if x.requires_grad:
            raise RuntimeError("cannot resize variables that require grad")
        kernels.resize(x, shape or (1,))
        x._scalar = not shape
        x._count_write()
    return x


@method()
def resize_as_(x: Tensor, other: Tensor) -> Tensor:
    return resize_(x, other._shape)


@method()
def set_(x: Tensor, source: Tensor) -> Tensor:
    """Makes `x` view what `source` views."""
    if source.dtype is not x.dtype or tracks(x, source):
        raise RuntimeError("set_ needs two tensors of one type, and cannot be differentiated")
    x.data = source
    x._count_write()
    return x


@method()
def apply_(x: Tensor, function: Callable[[Any], Any]) -> Tensor:
    """Replaces each element by the function's result for it."""
    values = [function(value) for value in x.numpy().ravel().tolist()]
    return copy_(x, x.new_tensor(values).view(x._shape))
