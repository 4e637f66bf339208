"""Draws each kind of series on matplotlib's axes, and returns what stands for it in the legend."""

from typing import Any

import numpy as np
from matplotlib.colors import is_color_like
from numpy.typing import NDArray

from luatorch._lua.services.plotting import styles
from luatorch._lua.services.plotting.plot import Series

_MOST_BARS = 200  # more are drawn as one outline, since each bar is an object of its own
_SMOOTH_POINTS = 400


def _smoothed(x: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """A cubic through the points, with continuous slope."""
    known = np.isfinite(x) & np.isfinite(y)
    knots, first = np.unique(x[known], return_index=True)
    if not 2 < len(knots) < _SMOOTH_POINTS:
        return x, y
    values = y[known][first]
    slopes = np.gradient(values, knots)
    fine = np.union1d(knots, np.linspace(knots[0], knots[-1], _SMOOTH_POINTS))
    at = np.minimum(np.searchsorted(knots, fine, "right"), len(knots) - 1) - 1
    span = knots[at + 1] - knots[at]
    t = (fine - knots[at]) / span
    leaving = (1 - t) ** 2 * ((1 + 2 * t) * values[at] + t * span * slopes[at])
    arriving = t**2 * ((3 - 2 * t) * values[at + 1] + (t - 1) * span * slopes[at + 1])
    return fine, leaving + arriving


def _boxes(axes: Any, x: NDArray[Any], columns: list[NDArray[Any]], colours: list[str]) -> Any:
    gaps = np.diff(np.unique(x[np.isfinite(x)]))
    width = (gaps.min() if gaps.size else 1) * (1 if len(columns) == 1 else 0.8 / len(columns))
    handles = []
    for i, (y, colour) in enumerate(zip(columns, colours, strict=True)):
        if len(x) > _MOST_BARS:
            handles.append(axes.fill_between(x, y, step="mid", color=colour, alpha=0.7))
        else:
            centres = x + (i - (len(columns) - 1) / 2) * width
            handles.append(axes.bar(centres, y, width, color=colour, edgecolor="black", alpha=0.7))
    return handles[0]


def _line(axes: Any, x: NDArray[Any], y: NDArray[Any], style: styles.Style, colour: str) -> Any:
    shape = style.shape
    if shape == "impulses":
        return axes.vlines(x, 0, y, color=colour, linewidth=style.width)
    has_line = shape not in ("points", "dots", "yerrorbars")
    has_points = shape not in ("lines", "smooth", "steps")
    return axes.plot(
        *(_smoothed(x, y) if shape == "smooth" else (x, y)),
        color=colour,
        linewidth=style.width,
        linestyle=("--" if style.dashed else "-") if has_line else "none",
        drawstyle="steps-post" if shape == "steps" else "default",
        marker=style.marker if has_points else "none",
        markersize=1 if shape == "dots" else style.marker_size,
    )[0]


def _curve(axes: Any, series: Series, number: int) -> Any:
    """Its columns are x, and then y values or whatever else the style reads."""
    x, *columns = series.arrays[0].T
    style = styles.parse(series.style)
    colours = [f"C{number + i}" for i in range(len(columns))]
    if style.colour and is_color_like(style.colour):
        colours[0] = style.colour
    if style.shape == "boxes":
        return _boxes(axes, x, columns, colours)
    if style.shape == "filledcurves":
        return axes.fill_between(x, *columns[:2], color=colours[0], alpha=0.4)
    if style.shape == "vectors" and len(columns) == 3:
        axes.update_datalim(np.column_stack([x + columns[1], columns[0] + columns[2]]))
        return axes.quiver(x, *columns, color=colours[0], angles="xy", scale_units="xy", scale=1)
    if style.shape.startswith("yerror") and len(columns) > 1:
        y, *rest = columns
        low, high = (y - rest[0], y + rest[0]) if len(rest) == 1 else rest[:2]
        axes.vlines(x, low, high, color=colours[0])
        return _line(axes, x, y, style, colours[0])
    lines = [_line(axes, x, y, style, colour) for y, colour in zip(columns, colours, strict=True)]
    return lines[0]


def _image(axes: Any, series: Series, _number: int) -> None:
    palette = "gray" if series.style in ("", "gray", "grey") else "viridis"
    shown = axes.imshow(series.arrays[0], cmap=palette, aspect="auto", interpolation="nearest")
    axes.figure.colorbar(shown, ax=axes)


def _surface(axes: Any, series: Series, number: int) -> Any:
    return axes.plot_surface(*series.arrays, color=f"C{number}", edgecolor="black", linewidth=0.1)


def _scatter3(axes: Any, series: Series, number: int) -> Any:
    return axes.scatter(*series.arrays, color=f"C{number}", s=12)


DRAWERS = {"curve": _curve, "image": _image, "surface": _surface, "scatter3": _scatter3}
