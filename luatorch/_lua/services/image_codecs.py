"""Pillow's codecs, for the image package.

Pixels cross as one string of interleaved samples, and Lua's side makes planes of them: Pillow
releases the GIL while it decodes, so loader threads hold it only briefly.
"""

import contextlib
import io
import os
import re
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from luatorch._lua.errors import PlainError
from luatorch._lua.services import png_chunks, wide_tiff
from luatorch._lua.transfer import as_bytes

# Not every format of Pillow's: some, such as EPS, run other programs.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP")
_MODE_BY_CHANNELS = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
# Pillow keeps the high bytes of 16-bit colour PNGs. Each of these raw modes reads all the bytes
# at once, or is one of a pair that reads the high and the low.
_WIDE_PNG = {
    "LA;16B": (2, ["RGBA"]),
    "RGB;16B": (3, ["RGB;16B", "RGB;16L"]),
    "RGBA;16B": (4, ["RGBA;16B", "RGBA;16L"]),
}

Decoded = tuple[bytes, int, int, int]  # samples, channels, height, width


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # damaged files make Pillow raise errors of many types
        raise PlainError(f"{name}: {_reason(error)}") from None


@contextlib.contextmanager
def _opened(path: str | bytes) -> Iterator[IO[bytes]]:
    name = as_bytes(path)
    with _blaming(os.fsdecode(name)), open(name, "rb") as file:
        yield file if file.seekable() else io.BytesIO(file.read())


def _why_unidentified(signature: bytes) -> str:
    """Pillow has one error for an unknown format and for a known one's bad header."""
    for name in _FORMATS:
        accepts = Image.OPEN[name][1]
        if accepts and accepts(signature) is True:
            return f"its {name} header is damaged, or of a kind that is not supported"
    return f"unable to determine image type for file (known: {', '.join(_FORMATS)})"


def _identify(file: IO[bytes]) -> Any:
    file.seek(0)
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        file.seek(0)
        raise ValueError(_why_unidentified(file.read(16))) from None


def _essentials(file: IO[bytes], *, pixels: bool) -> IO[bytes]:
    is_png = file.read(len(png_chunks.SIGNATURE)) == png_chunks.SIGNATURE
    return png_chunks.critical(file, pixels=pixels) if is_png else file


def _wide_png(picture: Any) -> tuple[int, list[str]] | None:
    return _WIDE_PNG.get(picture.tile[0][3]) if picture.format == "PNG" and picture.tile else None


def _channels(picture: Any) -> int:
    if wide := _wide_png(picture):
        return wide[0]
    if picture.mode in ("1", "L", "F") or picture.mode.startswith("I"):
        return 1
    return {"LA": 2, "RGBA": 4}.get(picture.mode, 3)


def _read_as(file: IO[bytes], arguments: Any, decoder: str | None = None) -> Any:
    """The samples, with other arguments for the decoder than Pillow chose."""
    picture = _identify(file)
    tile = picture.tile[0]
    parts = decoder or tile[0], *tile[1:3], arguments
    picture.tile = [tile._make(parts) if hasattr(tile, "_make") else parts]  # named from Pillow 11
    return np.asarray(picture)


def _few_levels(file: IO[bytes], picture: Any) -> bytes | None:
    """The samples of a PGM or PPM whose largest level is under 255, which Pillow would stretch.

    Torch7 keeps those of a binary file, such as a map of labels, and rounds those of a text down.
    """
    decoder, _, _, arguments = picture.tile[0]
    if decoder not in ("ppm", "ppm_plain") or picture.mode == "1" or arguments[1] >= 255:
        return None
    if decoder == "ppm":
        return bytes(_read_as(file, picture.mode, "raw").tobytes())
    levels = _read_as(file, (picture.mode, 255)).astype(np.uint16)
    if levels.max() > arguments[1]:
        raise ValueError(f"a sample is above its largest level, {arguments[1]}")
    return bytes((levels * 255 // arguments[1]).astype(np.uint8).tobytes())


def _wide_ppm(file: IO[bytes], picture: Any) -> bytes | None:
    """The samples of a colour PPM with two bytes each, of which Pillow would keep one."""
    decoder, _, start, arguments = picture.tile[0]
    if decoder not in ("ppm", "ppm_plain") or picture.mode != "RGB" or arguments[1] <= 255:
        return None
    file.seek(start)
    data, count = file.read(), 3 * picture.width * picture.height
    if decoder == "ppm":
        levels = np.frombuffer(data, ">u2", min(count, len(data) // 2)).astype(np.int64)
    else:
        levels = np.array([int(word) for word in re.sub(rb"#.*", b"", data).split()[:count]])
    if len(levels) < count:
        raise ValueError("image file is truncated")
    if levels.min() < 0 or levels.max() > arguments[1]:
        raise ValueError(f"a sample is outside its levels, 0 to {arguments[1]}")
    return bytes(np.rint(levels * (65535 / arguments[1])).astype(">u2").tobytes())


def _samples(file: IO[bytes], picture: Any, channels: int) -> bytes:
    if wide := _wide_png(picture):
        return np.stack([_read_as(file, raw_mode) for raw_mode in wide[1]], axis=-1).tobytes()
    if wide_tiff.is_wide(picture):
        return wide_tiff.samples(file, picture, _identify)
    if picture.format == "PPM" and (
        samples := _few_levels(file, picture) or _wide_ppm(file, picture)
    ):
        return samples
    if picture.mode == "F":
        raise ValueError("its samples are floating-point numbers, which have no fixed range")
    if picture.mode.startswith("I"):
        values = np.asarray(picture)
        if values.min() < 0 or values.max() > 65535:
            raise ValueError("its samples are negative or have more than 16 bits")
        return bytes(values.astype(">u2").tobytes())
    mode = _MODE_BY_CHANNELS[channels]
    if picture.mode != mode:
        picture.info.pop("transparency", None)  # Torch7 ignores a palette's
        picture = picture.convert(mode)
    return bytes(picture.tobytes())


def _decode(file: IO[bytes]) -> Decoded:
    file = _essentials(file, pixels=True)
    picture = _identify(file)
    channels = _channels(picture)
    return _samples(file, picture, channels), channels, picture.height, picture.width


def load(path: str | bytes) -> Decoded:
    """The samples have 8 bits, or 16 with the high byte first."""
    with _opened(path) as file:
        return _decode(file)


def decompress(contents: str | bytes) -> Decoded:
    with _blaming("cannot decompress the tensor"):
        return _decode(io.BytesIO(as_bytes(contents)))


def size(path: str | bytes) -> tuple[int, int, int]:
    with _opened(path) as file:
        picture = _identify(_essentials(file, pixels=False))
        # Pillow turns a TIFF upright as it decodes. Version 10 knows the new size only then.
        if picture.format == "TIFF" and picture.getexif().get(ExifTags.Base.Orientation, 1) > 4:
            picture.load()
        return _channels(picture), picture.height, picture.width


def compress(
    samples: str | bytes, channels: int, height: int, width: int, file_format: str, quality: int
) -> bytes:
    contents = io.BytesIO()
    with _blaming(f"cannot make a {file_format} of size {channels}x{height}x{width}"):
        picture = Image.frombytes(_MODE_BY_CHANNELS[channels], (width, height), as_bytes(samples))
        picture.save(contents, file_format, quality=quality)
    return contents.getvalue()


EXPORTS = {"load": load, "decompress": decompress, "size": size, "compress": compress}
