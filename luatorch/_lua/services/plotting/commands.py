"""The gnuplot commands that gnuplot.raw honours. They are only matched, never run."""

import math
import re
from collections.abc import Callable

from luatorch._lua.services.plotting.plot import Plot

_TEXT = r"""(?P<text>"[^"]*"|'[^']*')"""
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COMMAND = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^;\n])+""")
_LARGEST_SIDE = 8192

Handler = Callable[[Plot, re.Match[str]], None]
_HANDLERS: list[tuple[re.Pattern[str], Handler]] = []


def _handles(pattern: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS.append((re.compile(rf"(?P<off>un)?set\s+{pattern}"), handler))
        return handler

    return register


@_handles(rf"(?:title|(?P<axis>[xyz])label)\b\s*{_TEXT}?")
def _label(plot: Plot, found: re.Match[str]) -> None:
    text = (found["text"] or "")[1:-1]
    if found["axis"]:
        plot.axes[found["axis"]].label = text
    else:
        plot.title = text


@_handles(rf"(?P<axis>[xyz])range\s*\[\s*(?P<low>{_NUMBER})?[*\s]*:\s*(?P<high>{_NUMBER})?[*\s]*\]")
def _range(plot: Plot, found: re.Match[str]) -> None:
    low, high = (finite(found[end]) for end in ("low", "high"))
    plot.axes[found["axis"]].limits = low, high


@_handles(r"log(?:scale)?\b\s*(?P<axes>[xyz]*)")
def _logscale(plot: Plot, found: re.Match[str]) -> None:
    for name in found["axes"] or "xyz":
        plot.axes[name].logarithmic = not found["off"]


@_handles(r"grid\b")
def _grid(plot: Plot, found: re.Match[str]) -> None:
    plot.grid = not found["off"]


@_handles(r"key\b(?P<words>.*)")
def _key(plot: Plot, found: re.Match[str]) -> None:
    plot.move_legend(words := found["words"].split())
    if found["off"] or "off" in words:
        plot.legend = None


@_handles(r"(?P<axis>[xy])tics\s*(?:$|[^(]*\((?P<ticks>.*)\))")
def _ticks(plot: Plot, found: re.Match[str]) -> None:
    pairs = re.findall(rf"{_TEXT}\s*({_NUMBER})", found["ticks"] or "")
    ticks = [(text[1:-1], float(position)) for text, position in pairs]
    plot.axes[found["axis"]].ticks = [] if found["off"] else ticks or None


@_handles(r"term(?:inal)?\b.*\bsize\s+(?P<width>\d{3,})\s*,\s*(?P<height>\d{3,})")
def _size(plot: Plot, found: re.Match[str]) -> None:
    plot.size = min(int(found["width"]), _LARGEST_SIDE), min(int(found["height"]), _LARGEST_SIDE)


def finite(limit: object) -> float | None:
    """An axis limit as a number. Anything else, such as '' or '*', leaves it to the data."""
    try:
        number = float(limit) if isinstance(limit, str | int | float) else math.nan
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def apply(plot: Plot, script: str) -> list[str]:
    """Returns the commands that it ignored."""
    ignored = []
    for command in filter(None, map(str.strip, _COMMAND.findall(script))):
        for pattern, handler in _HANDLERS:
            if found := pattern.match(command):
                handler(plot, found)
                break
        else:
            if command != "replot" and not command.startswith("#"):
                ignored.append(command)
    return ignored
