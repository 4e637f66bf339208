"""The table from a kernel's name to its device version.

A version is a function with the kernel's parameters, and their annotations say what it gets:

    Array, Array | None   a view of a tensor, to read or to update in place
    Result                a tensor to resize and overwrite, as the door describes it
    Operand               the same for a tensor of any type, which may be on the host

A parameter whose name starts with an underscore is not looked at. Arrays and Results have one type
and one device, and Arrays have elements. A version allocates before it writes, so that it can be
called again after running out of memory.

The host's kernel stays the one statement of what is allowed. Arguments that a version or PyTorch
refuses go to it, on copies, and it raises its own error or computes the odd case.
"""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch

from luatorch._device.engine import Array, LateError, engine
from luatorch._device.fallback import run_on_host, tensors_of
from luatorch._device.machine import host_fallbacks
from luatorch._device.operands import (
    LeftToHostError,
    Result,
    count_of,
    device_of,
    is_unplaced,
    repeats,
)
from luatorch._native import library
from luatorch._native.door import Operand
from luatorch._native.elements import ALL
from luatorch._native.handles import HOST
from luatorch._native.library import KernelError

Function = TypeVar("Function", bound=Callable[..., Any])

VERSIONS: dict[str, Callable[..., Any]] = {}

# cuBLAS, cuDNN and the CPU's allocator say these in plain RuntimeErrors.
_NO_MEMORY = re.compile("ALLOC(ATION)?_FAILED|error: out of memory|can't allocate memory")
_BROKEN = re.compile("(CUDA|HIP|cuDNN) error")
# Straight-line code: a loop over the arguments would cost as much as the call.
_ENTRY = """
def entry({names}):
    try:
        {statements}
        return version({values})
    except Exception as error:
        return recover(name, ({names},), error)
"""


def version(*names: str) -> Callable[[Function], Function]:
    """Declares the device version of the kernels with these names, or with the function's."""

    def declare(function: Function) -> Function:
        for name in names or [function.__name__]:
            assert name not in VERSIONS, f"{name} has two versions"
            VERSIONS[name] = function
        return function

    return declare


def thnn(function: Function) -> Function:
    return version(f"THNN.{function.__name__}")(function)


def _parameters(name: str) -> list[tuple[str, Any]]:
    """The version's name and annotation for each of the kernel's parameters."""
    count = len(library.signature(name)[0])
    declared = list(inspect.signature(VERSIONS[name]).parameters.values())
    if declared[-1].kind is inspect.Parameter.VAR_POSITIONAL:
        declared += declared[-1:] * (count - len(declared))
    return [(parameter.name, parameter.annotation) for parameter in declared[:count]]


def _matched(name: str) -> list[int]:
    """The positions of the operands that must be on one device, Arrays first."""
    kinds = {
        position: annotation
        for position, (label, annotation) in enumerate(_parameters(name))
        if not label.startswith("_")
    }
    wanted = (Array, Result, Array | None, Result | None)
    return [position for kind in wanted for position in kinds if kinds[position] == kind]


def _compile(name: str) -> Callable[..., Any]:
    parameters, matched, written = _parameters(name), _matched(name), library.written(name)
    names = [f"a{position}" for position in range(len(parameters))]
    values, statements = list(names), list[str]()
    for position in matched:
        x, kind = names[position], parameters[position][1]
        if not statements:
            found = f"{x}.device" if kind == Array else f"device_of({x})"
            statements.append(f"device = working.device = {found}; element = {x}.type")
            statements.append("if device <= 0: raise Refusal")
        if kind in (Array, Array | None):
            test = f"{x}.device != device or not {x}.sizes or 0 in {x}.sizes"
            values[position] = f"{x}.memory[{x}[5:]]"
        else:
            test = f"{x}.device != device and {x}.storage"
        test += f" or {x}.type != element"
        if len(written) > 1 and position in written:
            # PyTorch would refuse it after other writes, which the host would then repeat.
            test += f" or 0 in {x}.strides and repeats({x})"
        if kind not in (Array, Result):
            test, values[position] = f"{x} and ({test})", f"{x} and {values[position]}"
        statements.append(f"if {test}: raise Refusal")
    source = _ENTRY.format(
        names=", ".join(names), statements="\n        ".join(statements), values=", ".join(values)
    )
    scope = {
        "Refusal": LeftToHostError,
        "device_of": device_of,
        "name": name,
        "recover": _recover,
        "repeats": repeats,
        "version": VERSIONS[name],
        "working": engine.working,
    }
    exec(compile(source, f"<device kernel {name}>", "exec"), scope)
    return scope["entry"]  # type: ignore[return-value]


def _describe(x: Operand) -> str:
    where = f"on GPU {device_of(x)}" if x.device > HOST else "on the host"
    return f"a {ALL[x.type].name}Tensor of size {'x'.join(map(str, x.sizes)) or 'none'} {where}"


def require_one_device(operands: Sequence[Operand]) -> None:
    on_devices = sorted((x for x in operands if x.device > HOST), key=is_unplaced)
    for first in on_devices[:1]:
        for x in (x for x in operands if x.storage and device_of(x) != device_of(first)):
            raise KernelError(
                "expected all tensors to be on the same device, but got "
                f"{_describe(first)} and {_describe(x)}"
            )


def _fall_back(name: str, *arguments: Any) -> Any:
    operands = tensors_of(name, arguments)
    if name in VERSIONS:
        require_one_device([arguments[at] for at in _matched(name) if arguments[at]])
    else:  # indices, and buffers that were never used, may be on the host
        reals = [x for x in operands if ALL[x.type].dtype.kind == "f"]
        require_one_device([x for x in reals if x.device > HOST or count_of(x)])
    result = run_on_host(name, arguments)
    codes, written = library.signature(name)[0], library.written(name)
    inputs = [x for at, x in enumerate(arguments) if codes[at] == "T" and at not in written]
    if all(map(count_of, inputs)) and any(map(count_of, operands)):
        host_fallbacks[name] += 1
    return result


def _recover(name: str, arguments: tuple[Any, ...], error: Exception) -> Any:
    if isinstance(error, KernelError | LateError):
        raise error
    if isinstance(error, torch.OutOfMemoryError) or _NO_MEMORY.search(str(error)):
        raise MemoryError(f"not enough memory on GPU {engine.working.device}: {error}")
    refused = isinstance(error, LeftToHostError | RuntimeError | IndexError | ValueError)
    if not refused or _BROKEN.match(str(error)):
        raise error
    return _fall_back(name, *arguments)


def _without_version(name: str, *arguments: Any) -> Any:
    try:
        return _fall_back(name, *arguments)
    except torch.OutOfMemoryError as error:
        return _recover(name, arguments, error)


class Entries(dict[str, Callable[..., Any]]):
    """What the door calls."""

    def __missing__(self, name: str) -> Callable[..., Any]:
        entry = _compile(name) if name in VERSIONS else functools.partial(_without_version, name)
        return self.setdefault(name, entry)
