"""The figures beneath the gnuplot package. lua/gnuplot reads the arguments."""

import os
import sys
from typing import Any

import numpy as np

from luatorch._lua.errors import PlainError
from luatorch._lua.services.plotting import commands
from luatorch._lua.services.plotting.figure import Figure
from luatorch._lua.services.plotting.plot import Series
from luatorch._lua.transfer import as_bytes


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode("latin-1")


def _destination(name: str | bytes) -> str:
    """Absolute, since the script may change folder before the file is written."""
    path = os.path.abspath(os.fsdecode(as_bytes(name)))
    if not os.path.isdir(os.path.dirname(path)):
        raise PlainError(f"gnuplot: cannot save <{path}>: its folder does not exist")
    return path


def _series(kind: str, name: str | bytes, style: str | bytes, *tensors: Any) -> Series:
    arrays = [np.array(tensor, np.float64) for tensor in tensors]
    for array in arrays:
        array[np.isinf(array)] = np.nan  # a gap, as in gnuplot
    return Series(kind, _text(name), _text(style), tuple(arrays))


def new_figure(path: str | bytes | None, file_format: str) -> dict[str, Any]:
    """The functions of a new figure."""
    figure = Figure(None if path is None else _destination(path), file_format)
    reported: set[str] = set()

    def show(entries: Any) -> None:
        series = [_series(*entry) for entry in entries]
        with figure.changed() as plot:
            plot.series = series

    def label(axis: str | None, text: str | bytes) -> None:
        with figure.changed() as plot:
            if axis:
                plot.axes[axis].label = _text(text)
            else:
                plot.title = _text(text)

    def limit(axis: str, low: object, high: object) -> None:
        with figure.changed() as plot:
            plot.axes[axis].limits = commands.finite(low), commands.finite(high)

    def equalise(is_equal: bool) -> None:
        with figure.changed() as plot:
            plot.equal_scales = is_equal

    def raw(script: str | bytes) -> None:
        with figure.changed() as plot:
            ignored = commands.apply(plot, _text(script))
        for command in ignored:
            if command not in reported:
                reported.add(command)
                print(f"gnuplot.raw: ignored `{command}`", file=sys.stderr)

    def attach(path: str | bytes) -> None:
        figure.path = _destination(path)

    def save(path: str | bytes, file_format: str) -> None:
        figure.save(_destination(path), file_format)

    functions: list[Any] = [show, label, limit, equalise, raw, attach, save, figure.flush]
    return {function.__name__: function for function in functions}


EXPORTS = {"new_figure": new_figure}
