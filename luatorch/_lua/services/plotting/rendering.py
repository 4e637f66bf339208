"""Turns a plot into the contents of a file. It never uses pyplot, so it needs no screen."""

import io
from typing import Any

from matplotlib.figure import Figure

from luatorch._lua.services.plotting.curves import DRAWERS
from luatorch._lua.services.plotting.plot import Axis, Plot

_DPI = 128
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def _set_axis(axes: Any, name: str, axis: Axis) -> None:
    def setter(what: str) -> Any:
        return getattr(axes, f"set_{name}{what}")

    setter("label")(axis.label, **AS_TYPED)
    if axis.logarithmic and name != "z":
        setter("scale")("log")
    if axis.ticks is not None:
        labels, positions = [tick[0] for tick in axis.ticks], [tick[1] for tick in axis.ticks]
        setter("ticks")(positions, labels, **AS_TYPED)
    if axis.limits != (None, None):
        setter("lim")(*axis.limits)


def add_legend(axes: Any, entries: list[tuple[Any, str]], location: str) -> None:
    # Names are set afterwards, because matplotlib may drop those that start with an underscore.
    legend = axes.legend([handle for handle, _ in entries], ["-"] * len(entries), loc=location)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **AS_TYPED)


def render(plot: Plot, file_format: str) -> bytes:
    width, height = plot.size
    figure = Figure((width / _DPI, height / _DPI), dpi=_DPI)
    # Fixed margins, because fitting them to the text would draw everything twice.
    figure.subplots_adjust(left=0.12, right=0.96, bottom=0.11, top=0.92)
    is_solid = any(series.kind in ("surface", "scatter3") for series in plot.series)
    axes: Any = figure.add_subplot(projection="3d" if is_solid else None)
    entries = [
        (DRAWERS[series.kind](axes, series, number), series.name)
        for number, series in enumerate(plot.series)
    ]
    for name in "xyz" if is_solid else "xy":
        _set_axis(axes, name, plot.axes[name])
    axes.set_title(plot.title, **AS_TYPED)
    if plot.grid:
        axes.grid(True, color="0.85")
        axes.set_axisbelow(True)
    if plot.equal_scales:
        axes.set_aspect("equal")
    if plot.legend and (named := [entry for entry in entries if entry[0] is not None and entry[1]]):
        add_legend(axes, named, plot.legend)
    if file_format == "eps":  # which has no transparency, and would warn of it
        for artist in figure.findobj(lambda artist: artist.get_alpha() is not None):
            artist.set_alpha(1)
    contents = io.BytesIO()
    figure.savefig(contents, format=file_format, dpi=_DPI)
    return contents.getvalue()
