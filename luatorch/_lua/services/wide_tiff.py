"""Colour TIFFs with 16 bits a sample, of which Pillow would keep the high byte."""

import io
import struct
import sys
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from PIL import ExifTags

_TAG = ExifTags.Base
_PLACES = (_TAG.StripOffsets, _TAG.StripByteCounts, _TAG.TileOffsets, _TAG.TileByteCounts)
_LAYOUT = (
    *(_TAG.ImageWidth, _TAG.ImageLength, _TAG.Compression, _TAG.Predictor, _TAG.Orientation),
    *(_TAG.RowsPerStrip, _TAG.TileWidth, _TAG.TileLength),
)
_WHITE, _SEPARATE_PLANES, _PREMULTIPLIED, _LONG = 65535, 2, (1,), 4

Opener = Callable[[IO[bytes]], Any]


def is_wide(picture: Any) -> bool:
    is_colour = picture.format == "TIFF" and picture.mode in ("RGB", "RGBA", "CMYK")
    return is_colour and picture.tag_v2.get(_TAG.BitsPerSample, [8])[0] == 16


def _interleaved(file: IO[bytes], identify: Opener) -> Any:
    """Reading the samples in the wrong byte order gives their low bytes."""
    halves = []
    for is_wrong in (False, True):
        picture = identify(file)
        for i, tile in enumerate(picture.tile):
            mode, *rest = tile[3]
            is_little = mode[-1] == "L" or (mode[-1] == "N" and sys.byteorder == "little")
            mode = mode[:-1].upper() + ("L" if is_little != is_wrong else "B")
            parts = *tile[:3], (mode, *rest)
            picture.tile[i] = tile._make(parts) if hasattr(tile, "_make") else parts
        halves.append(np.asarray(picture).astype(np.uint16))
    return halves[0] << 8 | halves[1]


def _plane(contents: bytes, tags: Any, number: int) -> IO[bytes]:
    """The same file with a new directory, of one grey plane."""
    order, count = "<" if contents.startswith(b"II") else ">", tags[_TAG.SamplesPerPixel]
    fields: dict[int, Any] = {tag: [tags[tag]] for tag in _LAYOUT if tag in tags}
    fields |= {tag: np.split(np.array(tags[tag]), count)[number] for tag in _PLACES if tag in tags}
    fields |= {_TAG.BitsPerSample: [16], _TAG.PhotometricInterpretation: [1]}
    file, entries = io.BytesIO(), []
    file.write(contents + bytes(len(contents) % 2))
    for tag, values in sorted(fields.items()):
        value = values[0] if len(values) == 1 else file.tell()
        file.write(struct.pack(f"{order}{len(values)}I", *values))
        entries.append(struct.pack(f"{order}HHII", tag, _LONG, len(values), value))
    directory = file.tell()
    file.write(struct.pack(f"{order}H", len(entries)) + b"".join(entries) + bytes(4))
    file.seek(2)
    file.write(struct.pack(f"{order}HI", 42, directory))
    return file


def samples(file: IO[bytes], picture: Any, identify: Opener) -> bytes:
    """RGB or RGBA, interleaved, with the high byte first. `identify` opens a picture."""
    tags = picture.tag_v2
    if tags.get(_TAG.PlanarConfiguration) == _SEPARATE_PLANES:
        file.seek(0)
        contents = file.read()
        planes = [identify(_plane(contents, tags, i)) for i in range(len(picture.mode))]
        values = np.stack([np.asarray(plane) for plane in planes], axis=-1)
    else:
        values = _interleaved(file, identify)
    if picture.mode == "CMYK":
        values = np.rint((_WHITE - values[..., :3]) * (1 - values[..., 3:] / _WHITE))
    elif tags.get(_TAG.ExtraSamples) == _PREMULTIPLIED:
        colours = values[..., :3] * (_WHITE / np.maximum(values[..., 3:], 1))
        values[..., :3] = np.rint(np.minimum(colours, _WHITE))
    return bytes(values.astype(">u2").tobytes())
