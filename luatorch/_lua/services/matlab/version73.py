"""Reads MATLAB's version 7.3, which is HDF5, into the values that SciPy gives for the others."""

from typing import Any

import h5py
import numpy as np

_NUMERIC = ("double", "single", "logical", "int", "uint")


def _objects(references: Any) -> Any:
    cells = np.empty(references.shape[::-1], object)
    for index, reference in np.ndenumerate(references[()].T):
        cells[index] = _value(references.file[reference])
    return cells


def _struct(group: Any) -> Any:
    """In an array of structs, each field is an array of references with no class of its own."""
    is_array = any("MATLAB_class" not in field.attrs for field in group.values())
    fields = {name: (_objects if is_array else _value)(group[name]) for name in group}
    shape = next(iter(fields.values())).shape if is_array else (1, 1)
    structs = np.empty(shape, [(name, object) for name in fields])
    for name, values in fields.items():
        for index in np.ndindex(shape):
            structs[name][index] = values[index] if is_array else values
    return structs


def _dense(group: Any) -> Any:
    starts = group["jc"][()].astype(np.int64)
    values = group["data"][()] if "data" in group else np.empty(0)
    matrix = np.zeros((int(group.attrs["MATLAB_sparse"]), len(starts) - 1), values.dtype)
    if len(values):
        matrix[group["ir"][()], np.repeat(np.arange(len(starts) - 1), np.diff(starts))] = values
    return matrix


def _value(node: Any) -> Any:
    kind = bytes(node.attrs.get("MATLAB_class", b"double")).decode()
    if node.attrs.get("MATLAB_empty"):
        return np.empty((0, 0), {"char": "U1", "cell": object}.get(kind, float))
    if kind == "struct":
        return _struct(node)
    if kind == "cell":
        return _objects(node)
    if kind == "char":
        return np.ascontiguousarray(node[()].T, "u4").view("U1")
    if not kind.startswith(_NUMERIC):
        return NotImplemented
    values = _dense(node) if "MATLAB_sparse" in node.attrs else node[()].T
    return values["real"] + 1j * values["imag"] if values.dtype.names else values


def read(path: str, names: tuple[str, ...]) -> dict[str, Any]:
    with h5py.File(path, "r") as file:
        wanted = [name for name in names or file if name in file and not name.startswith("#")]
        return {name: _value(file[name]) for name in wanted}
