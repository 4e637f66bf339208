"""Reads a curve's style: one of Torch7's short forms, or a clause in gnuplot's own words."""

import re
from dataclasses import dataclass

_SHORT = {
    ".": "dots",
    "+": "points",
    "-": "lines",
    "+-": "linespoints",
    "~": "smooth",
    "|": "boxes",
    "v": "vectors",
}
_ALIASES = {
    "l": "lines",
    "line": "lines",
    "p": "points",
    "lp": "linespoints",
    "filledcurve": "filledcurves",
    "errorbars": "yerrorbars",
    "errorlines": "yerrorlines",
}
_SHAPES = {*_SHORT.values(), "steps", "impulses", "filledcurves", "yerrorbars", "yerrorlines"}
_MARKERS = "+x*ssoo^^vvDD"  # gnuplot's point types, from 1
_QUOTED = r"""(?:"([^"]*)"|'([^']*)')"""


@dataclass(frozen=True)
class Style:
    shape: str
    colour: str | None
    width: float
    dashed: bool
    marker: str
    marker_size: float


def _number(text: str, names: str, default: float) -> float:
    found = re.search(rf"\b(?:{names})\s+(\d+\.?\d*|\.\d+)", text)
    return float(found[1]) if found else default


def _colour(text: str) -> str | None:
    if named := re.search(rf"\b(?:rgb|rgbcolor|lc|linecolor)\s+{_QUOTED}", text):
        return named[1] or named[2]
    number = int(_number(text, "lc|linecolor|ls|linestyle|lt|linetype", 0))
    return f"C{number - 1}" if number else None


def parse(text: str) -> Style:
    """Words that have no counterpart here are ignored."""
    words = [_ALIASES.get(word, word) for word in re.sub(_QUOTED, "", text).split()]
    shapes = (word for word in words if word in _SHAPES)
    return Style(
        shape=_SHORT.get(text.strip()) or next(shapes, "linespoints"),
        colour=_colour(text),
        width=_number(text, "lw|linewidth", 1.5),
        dashed=_number(text, "dt|dashtype", 1) != 1,
        marker=_MARKERS[(int(_number(text, "pt|pointtype", 7)) - 1) % len(_MARKERS)],
        marker_size=4 * _number(text, "ps|pointsize", 1),
    )
