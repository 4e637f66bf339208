"""New tensors: from data, from NumPy, or filled by a rule."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._native import dlpack
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.conversion import converted, fitting, operand, put_number
from luatorch._tensor.devices import number_of
from luatorch._tensor.dtypes import DType
from luatorch._tensor.export import NAMESPACE, function, method, require_tensor
from luatorch._tensor.shapes import Shape, Size, integers
from luatorch._tensor.tensor import Tensor


def finished(
    tensor: Tensor,
    *,
    device: Any = None,
    requires_grad: bool = False,
    layout: Any = None,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Tensor:
    """Applies the options that every factory takes."""
    if device is not None:
        tensor = tensor._on(number_of(device))
    return tensor.requires_grad_() if requires_grad else tensor


def allocate(size: Sequence[Any], dtype: Any, device: Any = None) -> Tensor:
    shape = integers(size)
    if shape and min(shape) < 0:
        raise RuntimeError(
            f"Trying to create tensor with negative dimension {min(shape)}: {list(shape)}"
        )
    if math.prod(filter(None, shape)) >= 2**63:
        raise RuntimeError(f"Storage size calculation overflowed with sizes={list(shape)}")
    return Tensor._allocate(shape, dtypes.chosen(dtype), number_of(device))


def _plain(data: Any, found: set[Any]) -> Any:
    """Nested sequences in which tensors have become numbers. Their types are added to `found`."""
    if isinstance(data, Tensor):
        found.add(data.dtype)
        return data._number()
    if isinstance(data, np.ndarray | np.number | np.bool_):
        found.add(data.dtype)
        return data
    if isinstance(data, dtypes.Number):
        found.add(dtypes.of_number(data))
        return data
    if isinstance(data, str | bytes):
        raise TypeError(f"new(): invalid data type '{type(data).__name__}'")
    if not (hasattr(data, "__len__") and hasattr(data, "__getitem__")) or isinstance(data, dict):
        raise RuntimeError(f"Could not infer dtype of {type(data).__name__}")
    kinds = set(map(type, data))
    if kinds <= {bool, int, float}:
        found.update(dtypes.of_number(kind()) for kind in kinds)
        return data
    return [_plain(item, found) for item in data]


def _shared(data: Any, dtype: Any) -> Any:
    """A tensor for an array or another library's tensor. Anything else, as it is."""
    if isinstance(data, Tensor) or not hasattr(type(data), "__dlpack__"):
        return data
    if dlpack.is_on_gpu(data):
        return NAMESPACE["from_dlpack"](data)
    array = dlpack.array_of(data)
    if dtype is not None and array.dtype.kind == "u":  # only the narrowest is a tensor type
        array = array.astype(dtypes.chosen(dtype)._numpy, copy=False)
    return Tensor._wrap(array)


def _inferred(found: set[Any]) -> DType:
    known = [t if isinstance(t, DType) else dtypes.from_numpy_dtype(t) for t in found]
    return functools.reduce(dtypes.promote_types, known) if known else dtypes.get_default_dtype()


def _from_data(data: Any, dtype: Any) -> Tensor:
    if isinstance(data := _shared(data, dtype), Tensor):
        return data.detach().to(dtype, copy=True)
    found: set[Any] = set()
    data = _plain(data, found)
    dtype = _inferred(found) if dtype is None else dtypes.chosen(dtype)
    # NumPy's versions differ in what they do with an integer that a narrow type cannot hold.
    is_narrow = dtype._kind == dtypes.INTEGRAL and dtype is not dtypes.int64
    try:
        with np.errstate(over="ignore"):
            values = np.array(data, np.int64 if is_narrow else dtype._numpy)
    except OverflowError as error:
        raise RuntimeError(f"value cannot be converted without overflow: {error}") from None
    except ValueError as error:
        if "NaN" in str(error):
            raise RuntimeError(f"value cannot be converted to {dtype}: {error}") from None
        raise ValueError(
            f"expected nested sequences of numbers, of even lengths: {error}"
        ) from None
    for extreme in (values.min(initial=0), values.max(initial=0)) if is_narrow else ():
        fitting(extreme, dtype)
    return Tensor._wrap(values.astype(dtype._numpy, copy=False))


@function()
def tensor(data: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    """A copy of a number, of nested sequences, of an array or of a tensor."""
    return finished(_from_data(data, dtype), **options)


@function("as_tensor", "asarray")
def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """Like `tensor`, but shares the memory of a tensor or an array where it can."""
    if isinstance(data := _shared(data, dtype), Tensor):
        return data.to(dtype=dtype, device=device)
    return tensor(data, dtype=dtype, device=device)


@function()
def from_numpy(array: NDArray[Any]) -> Tensor:
    """A tensor over the array's memory. A read-only array is copied."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(array).__name__})")
    if any(step < 0 and size > 1 for size, step in zip(array.shape, array.strides, strict=True)):
        raise ValueError(
            "At least one stride in the given numpy array is negative, and tensors with negative "
            "strides are not supported. Make a copy with array.copy()."
        )
    return Tensor._lent(array)


@function()
def frombuffer(
    buffer: Any, *, dtype: DType, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A vector over a buffer's memory. A read-only buffer is copied."""
    values = np.frombuffer(buffer, dtype._numpy, count, offset)
    return finished(Tensor._wrap(values), requires_grad=requires_grad)


@function()
def empty(*sizes: Any, size: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    """A tensor whose elements are not set."""
    return finished(
        allocate(sizes if size is None else [size], dtype, options.get("device")), **options
    )


@function()
def full(size: Any, fill_value: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    """A tensor with one value everywhere."""
    dtype = dtype or dtypes.result_type(operand(fill_value, "full"))
    out = allocate([size], dtype, options.get("device"))
    put_number(out, fitting(fill_value, out.dtype))
    return finished(out, **options)


def _filler(value: int) -> Callable[..., Tensor]:
    def make(*sizes: Any, size: Any = None, dtype: Any = None, **options: Any) -> Tensor:
        out = allocate(sizes if size is None else [size], dtype, options.get("device"))
        kernels.fill(out, value)
        return finished(out, **options) if options else out

    make.__doc__ = f"A tensor in which every element is {value}."
    return make


zeros = function("zeros")(_filler(0))
ones = function("ones")(_filler(1))


def _beside(x: Tensor, options: dict[str, Any]) -> dict[str, Any]:
    """A factory's options, in which the device is by default that of `x`."""
    return (
        options | {"device": x.device} if x._device and options.get("device") is None else options
    )


def add_like(name: str) -> None:
    """Derives `name_like` from a factory that takes `size`."""

    @function(f"{name}_like")
    def like(x: Tensor, *arguments: Any, dtype: Any = None, **options: Any) -> Tensor:
        """The same, with the shape and the type of another tensor."""
        require_tensor(f"{name}_like", "input", x)
        options = _beside(x, options)
        if name == "full":
            return full(x._shape, *arguments, dtype=dtype or x.dtype, **options)
        result: Tensor = NAMESPACE[name](
            *arguments, size=x._shape, dtype=dtype or x.dtype, **options
        )
        return result


def _add_new(name: str, factory: Callable[..., Tensor]) -> None:
    @method(f"new_{name}")
    def new(x: Tensor, *arguments: Any, dtype: Any = None, **options: Any) -> Tensor:
        """The factory of this name, with the type of `x`."""
        return factory(*arguments, dtype=dtype or x.dtype, **_beside(x, options))


_FACTORIES: dict[str, Callable[..., Tensor]] = {
    "empty": empty,
    "zeros": zeros,
    "ones": ones,
    "full": full,
}
for _name, _factory in _FACTORIES.items():
    add_like(_name)
    _add_new(_name, _factory)
_add_new("tensor", tensor)


def _computed(values: NDArray[Any], dtype: Any, options: dict[str, Any]) -> Tensor:
    return finished(converted(Tensor._wrap(values), dtypes.chosen(dtype)), **options)


@function()
def scalar_tensor(value: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    """A 0-d tensor of the default type."""
    return full((), value, dtype=dtypes.chosen(dtype), **options)


@function()
def arange(
    start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None, **options: Any
) -> Tensor:
    """Evenly spaced numbers from `start`, or 0, up to but not including `end`."""
    bounds = [operand(v, "arange") for v in ((0, start) if end is None else (start, end))]
    start, end, step = (v.item() if isinstance(v, Tensor) else v for v in (*bounds, step))
    if step == 0:
        raise RuntimeError("step must be nonzero")
    if not (math.isfinite(start) and math.isfinite(end)):
        raise RuntimeError(f"unsupported range: {start} -> {end}")
    if (end - start) * step < 0:
        raise RuntimeError("upper bound and lower bound inconsistent with step sign")
    if all(isinstance(v, int | np.integer) for v in (start, end, step)):
        return _computed(
            np.arange(start, end, step, dtype=np.int64), dtype or dtypes.int64, options
        )
    count = math.ceil((end - start) / step)
    return _computed(np.arange(count, dtype=np.float64) * step + start, dtype, options)


def _spaced(start: Any, end: Any, steps: int) -> NDArray[Any]:
    if steps < 0:
        raise RuntimeError("number of steps must be non-negative")
    return np.linspace(float(start), float(end), steps)


@function()
def linspace(start: Any, end: Any, steps: int, *, dtype: Any = None, **options: Any) -> Tensor:
    """Evenly spaced numbers, with both ends."""
    return _computed(_spaced(start, end, steps), dtype, options)


@function()
def logspace(
    start: Any, end: Any, steps: int, base: float = 10.0, *, dtype: Any = None, **options: Any
) -> Tensor:
    """Powers of `base` with evenly spaced exponents."""
    return _computed(base ** _spaced(start, end, steps), dtype, options)


@function()
def eye(n: int, m: int | None = None, *, dtype: Any = None, **options: Any) -> Tensor:
    """A matrix with ones on the diagonal."""
    out = zeros(n, n if m is None else m, dtype=dtype)
    kernels.fill(out.diagonal(), 1)
    return finished(out, **options)


def _construct(dtype: DType, arguments: Sequence[Any], device: Any = None) -> Tensor:
    """`Tensor(...)` and `FloatTensor(...)`: integers are sizes, and a sequence is data."""
    if len(arguments) == 1 and isinstance(arguments[0], Tensor):
        return arguments[0].to(dtype, device)[...]
    if len(arguments) == 1 and isinstance(arguments[0], np.ndarray):
        return as_tensor(arguments[0], dtype, device)
    if len(arguments) == 1 and hasattr(arguments[0], "__len__") and type(arguments[0]) is not Size:
        return finished(_from_data(arguments[0], dtype), device=device)
    shape: Shape = integers(arguments) if arguments else (0,)
    return allocate(shape, dtype, device)


Tensor._construct = staticmethod(_construct)  # type: ignore[method-assign]


@method()
def new(x: Tensor, *arguments: Any, device: Any = None) -> Tensor:
    """Like `Tensor(...)`, with the type of `x`."""
    return _construct(x.dtype, arguments, x.device if device is None else device)


class TensorType(type):
    """`FloatTensor` and its kin, which make tensors of one type and recognise them."""

    dtype: DType
    is_cuda: bool

    def __call__(cls, *arguments: Any, device: Any = None) -> Tensor:
        return _construct(
            cls.dtype, arguments, "cuda" if cls.is_cuda and device is None else device
        )

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor) and (instance.dtype, instance.is_cuda) == (
            cls.dtype,
            cls.is_cuda,
        )


def _tensor_types(module: str, is_cuda: bool) -> dict[str, TensorType]:
    names = {f"{dtype._title}Tensor": dtype for dtype in dtypes.ALL}
    common = {"is_cuda": is_cuda, "__module__": module}
    return {name: TensorType(name, (), common | {"dtype": dtype}) for name, dtype in names.items()}


NAMESPACE.update(_tensor_types("luatorch", is_cuda=False))
CUDA_TYPES = _tensor_types("luatorch.cuda", is_cuda=True)
