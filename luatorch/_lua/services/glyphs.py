"""The letters of image.drawText, from Pillow's built-in bitmap font."""

import functools

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

_WIDTH, _HEIGHT = 6, 11

_font = functools.cache(ImageFont.load_default_imagefont)


def mask(character: str | bytes) -> NDArray[np.uint8]:
    """Ones where a character has ink. One that Latin-1 lacks is a question mark."""
    text = character if isinstance(character, str) else "?"
    cell = Image.new("L", (_WIDTH, _HEIGHT))
    known = text.encode("latin-1", "replace").decode("latin-1")
    ImageDraw.Draw(cell).text((0, 0), known, fill=255, font=_font())
    return (np.asarray(cell) > 127).astype(np.uint8)


def cell_size() -> tuple[int, int]:
    return _WIDTH, _HEIGHT


EXPORTS = {"mask": mask, "cell_size": cell_size}
