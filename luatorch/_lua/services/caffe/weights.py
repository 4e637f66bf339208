"""Reads a .caffemodel without holding its weights twice.

protobuf would keep the file and a parsed copy in memory. So the runs of floats are cut out before
it parses, and later go from the file to their tensors piece by piece.
"""

import math
import mmap
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._lua.services.caffe import schema

_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5
_PLACE_TAG = bytes([15 << 3 | _FIXED64])
_PIECE = 1 << 20  # floats

# The way from a network to its floats, by field number.
_ROUTES: dict[int, Any] = {
    schema.OLD_LAYERS: {schema.OLD_BLOBS: {schema.DATA: None}},
    schema.LAYERS: {schema.BLOBS: {schema.DATA: None}},
}


def _varint(contents: mmap.mmap, at: int, end: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(contents[at : min(at + 10, end)]):
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value, at + count + 1
    raise ValueError(f"a number at byte {at} does not end")


def _padded_varint(value: int) -> bytes:
    return bytes(value >> shift & 127 | (shift < 28) << 7 for shift in range(0, 35, 7))


def _without_floats(contents: mmap.mmap, at: int, end: int, routes: dict[int, Any]) -> bytes:
    kept = bytearray()
    while at < end:
        start = at
        tag, after_tag = _varint(contents, at, end)
        number, wire_type = divmod(tag, 8)
        if wire_type == _FIXED32 and number in routes:
            # Floats with a tag each: too many to walk, so protobuf gets the rest of the blob.
            return bytes(kept) + contents[start:end]
        if wire_type == _DELIMITED:
            length, body = _varint(contents, after_tag, end)
            at = body + length
        elif wire_type == _VARINT and number:
            at = _varint(contents, after_tag, end)[1]
        elif wire_type in (_FIXED32, _FIXED64):
            at = after_tag + (4 if wire_type == _FIXED32 else 8)
        else:
            raise ValueError(f"no field starts at byte {start}")
        if at > end:
            raise ValueError(f"the field at byte {start} lacks its last {at - end} bytes")
        if wire_type != _DELIMITED or number not in routes:
            kept += contents[start:at]
        elif routes[number] is None:
            kept += b"".join(_PLACE_TAG + struct.pack("<Q", n) for n in (body, length))
        else:
            inner = _without_floats(contents, body, at, routes[number])
            kept += contents[start:after_tag] + _padded_varint(len(inner)) + inner
    return bytes(kept)


def read_net(path: str) -> Any:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as contents:
        return schema.net_class().FromString(_without_floats(contents, 0, len(contents), _ROUTES))


def _runs(blob: Any) -> Iterator[tuple[int, int]]:
    """The position in the file and the count of each run of floats."""
    places = list(blob.place)
    return zip(places[::2], (length // 4 for length in places[1::2]), strict=True)


def sizes(blob: Any) -> list[int]:
    """The blob's sizes, after a check that it has that many numbers."""
    count = sum(count for _, count in _runs(blob)) + len(blob.data) + len(blob.double_data)
    old_sizes = [blob.num, blob.channels, blob.height, blob.width]
    shape = list(blob.shape.dim) if blob.HasField("shape") else old_sizes
    if math.prod(shape) != count or min(shape, default=1) < 1:
        raise ValueError(f"a blob of sizes {'x'.join(map(str, shape))} has {count} numbers")
    return shape


def copy(path: str, blob: Any, target: NDArray[Any]) -> None:
    """Fills a flat array that has the blob's count of elements."""
    with open(path, "rb") as file:
        for position, count in _runs(blob):
            file.seek(position)
            for start in range(0, count, _PIECE):
                piece = target[start : min(start + _PIECE, count)]
                piece[:] = np.frombuffer(file.read(4 * len(piece)), "<f4")
            target = target[count:]
    target[:] = [*blob.data, *blob.double_data]
