"""Tensors as NumPy, DLPack, `pickle` and `copy` see them."""

import copy
import copyreg
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._native import dlpack
from luatorch._native.handles import can_share
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.devices import gpus, number_of
from luatorch._tensor.differentiable import Differentiable
from luatorch._tensor.export import function, method
from luatorch._tensor.placement import engine_arrays
from luatorch._tensor.tensor import Tensor

_OWN_STATE = frozenset(vars(Differentiable))


@method()
def __array__(x: Tensor, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
    values = x.numpy()
    if copy is False and dtype is not None and values.dtype != dtype:
        raise ValueError(f"a {x.dtype} tensor cannot become {np.dtype(dtype)} without a copy")
    return values.astype(dtype or values.dtype, copy=bool(copy))


@method()
def __array_wrap__(x: Tensor, array: NDArray[Any], *context: Any) -> Tensor:
    return Tensor._wrap(array)


@method()
def __dlpack__(
    x: Tensor,
    *,
    stream: int | None = None,
    max_version: Any = None,
    dl_device: Any = None,
    copy: bool | None = None,
) -> Any:
    if x.requires_grad:
        raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
    if x._device:
        options = {"max_version": max_version, "dl_device": dl_device, "copy": copy}
        return engine_arrays().lend(x).__dlpack__(stream=stream, **options)
    if stream not in (None, -1):
        raise RuntimeError(f"a tensor on the CPU has no streams, but got stream={stream}")
    return dlpack.capsule_of(x._array(), max_version, dl_device, copy)


@method()
def __dlpack_device__(x: Tensor) -> tuple[int, int]:
    return engine_arrays().array_of(x).__dlpack_device__() if x._device else dlpack.CPU


@function()
def from_dlpack(ext_tensor: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    """A tensor over the memory of a capsule, or of any object that has `__dlpack__`.

    Memory that is read-only, misaligned or in reverse order is copied, unless `copy` is False.
    """
    tensor = _borrowed(ext_tensor, copy)
    number = tensor._device if device is None else number_of(device)
    if copy is False and number != tensor._device:
        raise BufferError(f"from_dlpack must copy memory to move it from {tensor.device}")
    return tensor._copied_to(number) if copy else tensor._on(number)


def _borrowed(producer: Any, copy: bool | None) -> Tensor:
    if dlpack.is_on_gpu(producer):
        gpus()
        tensor, is_boolean = engine_arrays().borrow(Tensor, producer)
        tensor.dtype = dtypes.boolean if is_boolean else tensor.dtype
        return tensor  # type: ignore[no-any-return]
    array = dlpack.array_of(producer)
    if copy is False and array.size and not can_share(array):
        raise BufferError("from_dlpack must copy memory that is read-only, misaligned or reversed")
    return Tensor._lent(array)


def _attributes(x: Tensor) -> dict[str, Any]:
    """What the user, or a subclass, has set on the tensor."""
    return {name: value for name, value in vars(x).items() if name not in _OWN_STATE}


@method()
def __reduce_ex__(x: Tensor, protocol: int) -> tuple[Any, ...]:
    """The stored state is a dict of plain values, with the elements row-major and little-endian."""
    values = x._on(0)._array()
    state = {
        "dtype": x.dtype._name,
        "shape": x._shape,
        "bytes": values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes(),
        "requires_grad": x.requires_grad,
        "attributes": _attributes(x),
    }
    state |= {"device": str(x.device)} if x._device else {}
    return copyreg._reconstructor, (type(x), object, None), state  # type: ignore[attr-defined]


@method()
def __setstate__(x: Tensor, state: dict[str, Any]) -> None:
    stored = np.frombuffer(state["bytes"], np.dtype(state["dtype"]).newbyteorder("<"))
    values = Tensor._wrap(stored.reshape(state["shape"]))
    values = values._on(number_of(state.get("device")))
    x._swap_header(values)
    x._start(values.dtype, values._scalar)
    x.requires_grad_(state["requires_grad"])
    vars(x).update(state["attributes"])


@method()
def __copy__(x: Tensor) -> Any:
    result = Tensor._make_subclass(type(x), x, x.requires_grad)
    vars(result).update(_attributes(x))
    return result


@method()
def __deepcopy__(x: Tensor, memo: dict[Any, Any]) -> Any:
    """Tensors that share a storage share its copy. `memo` may name a "device" for all copies."""
    if not x.is_leaf:
        raise RuntimeError(
            "Only Tensors created explicitly by the user (graph leaves) support the deepcopy "
            "protocol. Use detach() first."
        )
    result = memo[id(x)] = x._alias(type(x))
    device = memo.get("device", x._device)
    if not x.numel() and device != x._device:
        result._swap_header(x._on(device))
    elif (storage := x._storage) is not None:
        key = ("storage", storage._address)
        if key not in memo:
            kernels.storage_as_tensor(whole := Tensor._blank(x.dtype), storage)
            memo[key] = storage, whole._copied_to(device)
        whole = memo[key][1]
        kernels.set_storage(result, whole._storage, x.storage_offset(), x._sizes, x._strides)
        result._counter = whole._shared_counter()
    result.requires_grad_(x.requires_grad)
    result._grad = copy.deepcopy(x._grad, memo)
    vars(result).update(copy.deepcopy(_attributes(x), memo))
    return result
