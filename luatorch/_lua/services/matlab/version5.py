"""Cuts a .mat file of versions 5 to 7.2 into one checked, uncompressed file for each variable.

SciPy trusts the tags that it reads, and a damaged one ends the process.
"""

import math
import os
import struct
import zlib
from collections.abc import Iterator

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _SPARSE, _LAST_NUMERIC, _OPAQUE = 1, 2, 3, 5, 15, 17
_IS_COMPLEX = 0x800
_ENOUGH_FOR_A_NAME = 1024


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        start, end = at + 8, at + 8 + size + -size % 8
        if kind >> 16:  # up to four bytes share the tag
            kind, size, start, end = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        if start + size > min(end, len(data)):
            raise ValueError("an element is longer than what holds it")
        yield kind, data[start : start + size]
        at = end


def _is_readable(matrix: memoryview, order: str) -> bool:
    """False if it holds complex numbers, an object or a function. Damage raises."""
    if not matrix:
        return True
    (_, flags), *rest = _elements(matrix, order)
    (bits, _) = struct.unpack(f"{order}II", flags)
    array_class = bits & 0xFF
    if array_class == _OBJECT or _LAST_NUMERIC < array_class <= _OPAQUE or bits & _IS_COMPLEX:
        return False
    count = math.prod(size for (size,) in struct.iter_unpack(f"{order}i", rest[0][1]))
    plain, nested = 5 if array_class == _SPARSE else 3, 0
    if array_class == _CELL:
        plain, nested = 2, count
    elif array_class == _STRUCT:
        (name_length,) = struct.unpack(f"{order}i", rest[2][1])
        plain, nested = 4, count * (len(rest[3][1]) // max(name_length, 1))
    if (
        len(rest) != plain + nested
        or any(kind not in _DATA_TYPES for kind, _ in rest[:plain])
        or any(kind != _MATRIX for kind, _ in rest[plain:])
    ):
        raise ValueError("an array does not have the parts that its header lists")
    return all(_is_readable(inner, order) for _, inner in rest[plain:])


def _name_of(start: bytes, order: str) -> str:
    """`start` is the beginning of a matrix, with its tag."""
    elements = _elements(memoryview(start)[8:], order)
    is_opaque = struct.unpack(f"{order}II", next(elements)[1])[0] & 0xFF == _OPAQUE
    if not is_opaque:
        next(elements)  # the sizes
    return bytes(next(elements)[1]).decode("latin-1")


def variables(path: str, names: tuple[str, ...]) -> Iterator[tuple[str, bytes | None]]:
    """Each variable's name, and a file of it alone, or None if no tensor or table can hold it."""
    with open(path, "rb") as file:
        header, file_size = file.read(_HEADER), os.path.getsize(path)
        order = {b"IM": "<", b"MI": ">"}[header[_HEADER - 2 :]]
        while tag := file.read(8):
            kind, size = struct.unpack(f"{order}II", tag)
            end = file.tell() + size
            if end > file_size:
                raise ValueError(f"its last {end - file_size} bytes or more are missing")
            stored, is_compressed = file.read(min(size, _ENOUGH_FOR_A_NAME)), kind == _COMPRESSED
            inflate = zlib.decompressobj().decompress
            start = inflate(stored, _ENOUGH_FOR_A_NAME) if is_compressed else tag + stored
            name = _name_of(start, order)
            if name and (name in names or not names):
                stored += file.read(end - file.tell())
                stored = header + (zlib.decompress(stored) if is_compressed else tag + stored)
                ((_, matrix),) = _elements(memoryview(stored)[_HEADER:], order)
                yield name, stored if _is_readable(matrix, order) else None
            file.seek(end)
