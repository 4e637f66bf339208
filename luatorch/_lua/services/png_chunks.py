"""Reduces a PNG file to the chunks that make its pixels.

libpng, and so Torch7, passes over a large or damaged text, profile or other ancillary chunk. Pillow
would refuse the file.
"""

import io
import struct
from typing import IO

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ANCILLARY = 0x20  # The first letter of the chunk's name is in lower case.


def critical(file: IO[bytes], *, pixels: bool) -> IO[bytes]:
    """Without `pixels`, the result ends where they begin."""
    end, pieces = file.seek(0, io.SEEK_END), [SIGNATURE]
    file.seek(len(SIGNATURE))
    while len(head := file.read(8)) == 8:
        length, name = struct.unpack(">I4s", head)
        if name[0] & _ANCILLARY:
            file.seek(length + 4, io.SEEK_CUR)
            continue
        pieces.append(head)
        if name == b"IDAT" and not pixels:
            break
        pieces.append(file.read(min(length + 4, end)))
        if name == b"IEND":
            break
    return io.BytesIO(b"".join(pieces))
