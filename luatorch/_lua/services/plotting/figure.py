"""A plot that keeps a file up to date.

A script builds a plot in several calls, and drawing is slow, so the file follows a moment later,
from a thread that the process waits for as it ends.
"""

import contextlib
import copy
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import replace

from luatorch._files.atomic import replacing
from luatorch._lua.errors import PlainError
from luatorch._lua.services.plotting.plot import Plot

_SHORTEST_DELAY = 0.3
_drawing = threading.Lock()  # matplotlib's fonts are shared


class Figure:
    def __init__(self, path: str | None, file_format: str) -> None:
        try:
            from luatorch._lua.services.plotting.rendering import render
        except ImportError as error:
            raise PlainError(
                f"gnuplot needs matplotlib: run `pip install 'luatorch[plot]'` ({error})"
            ) from None
        self.path = path
        self._format = file_format
        self._render = render
        self._plot = Plot()
        self._is_stale = False
        self._delay = _SHORTEST_DELAY
        self._changing = threading.Lock()
        self._timer: threading.Timer | None = None

    @contextlib.contextmanager
    def changed(self) -> Iterator[Plot]:
        with self._changing:
            yield self._plot
            self._is_stale = bool(self._plot.series)
            if self._is_stale and self.path and not self._timer:
                self._timer = threading.Timer(self._delay, self._catch_up)
                self._timer.daemon = False
                self._timer.start()

    def _snapshot(self) -> Plot:
        return replace(self._plot, axes=copy.deepcopy(self._plot.axes))

    def _draw(self, plot: Plot, path: str, file_format: str) -> None:
        try:
            contents = self._render(plot, file_format)
            with replacing(path) as file:
                file.write(contents)
        except Exception as error:  # matplotlib refuses odd data with errors of many types
            reason = getattr(error, "strerror", None) or error
            raise PlainError(f"gnuplot: cannot save <{path}>: {reason}") from None

    def save(self, path: str, file_format: str) -> None:
        with _drawing:
            with self._changing:
                plot = self._snapshot()
            self._draw(plot, path, file_format)

    def flush(self) -> None:
        """Brings the file up to date now."""
        with _drawing:
            with self._changing:
                if self._timer:
                    self._timer.cancel()
                plot, was_stale = self._snapshot(), self._is_stale
                self._timer, self._is_stale = None, False
            try:
                if was_stale and self.path:
                    self._draw(plot, self.path, self._format)
            except PlainError:
                self._is_stale = True  # so that plotflush reports what the timer met
                raise

    def _catch_up(self) -> None:
        start = time.monotonic()
        try:
            self.flush()
        except PlainError as error:
            print(error, file=sys.stderr)
        # Drawing holds the GIL, so a script that plots at every step gives it a small share.
        self._delay = max(_SHORTEST_DELAY, 5 * (time.monotonic() - start))
