"""Draws the marks of an itorch.Plot, as a PNG and as HTML that adds its tooltips."""

import base64
import html
import io
import re
import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from luatorch._lua.services.plotting.rendering import AS_TYPED, add_legend

_DPI, _WIDTH, _HEIGHT, _HOVER_RADIUS = 100, 640, 480, 6
_MARKERS = {"circle": "o", "triangle": "^"}
_BASELINES = {"middle": "center", "alphabetic": "baseline", "hanging": "top"}

Mark = dict[str, Any]


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _item(values: Any, index: int) -> Any:
    """One point's entry of a list or a tensor, or else the value that all points share."""
    if isinstance(values, str | bytes | int | float):
        return values
    if index >= len(values):
        raise ValueError(f"there are more points than entries in a list of {len(values)}")
    return values[index] if isinstance(values, list) else values[index].item()


def _write(axes: Any, x: Any, y: Any, mark: Mark) -> None:
    details = dict(mark["details"])
    baseline = details.get("baseline", "bottom")
    for index in np.flatnonzero(np.isfinite(x + y)).tolist():
        axes.text(
            x[index],
            y[index],
            _text(_item(details.get("text", ""), index)),
            color=_item(mark["color"], index),
            rotation=np.degrees(_item(details.get("angle", 0), index)),
            rotation_mode="anchor",
            size=float(re.sub("p[tx]$", "", _text(details.get("size", 12)))),
            ha=details.get("align", "left"),
            va=_BASELINES.get(baseline, baseline),
            **AS_TYPED,
        )
    axes.update_datalim(np.column_stack([x, y]))


def _draw(axes: Any, mark: Mark) -> Any:
    """Returns what stands for the mark in the legend."""
    kind, color, (x, y, *rest) = mark["kind"], mark["color"], mark["columns"]
    if kind in _MARKERS:
        return axes.scatter(x, y, s=28, color=color, marker=_MARKERS[kind], alpha=0.6)
    if kind == "line":
        return axes.plot(x, y, color=_item(color, 0))[0]
    if kind == "text":
        return _write(axes, x, y, mark)
    x1, y1 = rest
    if kind == "arrow":
        axes.update_datalim(np.column_stack([x + x1, y + y1]))
        true_size = {"angles": "xy", "scale_units": "xy", "scale": 1}
        return axes.quiver(x, y, x1, y1, color=color, width=0.003, **true_size)
    if kind == "segment":
        ends: Any = np.array([[x, y], [x1, y1]]).transpose(2, 0, 1)
        return axes.add_collection(LineCollection(ends, colors=color))
    corners: Any = np.array([[x, y], [x1, y], [x1, y1], [x, y1]]).transpose(2, 0, 1)
    return axes.add_collection(PolyCollection(corners, color=color, alpha=0.5))


def _areas(axes: Any, mark: Mark, tooltips: list[list[Any]]) -> Iterator[str]:
    x, y = mark["columns"]
    fields = {"x": x, "y": y, **dict(mark.get("details", {}))}
    for index, (left, up) in enumerate(axes.transData.transform(np.column_stack([x, y]))):

        def value(name: re.Match[str], index: int = index) -> str:
            return _text(_item(fields.get(name[1], "???"), index))

        lines = (
            f"{_text(label)}: " + re.sub(r"[@$](\w+)", value, _text(text))
            for label, text in tooltips
        )
        if np.isfinite(left + up):
            circle = f"{left:.0f},{_HEIGHT - up:.0f},{_HOVER_RADIUS}"
            title = html.escape("\n".join(lines))
            yield f'<area shape="circle" coords="{circle}" title="{title}">'


def render(marks: list[Mark], settings: dict[str, Any]) -> tuple[bytes, str]:
    figure = Figure((_WIDTH / _DPI, _HEIGHT / _DPI), dpi=_DPI)
    figure.subplots_adjust(left=0.12, right=0.96, bottom=0.11, top=0.92)
    axes: Any = figure.add_subplot(axisbelow=True)
    for mark in marks:
        columns = (np.array(column, np.float64).ravel() for column in mark["columns"])
        mark["columns"] = [np.where(np.isfinite(column), column, np.nan) for column in columns]
    entries = [(_draw(axes, mark), _text(mark["legend"])) for mark in marks]
    axes.autoscale_view()
    axes.grid(True, color="0.9")
    axes.set_title(_text(settings.get("title", "")), **AS_TYPED)
    axes.set_xlabel(_text(settings.get("xaxis", "")), **AS_TYPED)
    axes.set_ylabel(_text(settings.get("yaxis", "")), **AS_TYPED)
    if settings.get("legend") and (named := [entry for entry in entries if entry[1]]):
        add_legend(axes, named, "best")
    figure.savefig(png := io.BytesIO(), format="png")

    name, tooltips = uuid.uuid4().hex, list(settings.get("tooltips", ()))
    pointed = (mark for mark in marks if tooltips and mark["kind"] in (*_MARKERS, "line"))
    areas = "".join(area for mark in pointed for area in _areas(axes, mark, tooltips))
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    picture = f'<img src="{source}" usemap="#{name}" alt="a plot" style="max-width: none">'
    return png.getvalue(), f'{picture}<map name="{name}">{areas}</map>'
