"""Works out what a view of a storage holds, from the views of it that were written.

Their strides make the storage a grid, in which each view is a box. A box inside one written box is
a slice of that value, and any other is joined from such slices.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from luatorch._convert.graph.builder import Builder, inserted, replaced, without
from luatorch._convert.graph.nodes import Node
from luatorch._convert.graph.sizes import Shape, Size, across, at_most, product, weight


class Unmatched(Exception):
    """A view cannot be expressed in the grid, or reaches what was never written."""


class View(NamedTuple):
    offset: Size
    sizes: Shape
    strides: Shape

    @property
    def steps(self) -> list[tuple[Size, Size]]:
        """The sizes and strides of the dimensions that matter, the longest stride first."""
        return [(self.sizes[d], self.strides[d]) for d in self.order if self.sizes[d] != 1]

    @property
    def order(self) -> list[int]:
        return sorted(range(len(self.sizes)), key=lambda d: -weight(self.strides[d]))

    @property
    def end(self) -> Size:
        return self.offset + 1 + sum((size - 1) * stride for size, stride in self.steps)

    @property
    def is_dense(self) -> bool:
        return bool(self.end - self.offset == product(self.sizes) and not self.is_expanded)

    @property
    def is_expanded(self) -> bool:
        return any(stride == 0 for _, stride in self.steps)

    def coalesced(self) -> list[tuple[Size, Size]]:
        """The steps, with each pair that could be one dimension as one."""
        steps: list[tuple[Size, Size]] = []
        for size, stride in self.steps:
            outer = steps.pop()[0] if steps and steps[-1][1] == size * stride else 1
            steps.append((outer * size, stride))
        return steps


class Write(NamedTuple):
    view: View
    value: Node


class Box(NamedTuple):
    starts: Shape
    counts: Shape

    @property
    def stops(self) -> Shape:
        return tuple(start + count for start, count in zip(*self, strict=True))

    def contains(self, other: "Box") -> bool:
        lows, highs = (*self.starts, *other.stops), (*other.starts, *self.stops)
        return all(map(at_most, lows, highs))

    def meets(self, other: "Box") -> bool:
        return not any(map(at_most, self.stops + other.stops, other.starts + self.starts))


@dataclass(frozen=True)
class _Grid:
    origin: Size
    strides: Shape
    exact: bool  # whether these are every view's own strides, so that dimensions of size 1 stay

    def _extent(self, axis: int) -> Size:
        return self.strides[axis - 1] // self.strides[axis]

    def _fits(self, axis: int, stop: Size) -> bool:
        return axis == 0 or at_most(stop, self._extent(axis))

    def _starts(self, view: View) -> Shape:
        starts, rest = [], view.offset - self.origin
        for stride in self.strides:
            starts.append(rest // stride)
            rest = rest % stride
        if rest != 0 or any(a % b != 0 for a, b in itertools.pairwise(self.strides)):
            raise Unmatched
        return tuple(starts)

    def box(self, view: View, steps: Sequence[tuple[Size, Size]]) -> Box:
        starts, counts = self._starts(view), [1] * len(self.strides)
        if self.exact:
            box = Box(starts, view.sizes)
            if view.strides != self.strides or not all(
                map(self._fits, itertools.count(), box.stops)
            ):
                raise Unmatched
            return box
        for size, stride in steps:
            axis = self.strides.index(stride)
            while not self._fits(axis, starts[axis] + size):
                if starts[axis] != 0 or size % self._extent(axis) != 0 or counts[axis] != 1:
                    raise Unmatched
                counts[axis] = self._extent(axis)
                size, axis = size // counts[axis], axis - 1
            if counts[axis] != 1:
                raise Unmatched
            counts[axis] = size
        return Box(starts, tuple(counts))

    def kept(self, box: Box) -> list[int]:
        """The axes that the value of a box has as dimensions."""
        return [axis for axis, count in enumerate(box.counts) if self.exact or count != 1]

    def shape(self, box: Box) -> Shape:
        return tuple(box.counts[axis] for axis in self.kept(box))

    def view(self, box: Box) -> View:
        offset = sum(start * stride for start, stride in zip(box.starts, self.strides, strict=True))
        return View(self.origin + offset, box.counts, self.strides)


@functools.lru_cache(4096)
def _box(grid: _Grid, view: View, coalesce: bool) -> Box:
    return grid.box(view, view.coalesced() if coalesce else view.steps)


Background = Callable[[View], Node]  # the value of a view that no write has touched


class _Assembly:
    """One attempt at reading a view, in one kind of grid."""

    def __init__(
        self, builder: Builder, view: View, origin: Size, kind: str, background: Background | None
    ) -> None:
        self._builder, self._view, self._background = builder, view, background
        self._coalesce = kind == "coalesced"
        if any(stride == 0 for stride in view.strides) and kind == "exact":
            raise Unmatched
        self._grid = _Grid(origin, view.strides if kind == "exact" else (1,), kind == "exact")
        self._grid = self._refined(view.steps)
        self._layers: list[tuple[Box, Write]] = []

    def _refined(self, steps: Sequence[tuple[Size, Size]]) -> _Grid:
        if self._grid.exact:
            return self._grid
        strides = {*self._grid.strides, *(stride for _, stride in steps)}
        return _Grid(self._grid.origin, tuple(sorted(strides, key=weight, reverse=True)), False)

    def _add(self, write: Write) -> None:
        grid = self._refined(write.view.coalesced() if self._coalesce else write.view.steps)
        layers = self._layers
        if grid != self._grid:
            _box(grid, self._view, False)
            layers = [(_box(grid, old.view, self._coalesce), old) for _, old in layers]
        self._layers = [*layers, (_box(grid, write.view, self._coalesce), write)]
        self._grid = grid

    def read(self, writes: Sequence[Write]) -> Node:
        for write in writes:
            try:
                self._add(write)
            except Unmatched:
                self._background = None  # it may do without this write, and so without the older
                break
            if self._layers[-1][0].contains(_box(self._grid, self._view, False)):
                break
        value = self._value(_box(self._grid, self._view, False), self._layers)
        order = self._view.order
        value = self._builder.reshape(value, tuple(self._view.sizes[d] for d in order))
        return self._builder.permute(value, [order.index(d) for d in range(len(order))])

    def _slice(self, box: Box, whole: Box, write: Write) -> Node:
        value = self._builder.permute(write.value, write.view.order)
        value, parts = self._builder.reshape(value, self._grid.shape(whole)), []
        for axis in self._grid.kept(whole):
            start = box.starts[axis] - whole.starts[axis]
            stays = axis in self._grid.kept(box)
            parts.append(slice(start, start + box.counts[axis]) if stays else start)
        return self._builder.index(value, parts)

    def _value(self, box: Box, layers: list[tuple[Box, Write]]) -> Node:
        layers = [layer for layer in layers if layer[0].meets(box)]
        if not layers and self._background:
            return self._builder.reshape(
                self._background(self._grid.view(box)), self._grid.shape(box)
            )
        if not layers:
            raise Unmatched
        if layers[0][0].contains(box):
            return self._slice(box, *layers[0])
        partial = list(itertools.takewhile(lambda x: not x.contains(box), (x for x, _ in layers)))
        axis, edges = _cuts(box, partial)
        parts = []
        for start, stop in itertools.pairwise(edges):
            part = Box(replaced(box.starts, axis, start), replaced(box.counts, axis, stop - start))
            shape = tuple(part.counts[each] for each in self._grid.kept(box))
            parts.append(self._builder.reshape(self._value(part, layers), shape))
        return self._builder.cat(parts, self._grid.kept(box).index(axis))


def _cuts(box: Box, partial: list[Box]) -> tuple[int, list[Size]]:
    """Where to divide a box: between the written ones if it can, or around the newest."""

    def inside(edge: Size, outer: Box, axis: int) -> bool:
        return not (at_most(edge, outer.starts[axis]) or at_most(outer.stops[axis], edge))

    for boxes in (partial, partial[:1]):
        for axis in range(len(box.starts)):
            edges = {edge for x in boxes for edge in (x.starts[axis], x.stops[axis])}
            cuts = [edge for edge in edges if inside(edge, box, axis)]
            cuts = [edge for edge in cuts if not any(inside(edge, x, axis) for x in boxes)]
            ordered = [box.starts[axis], *sorted(cuts, key=weight), box.stops[axis]]
            if cuts and all(at_most(a + 1, b) for a, b in itertools.pairwise(ordered)):
                return axis, ordered
    raise Unmatched


def _directly(
    builder: Builder, view: View, writes: Sequence[Write], background: Background | None
) -> Node:
    newest = writes[0].view
    lowest = across(min, view.offset, newest.offset)
    origins = lowest, across(min, view.offset, *(write.view.offset for write in writes)), 0
    for kind, origin in itertools.product(("exact", "split", "coalesced"), dict.fromkeys(origins)):
        try:
            return _Assembly(builder, view, origin, kind, background).read(writes)
        except Unmatched:
            continue
    raise Unmatched


def _sources(
    builder: Builder, view: View, writes: Sequence[Write]
) -> Iterator[tuple[View, Callable[[Node], Node]]]:
    """Simpler views that this one could be windows or a sample of, and the way from each."""
    dims = [d for d in range(len(view.sizes)) if view.sizes[d] != 1]
    for outer, inner in itertools.permutations(dims, 2):
        size, stride = view.sizes[inner], view.strides[inner]
        step = view.strides[outer] // stride
        is_window = isinstance(step, int) and isinstance(size, int) and 0 < step < size
        if is_window and view.strides[outer] % stride == 0 and (step > 1 or outer < inner):
            sizes = replaced(view.sizes, outer, (view.sizes[outer] - 1) * step + size)
            strides = replaced(view.strides, outer, stride)
            source = View(view.offset, without(sizes, inner), without(strides, inner))
            yield source, functools.partial(_unfold, builder, view.sizes, outer, inner, step)
    written = sorted(
        {stride for write in writes for _, stride in write.view.steps} | {1}, key=weight
    )
    for d in dims:
        stride = [each for each in written if at_most(each, view.strides[d])][-1]
        step = view.strides[d] // stride
        if isinstance(step, int) and step > 1 and view.strides[d] % stride == 0:
            least = (view.sizes[d] - 1) * step + 1
            # A slice that runs to the end needs no formula for its stop.
            wholes = [n for write in writes for n, each in write.view.steps if each == stride]
            ends = [whole - start for whole in wholes[:1] for start in range(step)]
            ends = [end for end in ends if at_most(least, end) and at_most(end, least + step - 1)]
            for length in (*ends, least):
                sizes, strides = replaced(view.sizes, d, length), replaced(view.strides, d, stride)
                sample = functools.partial(builder.narrow, axis=d, part=slice(0, length, step))
                yield View(view.offset, sizes, strides), sample


def _unfold(builder: Builder, sizes: Shape, outer: int, inner: int, step: int, x: Node) -> Node:
    shape = (*without(sizes, inner), sizes[inner])
    windows = builder.op("unfold", x, outer - (outer > inner), sizes[inner], step, shape=shape)
    return builder.permute(windows, inserted(tuple(range(x.rank)), inner, x.rank))


def value_of(
    builder: Builder,
    view: View,
    writes: Sequence[Write],
    background: Background | None,
    detours: int = 3,
) -> Node:
    """What `view` holds after `writes`, which come newest first. Raises `Unmatched`."""
    if view.is_expanded:
        sizes = tuple(1 if b == 0 else a for a, b in zip(view.sizes, view.strides, strict=True))
        compact = value_of(builder, view._replace(sizes=sizes), writes, background)
        return builder.expand(compact, view.sizes)
    if not writes and background:
        return background(view)
    if not writes:
        raise Unmatched
    newest = writes[0].view
    is_same_run = (view.offset, view.end) == (newest.offset, newest.end)
    if is_same_run and all(x.order == sorted(x.order) and x.is_dense for x in (view, newest)):
        return builder.reshape(writes[0].value, view.sizes)
    try:
        return _directly(builder, view, writes, background)
    except Unmatched:
        for source, convert in _sources(builder, view, writes) if detours else ():
            try:
                return convert(value_of(builder, source, writes, background, detours - 1))
            except Unmatched:
                continue
        raise
