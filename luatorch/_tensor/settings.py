"""Constants, settings and small questions about tensors."""

import math
from typing import Any

from luatorch._autograd import mode
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.devices import CPU, Device, Layout, number_of
from luatorch._tensor.export import NAMESPACE, function
from luatorch._tensor.random import Generator, default_generator
from luatorch._tensor.shapes import Size
from luatorch._tensor.tensor import Tensor

NAMESPACE.update({dtype._name: dtype for dtype in dtypes.ALL})
NAMESPACE.update({layout.name: layout for layout in Layout})
NAMESPACE.update(
    short=dtypes.int16,
    int=dtypes.int32,
    long=dtypes.int64,
    half=dtypes.float16,
    float=dtypes.float32,
    double=dtypes.float64,
    e=math.e,
    inf=math.inf,
    nan=math.nan,
    pi=math.pi,
    newaxis=None,
    Generator=Generator,
    Size=Size,
    Tensor=Tensor,
    default_generator=default_generator,
    device=Device,
    dtype=dtypes.DType,
)
for _value in (
    dtypes.can_cast,
    dtypes.finfo,
    dtypes.get_default_dtype,
    dtypes.iinfo,
    dtypes.promote_types,
    dtypes.result_type,
    dtypes.set_default_dtype,
    mode.enable_grad,
    mode.inference_mode,
    mode.is_grad_enabled,
    mode.no_grad,
    mode.set_grad_enabled,
    Tensor.detach,
    Tensor.is_complex,
    Tensor.is_floating_point,
    Tensor.numel,
):
    NAMESPACE[_value.__name__] = _value


@function()
def is_tensor(obj: Any) -> bool:
    return isinstance(obj, Tensor)


@function()
def get_num_threads() -> int:
    """The size of the thread pool, which Lua shares."""
    return int(kernels.thread_count())


@function()
def set_num_threads(count: int) -> None:
    """Sets the size of the thread pool, which Lua shares."""
    if count < 1:
        raise RuntimeError("set_num_threads expects a positive integer")
    kernels.set_thread_count(count)


@function()
def get_default_device() -> Device:
    return CPU


@function()
def set_default_device(device: Any) -> None:
    """Accepts only the CPU."""
    if number_of(device):
        raise NotImplementedError("the default device is the CPU: give factories a `device`")


@function()
def set_default_tensor_type(t: Any) -> None:
    """`set_default_dtype`, given a class such as `DoubleTensor` or its name."""
    dtypes.set_default_dtype(Tensor().type(t).dtype)
