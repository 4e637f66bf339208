"""`th --profile`: where a script's time went, by layer, by kernel and by line."""

import contextlib
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import Any

from luatorch import _device
from luatorch._debugging.listing import Sources
from luatorch._lua.bridge import Bridge
from luatorch._native.door import Operand, observing

_MOST_NETWORKS, _MOST_LAYERS, _MOST_KERNELS, _MOST_LINES = 8, 40, 15, 15
_WIDEST_NAME = 64

Layer = dict[str, Any]


class _KernelClock:
    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._start = 0.0

    def __call__(self, name: str, arguments: tuple[Any, ...], finished: bool, result: Any) -> None:
        if finished:
            # A GPU works behind the script's back, and its time would go to whatever waits next.
            if machine := _device.started:
                for device in {x.device for x in arguments if isinstance(x, Operand)} - {0}:
                    machine.synchronize(device)
            self.seconds[name] += perf_counter() - self._start
            self.calls[name] += 1
        else:
            self._start = perf_counter()


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]], texts: int) -> Iterator[str]:
    """Figures are set to the right. The last `texts` columns are set to the left."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    for row in (headings, *rows):
        cells = (
            cell.rjust(width) if index < len(row) - texts else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  ".join(cells).rstrip()


def _seconds(layer: Layer) -> float:
    return float(layer["forward"] + layer["backward"])


def _inner(layer: Layer) -> list[Layer]:
    return sorted(layer["inner"], key=lambda part: str(part["position"]).rjust(9))


def _parts(layer: Layer, path: str = "") -> Iterator[tuple[str, Layer]]:
    for part in _inner(layer):
        yield f"{path}{part['position']}", part
        yield from _parts(part, f"{path}{part['position']}.")


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode(errors="replace")


class _Report:
    def __init__(self, total: float, sources: Sources) -> None:
        self._total = total
        self._sources = sources

    def _share(self, seconds: float) -> str:
        return f"{seconds / self._total:.1%}"

    def _layer_row(self, position: str, layer: Layer) -> list[str]:
        times = f"{layer['forward']:.3f}", f"{layer['backward']:.3f}"
        name = _cut(_text(layer["title"]), _WIDEST_NAME)
        figures = self._share(_seconds(layer)), *times, f"{layer['calls']:,}"
        return [*figures, position, layer.get("size", ""), name]

    def _network(self, network: Layer) -> Iterator[list[str]]:
        row = self._layer_row("", network)
        row[-1] += f", {network['copies']:,} copies" if network["copies"] > 1 else ""
        row[-1] += f", run at {_text(network['caller'])}" if "caller" in network else ""
        yield row
        parts = list(_parts(network))
        # A container takes longer than any of its layers, so it is kept whenever one of them is.
        slowest = sorted(parts, key=lambda part: -_seconds(part[1]))[:_MOST_LAYERS]
        kept = {id(layer) for _, layer in slowest}
        yield from (self._layer_row(*part) for part in parts if id(part[1]) in kept)
        if left_out := len(parts) - len(kept):
            yield [*[""] * 6, f"and {left_out:,} quicker layers"]

    def layers(self, networks: list[Layer]) -> Iterator[str]:
        if not networks:
            return
        networks.sort(key=_seconds, reverse=True)
        rows = [row for network in networks[:_MOST_NETWORKS] for row in self._network(network)]
        if rest := networks[_MOST_NETWORKS:]:
            share = self._share(sum(map(_seconds, rest)))
            rows.append([share, *[""] * 5, f"and {len(rest):,} quicker networks"])
        yield "\nBy layer. A container's time includes its layers'."
        headings = "share", "forward", "backward", "calls", "position", "output", "layer"
        yield from _table(headings, rows, texts=3)

    def kernels(self, clock: _KernelClock) -> Iterator[str]:
        if not clock.calls:
            return
        ranked = sorted(clock.seconds.items(), key=lambda item: -item[1])
        entries = [(name, seconds, clock.calls[name]) for name, seconds in ranked]
        if rest := entries[_MOST_KERNELS:]:
            totals = sum(entry[1] for entry in rest), sum(entry[2] for entry in rest)
            entries[_MOST_KERNELS:] = [(f"and {len(rest)} quicker kernels", *totals)]
        rows = [
            (self._share(seconds), f"{seconds:.3f}", f"{calls:,}", name)
            for name, seconds, calls in entries
        ]
        yield f"\nBy kernel. Together they took {self._share(sum(clock.seconds.values()))}."
        yield from _table(("share", "seconds", "calls", "kernel"), rows, texts=1)

    def lines(self, samples: list[tuple[str | bytes, int, float]]) -> Iterator[str]:
        if not samples:
            return
        rows = []
        for name, number, seconds in sorted(samples, key=lambda line: -line[2])[:_MOST_LINES]:
            code = "".join(self._sources.lines(_text(name))[number - 1 : number]).strip()
            rows.append((self._share(seconds), f"{seconds:.3f}", f"{_text(name)}:{number}", code))
        yield "\nBy line. A line's time includes the calls that it makes into luatorch."
        columns = shutil.get_terminal_size((120, 0)).columns
        table = _table(("share", "seconds", "line", ""), rows, texts=2)
        yield from (
            _cut(line, max(columns, len(row[2]) + 40))
            for line, row in zip(table, [rows[0], *rows], strict=True)
        )


@contextlib.contextmanager
def profiling(bridge: Bridge) -> Iterator[None]:
    """Prints the report on the standard error, however the block ends."""
    profiler, clock, sources = (
        bridge.module("luatorch.debugging.profiler"),
        _KernelClock(),
        Sources(),
    )
    start = perf_counter()
    profiler["start"]()
    try:
        with observing(clock):
            yield
    finally:
        networks, samples = (list(table.to_python()) for table in profiler["stop"]())
        total = perf_counter() - start
        report = _Report(total, sources)
        sections = *report.layers(networks), *report.kernels(clock), *report.lines(samples)
        bridge.module("luatorch.bridge.script")["flush"]()
        print(f"\nProfile of {total:.3f} seconds", *sections, sep="\n", file=sys.stderr)
