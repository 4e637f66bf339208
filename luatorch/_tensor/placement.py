"""How ops that are written over NumPy take tensors on a GPU."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

from luatorch import _device
from luatorch._native.library import kernels
from luatorch._tensor.tensor import Tensor

Op = TypeVar("Op", bound=Callable[..., Any])


def engine_arrays() -> Any:
    """Only for tensors on a GPU, since it imports PyTorch."""
    from luatorch._device import arrays

    return arrays


def by_engine(x: Tensor, formula: Callable[[Any], Any]) -> Tensor:
    """A new tensor of the type of `x`: a formula of its array on the GPU."""
    return cast(Tensor, engine_arrays().fill_from(Tensor._blank(x.dtype), x._device, formula, x))


def _moved(value: Any, device: int) -> Any:
    if type(value) is tuple:
        return tuple(_moved(part, device) for part in value)
    return value._on(device) if isinstance(value, Tensor) else value


def on_host_copies(op: Op) -> Op:
    """For an op that records no history. Given tensors on a GPU, it counts as a host fallback."""

    @functools.wraps(op)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = *arguments, *keywords.values()
        device = max((x._device for x in given if isinstance(x, Tensor)), default=0)
        if not device:
            return op(*arguments, **keywords)
        result = op(*_moved(arguments, 0), **{k: _moved(v, 0) for k, v in keywords.items()})
        _device.host_fallbacks[arguments[0] if isinstance(arguments[0], str) else op.__name__] += 1
        return _moved(result, device)

    return cast(Op, call)


@contextlib.contextmanager
def host_arrays(tensors: Iterable[Tensor]) -> Iterator[list[NDArray[Any]]]:
    """Arrays to change in place. A tensor on a GPU gets its copy's values at the end."""
    pairs = [(x, x._on(0)) for x in tensors]
    yield [copy._array() for _, copy in pairs]
    for x, copy in pairs:
        if x is not copy:
            kernels.copy(x, copy)
