"""MATLAB's files, for the matio package."""

import io
import re
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from luatorch._files.atomic import replacing
from luatorch._lua.errors import PlainError
from luatorch._lua.services.datafiles import blaming, for_tensor, from_extra, path_of, reading
from luatorch._lua.services.matlab import version5
from luatorch._lua.transfer import as_bytes

_NAME = re.compile(r"[A-Za-z]\w{0,62}", re.ASCII)


class _Unsupported(Exception):
    """No tensor or table can stand for a variable."""


def _text(characters: Any, as_strings: bool) -> Any:
    """MATLAB keeps characters column by column. Torch7 reads bytes, so a line becomes UTF-8."""
    encoded = as_bytes("".join(c or "\0" for c in characters.ravel("F").tolist()))
    if as_strings or not encoded:
        return encoded if as_strings else None
    shape = characters.shape if len(encoded) == characters.size else (1, -1)
    if len(encoded) > characters.size > characters.shape[-1]:
        raise _Unsupported("a matrix of characters beyond ASCII")
    return np.frombuffer(encoded, np.int8).reshape(shape, order="F").copy("F")


def _for_lua(value: Any, as_strings: bool) -> Any:
    if hasattr(value, "toarray"):
        value = value.tocsc()
        value.check_format()  # `toarray` trusts the indices
        value = value.toarray()
    if value is None:  # SciPy's struct with no fields
        return {}
    if value is NotImplemented or value.dtype.kind == "c":
        raise _Unsupported("complex numbers, an object or a function")
    if value.dtype.kind == "U":
        return _text(value, as_strings)
    if value.dtype.names is not None:
        structs = np.empty(value.shape, object)
        for index in np.ndindex(value.shape):
            structs[index] = {n: _for_lua(value[index][n], as_strings) for n in value.dtype.names}
        return structs.item() if structs.size == 1 else structs.tolist()
    if value.dtype.kind == "O":
        return [_for_lua(cell, as_strings) for cell in value.ravel("F")]
    return for_tensor(value, signed_bytes=True) if value.size else None


def _read(path: str, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    with open(path, "rb") as file:
        header = file.read(128)
    if header.endswith(b"\0\2IM"):
        from luatorch._lua.services.matlab import version73

        yield from version73.read(path, names).items()
        return
    loadmat = from_extra("matio", "scipy.io").loadmat
    # `mat_dtype` undoes MATLAB's storing of whole doubles as bytes.
    options = {"mat_dtype": True, "chars_as_strings": False}
    if 0 in header[:4]:  # version 4, which has no signature
        yield from loadmat(path, appendmat=False, variable_names=names or None, **options).items()
        return
    for name, contents in version5.variables(path, names):
        yield name, loadmat(io.BytesIO(contents), **options)[name] if contents else NotImplemented


def load(filename: str | bytes, as_strings: bool, *names: str) -> dict[str, Any]:
    path, variables = path_of(filename), {}
    with reading("matio", path, "a .mat file", "mat", "mat-hdf5"):
        for name, value in _read(path, names):
            try:
                variables[name] = _for_lua(value, as_strings)
            except _Unsupported as what:
                problem = f"matio: cannot load '{name}' of {path}: it holds {what}"
                if names:
                    raise PlainError(problem) from None
                print(problem, file=sys.stderr)
    for name in names:
        if name not in variables:
            print(f"Could not find variable with name: {name} in file: {path}", file=sys.stderr)
    return variables


def _struct(fields: Any) -> dict[str, Any]:
    for name in fields if isinstance(fields, dict) else range(1, len(fields) + 1):
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise ValueError(f"{name!r} is not a name that MATLAB allows")
    return {name: _for_scipy(fields[name]) for name in fields}


def _for_scipy(value: Any) -> Any:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, list) and value:
        cells = np.empty((1, len(value)), object)
        for i, cell in enumerate(value):
            cells[0, i] = _for_scipy(cell)
        return cells
    if isinstance(value, list | dict):
        return _struct(value)
    array = np.asarray(value)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def save(name: str | bytes, variables: Any, compress: bool) -> None:
    path, savemat = path_of(name), from_extra("matio", "scipy.io").savemat
    with blaming(f"matio: cannot save {path}"), replacing(path) as file:
        contents = _struct(variables.to_python())
        savemat(file, contents, long_field_names=True, do_compression=compress, oned_as="column")


EXPORTS = {"load": load, "save": save}
