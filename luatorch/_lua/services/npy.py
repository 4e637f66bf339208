"""NumPy's files, for the npy4th package. They are never unpickled."""

import io
import math
import os
import zipfile
from typing import Any

import numpy as np

from luatorch._files.atomic import replacing
from luatorch._lua.errors import PlainError
from luatorch._lua.services.datafiles import blaming, for_tensor, path_of, reading


def _converted(array: Any, path: str) -> Any:
    if array.dtype.kind in "SU":
        return array.tolist()
    with blaming(f"npy4th: cannot load {path}"):
        return np.ascontiguousarray(for_tensor(array))


def _read_array(file: Any, path: str) -> Any:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise PlainError(f"npy4th: cannot load {path}: it holds Python objects") from None


def _read_npy(path: str) -> Any:
    with reading("npy4th", path, "a .npy file", "npy"), open(path, "rb") as file:
        return _read_array(file, path)


def load_npy(name: str | bytes) -> Any:
    path = path_of(name)
    return _converted(_read_npy(path), path)


def load_npz(name: str | bytes) -> dict[str, Any]:
    path, arrays = path_of(name), {}
    with reading("npy4th", path, "a .npz file", "npz", "zip"), zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as file:
                arrays[member.removesuffix(".npy")] = _converted(_read_array(file, path), path)
    return arrays


def _append_in_place(path: str, rows: Any) -> bool:
    """The header changes last, so a failure leaves the old array. False if it has no room."""
    with open(path, "r+b") as file:
        with reading("npy4th", path, "a .npy file", "npy"):
            if np.lib.format.read_magic(file) != (1, 0):
                return False
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype != rows.dtype or not shape or shape[1:] != rows.shape[1:]:
            raise ValueError(f"{rows.dtype} of sizes {rows.shape} cannot follow {dtype} of {shape}")
        header, start = io.BytesIO(), file.tell()
        fields = {"descr": dtype.str, "fortran_order": False}
        fields["shape"] = (shape[0] + len(rows), *shape[1:])
        np.lib.format.write_array_header_1_0(header, fields)
        end = start + math.prod(shape) * dtype.itemsize
        if is_fortran or header.tell() != start or os.path.getsize(path) < end:
            return False
        file.seek(end)
        file.write(rows.data)
        file.seek(0)
        file.write(header.getvalue())
    return True


def save_npy(name: str | bytes, tensor: Any, append: bool) -> None:
    path, values = path_of(name), np.ascontiguousarray(tensor)
    with blaming(f"npy4th: cannot save {path}"):
        if append and os.path.exists(path):
            if _append_in_place(path, values):
                return
            values = np.concatenate([_read_npy(path), values], casting="no")
        with replacing(path) as file:
            np.save(file, np.ascontiguousarray(values))


EXPORTS = {"load_npy": load_npy, "load_npz": load_npz, "save_npy": save_npy}
