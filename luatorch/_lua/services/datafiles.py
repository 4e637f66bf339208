"""What the packages for data files share: errors that name the file and the cause, and types."""

import contextlib
import importlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._files import kinds
from luatorch._lua.errors import LuaError, PlainError
from luatorch._lua.transfer import as_bytes


def path_of(name: str | bytes) -> str:
    return os.fsdecode(as_bytes(name))


def from_extra(package: str, module: str) -> Any:
    """Imports a module that the extra with the Lua package's name installs."""
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        command = f"pip install 'luatorch[{package}]'"
        raise PlainError(f"{package} needs {module}: run `{command}` ({error})") from None


def reason(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    return str(error.args[0] if len(error.args) == 1 else error) or type(error).__name__


@contextlib.contextmanager
def blaming(action: str) -> Iterator[None]:
    """Turns any error into "action: reason"."""
    try:
        yield
    except (PlainError, LuaError):
        raise
    except Exception as error:  # the libraries raise errors of many types
        raise PlainError(f"{action}: {reason(error)}") from None


def _diagnosis(path: str, error: Exception, wanted: str, own_kinds: tuple[str, ...]) -> str:
    try:
        kind = kinds.of_file(path)
    except (OSError, ValueError) as problem:
        return reason(problem)
    if isinstance(error, BlockingIOError):
        return "another program is writing to it"
    if isinstance(error, MemoryError):
        return f"it needs more memory than there is, or it is damaged ({reason(error)})"
    if kind.name in own_kinds:
        return f"it is damaged or cut off ({reason(error)})"
    if kind.name == "unknown":
        return f"it is not {wanted}, or it is damaged or cut off ({reason(error)})"
    return f"expected {wanted}, but it is {kind.description}"


@contextlib.contextmanager
def reading(package: str, path: str, wanted: str, *own_kinds: str) -> Iterator[None]:
    """Explains any error by what the file really is."""
    try:
        yield
    except (PlainError, LuaError):
        raise
    except Exception as error:  # damage makes the libraries raise errors of many types
        cause = _diagnosis(path, error, wanted, own_kinds)
        raise PlainError(f"{package}: cannot load {path}: {cause}") from None


def for_tensor(values: Any, *, signed_bytes: bool = False) -> NDArray[Any]:
    """Numbers in the tensor type of their width, as in Torch7, unless that would change one."""
    array = np.atleast_1d(values)
    kind, width = array.dtype.kind, array.dtype.itemsize
    if kind not in "biuf" or width > 8:
        raise TypeError(f"no tensor holds elements of the type {array.dtype}")
    if kind == "f":
        return array.astype(f"f{max(width, 4)}", copy=False)
    is_byte = width == 1 and not (signed_bytes and kind == "i")
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    usual = native.view("u1" if is_byte else f"i{width}")
    if kind in ("b", usual.dtype.kind) or native.view(f"i{width}").min(initial=0) >= 0:
        return usual
    if width == 8:
        raise TypeError(f"no tensor holds the integer {native.max()}")
    return native if kind == "i" else native.astype(f"i{2 * width}")
