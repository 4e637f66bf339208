"""Installs tables of name -> function into Lua metatables and packages, as `luaL_Reg` arrays do."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from luatorch import _device
from luatorch._lua.errors import PlainError
from luatorch._lua.wrappers import Place, wrapper_source
from luatorch._native.elements import ALL, FLOAT, HALF, ElementType
from luatorch._native.handles import HOST, StorageHandle, TensorHandle
from luatorch._native.library import KernelError, kernels
from luatorch._ops import TABLES
from luatorch._ops.declare import Op
from luatorch._ops.forms import Form, Parameter, Style

if TYPE_CHECKING:
    from luatorch._lua.bridge import Bridge


class TypedOp(NamedTuple):
    """An op as the function or method of one element type."""

    op: Op
    style: Style
    element: ElementType
    place: Place

    def call_python(self, form_number: int, *values: Any) -> Any:
        form = self.op.forms(self.style)[form_number]
        try:
            return _run_implementation(self.op, form, values)
        except (KernelError, ValueError, IndexError, MemoryError) as error:
            raise PlainError(f"{self.op.name}: {error}") from None


def _array_of(tensor: TensorHandle) -> NDArray[Any]:
    if tensor._header.device <= HOST:
        return TensorHandle.numpy(tensor)
    copy = TensorHandle._new(FLOAT if tensor._element is HALF else tensor._element)
    kernels.assign(copy, tensor)
    return copy.numpy()


def _python_value(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, TensorHandle):
        return _array_of(value)
    if isinstance(value, StorageHandle):
        return value.numpy()
    if parameter.kind in ("sizes", "integers"):
        return tuple(value)
    if parameter.kind == "tensors":
        return [_array_of(tensor) for tensor in value]
    if parameter.kind in ("long", "int", "index") and value is not None:
        if not abs(value) < 2**63:
            raise ValueError(f"{parameter.name} must be an integer, got {value}")
        return int(value)
    return value


@functools.cache
def _parameter_names(function: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)


def _follow_layout(result: Any, array: NDArray[Any]) -> None:
    """A contiguous result of the right size turns column-major with its values, as in Torch7."""
    fits = array.ndim == 2 and array.flags.f_contiguous and result._sizes == array.shape
    if fits and not array.flags.c_contiguous and kernels.is_contiguous(result):
        kernels.resize_strided(result, array.shape, (1, len(array)))


def _run_implementation(op: Op, form: Form, values: tuple[Any, ...]) -> Any:
    assert op.implementation
    wanted = _parameter_names(op.implementation)
    pairs = list(zip(form.parameters, values, strict=True))
    arguments = {p.name: _python_value(p, value) for p, value in pairs if p.name in wanted}
    with np.errstate(all="ignore"):
        returned = op.implementation(**arguments)
    if any(isinstance(value, TensorHandle) and value._header.device > HOST for value in values):
        _device.host_fallbacks[op.name] += 1
    if not form.results or returned is None:
        # Torch7 rounds a Long result that no Lua number holds.
        return float(returned) if type(returned) in (int, np.int64) else returned
    results = [value for parameter, value in pairs if parameter.role]
    arrays = returned if isinstance(returned, tuple) else (returned,)
    inputs = {getattr(value, "_address", None) for parameter, value in pairs if not parameter.role}
    for result, array in zip(results, arrays, strict=True):
        if result._address not in inputs:
            _follow_layout(result, np.asarray(array))
        result._assign(np.asarray(array))
    return None


def register(bridge: "Bridge", target: str, functions: Mapping[str, Any]) -> None:
    """Installs `functions` in the class or package named `target`, making a package if need be.

    A declared op goes in as a stub, which generates its wrapper when it is first called.
    """
    registry = bridge.module("luatorch.bridge.registry")
    declared = {name: value for name, value in functions.items() if isinstance(value, TypedOp)}
    plain = {name: value for name, value in functions.items() if name not in declared}

    def generate(name: str) -> tuple[str, Callable[..., Any] | None]:
        typed = declared[name]
        return wrapper_source(*typed), typed.call_python if typed.op.implementation else None

    if declared:
        registry["install_declared"](target, " ".join(declared), generate)
    if plain or not declared:
        registry["install"](target, plain)


def register_methods(bridge: "Bridge", cuda: bool) -> None:
    """Gives the host's or the Cuda tensor and storage classes their methods."""
    place = Place(cuda, lenient=bridge.options.get("cuda") == "cpu")
    for element in ALL:
        # A GPU computes in half precision too.
        like = FLOAT if element is HALF and cuda and not place.lenient else element
        tables: dict[str, dict[str, TypedOp]] = {}
        for table in TABLES:
            name = f"torch.{place.class_name(element.name + table.owner)}"
            for op in table.values():
                for style in op.styles if like in op.types else ():
                    target = name if style == "method" else f"{name}.torch"
                    tables.setdefault(target, {})[op.name] = TypedOp(op, style, element, place)
        for target, functions in tables.items():
            register(bridge, target, functions)


def register_declarations(bridge: "Bridge") -> None:
    """Gives the host's classes their methods, and `torch` its functions."""
    register_methods(bridge, cuda=False)
    names = [op.name for table in TABLES for op in table.values() if "function" in op.styles]
    bridge.module("luatorch.bridge.registry")["install_dispatchers"](" ".join(names))
