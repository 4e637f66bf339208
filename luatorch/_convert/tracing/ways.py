"""Finds the free sizes at which a layer takes another way than it did in the trials.

A graph holds one way. So the layers' code is watched: each choice that it makes by a number has a
margin, which changes sign where the choice does. Margins are followed along one free size at a
time, by the secant method, until each has been seen on both sides of zero or leads nowhere.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from luatorch._convert.graph.nodes import leaves
from luatorch._convert.source import ConversionError
from luatorch._convert.tracing.trace import Trace, size_advice
from luatorch._convert.tracing.trials import Note, Resizing

# A coordinate for each free size, in steps, of which 1 is the least.
Point = tuple[int, ...]
# The margins of one choice along a line, by coordinate.
Samples = dict[int, float]

_MOST_RUNS = 400
_MOST_ELEMENTS = 2**28  # in the outputs of all layers, unless the trials were nearly as large
# A rounded number is checked where it next changes, and far on, where a formula that only chanced
# to fit the trials has drifted off.
_WHOLE_PARTS = (-16, 0, 1, 16)
_LONGEST_JUMP = 8  # as a factor, since a margin may grow faster than its secant


class Way(NamedTuple):
    resizing: Resizing
    cause: str  # a sentence on the choice that is new here, if there is one


def _sign(margin: float) -> int:
    return (margin > 0) - (margin < 0)


def _root(samples: Samples, a: int, b: int) -> float:
    return a + (b - a) * samples[a] / (samples[a] - samples[b])


def _leads(samples: Samples) -> list[int]:
    """The coordinates at which a margin may show a sign that it has not, the likeliest first."""
    signs = {_sign(margin) for margin in samples.values()}
    if len(signs) == 3 or len(set(samples.values())) < 2:
        return []
    if 0 not in signs and len(signs) == 2:
        pairs = itertools.pairwise(sorted(samples))
        crossings = [(a, b) for a, b in pairs if _sign(samples[a]) != _sign(samples[b])]
        a, b = min(crossings, key=lambda pair: pair[1] - pair[0])
        # Not too near either end, so that a curved margin is still bracketed quickly.
        root = min(max(_root(samples, a, b), a + (b - a) / 8), b - (b - a) / 8)
        return [math.floor(root), math.ceil(root), (a + b) // 2]
    nearest, *others = sorted(samples, key=lambda at: (abs(samples[at]), at))
    other = next(at for at in others if samples[at] != samples[nearest])
    root = min(max(_root(samples, nearest, other), 1), _LONGEST_JUMP * max(samples))
    below, above = math.floor(root), math.ceil(root)
    beyond = (above + 1, 2 * above) if root > other else (below - 1, below // 2)
    return [at for at in (below, above, *beyond) if at > 0]


class _Search:
    def __init__(self, trace: Trace) -> None:
        self._trace, request = trace, trace.request
        shapes = [array.shape for array in leaves(request.examples)]
        self._sizes = request.free_sizes
        self._steps = [trace.step if free.axis else 1 for free in self._sizes]
        self.given = tuple(
            -(-min(shapes[position][free.axis] for position in free.inputs) // step)
            for free, step in zip(self._sizes, self._steps, strict=True)
        )
        self.first = self.with_batch(2)
        in_lua = {node.scope for node in trace.graph.nodes if node.op == "layer"}
        self._ignored = [number for number, scope in trace.scopes.items() if scope in in_lua]
        self._notes: dict[str, Note] = {}  # the first of each name
        self._margins: dict[Point, dict[str, float]] = {}
        self._densities: dict[Point, float] = {}  # elements put out, for each of the input's
        # What differs between two runs at one size, such as the time, does not follow from sizes.
        once, again = self._run(self.first), self._run(self.first)
        self._noisy = {name for name in once | again if once.get(name) != again.get(name)}
        self._most_elements = max(_MOST_ELEMENTS, 8 * self._elements(self.first))
        self._keep(self.first, once)

    def with_batch(self, batch: int) -> Point:
        pairs = zip(self._sizes, self.given, strict=True)
        return tuple(given if free.axis else batch for free, given in pairs)

    def resizing(self, point: Point) -> Resizing:
        resizing: Resizing = {}
        for free, step, given, at in zip(self._sizes, self._steps, self.given, point, strict=True):
            resizing |= free.changed(1, (at - given) * step) if free.axis else free.changed(0, at)
        return resizing

    def _run(self, point: Point) -> dict[str, Note]:
        inputs = self._trace.request.inputs(self.resizing(point), np.random.default_rng(0))
        notes, elements = self._trace.subject.notes(inputs, self._ignored)
        self._densities[point] = (elements + sum(x.size for x in leaves(inputs))) / math.prod(point)
        return notes

    def _elements(self, point: Point) -> float:
        """An estimate, from the largest run so far."""
        return self._densities[max(self._densities, key=math.prod)] * math.prod(point)

    def _keep(self, point: Point, notes: dict[str, Note]) -> None:
        margins = self._margins[point] = {}
        for name, note in notes.items():
            if name in self._noisy:
                continue
            first = self._notes.setdefault(name, note)
            if note.kind == "other":
                if note.value != first.value:
                    raise self._refusal(name, "in a way that cannot be followed")
            elif note.kind == "floor":
                for step in _WHOLE_PARTS:
                    margins[f"{name} {step}"] = note.value - math.floor(first.value) - step
                    self._notes.setdefault(f"{name} {step}", first)
            else:
                margins[name] = note.value

    def cause(self, name: str) -> str:
        note = self._notes[name]
        scope = self._trace.scopes.get(note.layer)
        title = scope.title.replace("layer", "Layer", 1) if scope and scope.parent else "The model"
        return f"{title} chooses by a free size at {note.place.partition(' ')[2]}"

    def _refusal(self, name: str, how: str) -> ConversionError:
        cause = self.cause(name)
        advice = size_advice(self._trace.request)
        return ConversionError(f"{cause[0].lower()}{cause[1:]}, {how}{advice}")

    def signs(self, point: Point) -> frozenset[tuple[str, int]]:
        if point not in self._margins:
            if len(self._margins) >= _MOST_RUNS:
                raise self._refusal(next(reversed(self._notes)), "in more ways than can be tried")
            self._keep(point, self._run(point))
        return frozenset((name, _sign(margin)) for name, margin in self._margins[point].items())

    def along(self, start: Point, axis: int) -> Iterator[Point]:
        """The points of a line that are worth a run. Each is to be run before the next."""

        def point(at: int) -> Point:
            return (*start[:axis], at, *start[axis + 1 :])

        if not self._margins[start]:
            return
        yield point(start[axis] + 1)
        if self._elements(point(2 * start[axis])) <= self._most_elements:
            yield point(2 * start[axis])  # a size after pooling does not change with each step
        while True:
            line = {p[axis]: found for p, found in self._margins.items() if p == point(p[axis])}
            leads: dict[int, str] = {}
            for name in sorted(set().union(*line.values())):
                samples = {at: found[name] for at, found in line.items() if name in found}
                if lead := next((at for at in _leads(samples) if at not in line), None):
                    leads.setdefault(lead, name)
            if not leads:
                return
            at = min(leads)
            if self._elements(point(at)) > self._most_elements:
                raise self._refusal(leads[at], "and may choose otherwise at one too large to try")
            yield point(at)

    def require_equalities_met(self) -> None:
        """With two free sizes, `H * W == 49` may hold off every line that crosses it."""
        for name, note in self._notes.items():
            found = {p: margins[name] for p, margins in self._margins.items() if name in margins}
            if note.kind != "equal" or {_sign(margin) for margin in found.values()} != {-1, 1}:
                continue
            moving = set[int]()
            for a, b in itertools.combinations(found, 2):
                axes = [axis for axis in range(len(a)) if a[axis] != b[axis]]
                moving.update(axes if len(axes) == 1 and found[a] != found[b] else ())
            if len(moving) > 1:
                raise self._refusal(name, "and the sizes that it looks for were not found")


def ways(trace: Trace) -> Iterator[Way]:
    """Sizes at which to check a result. Raises ConversionError if they cannot all be found."""
    request, kinds = trace.request, {scope.stock for scope in trace.layers}
    is_custom = None in kinds
    if not (is_custom or request.free_axes or "nn.TemporalDynamicKMaxPooling" in kinds):
        return  # no other stock layer chooses by its first size
    if request.fixed_batch and not request.free_axes:
        yield Way({}, "")
        return
    search = _Search(trace)
    usual = search.signs(search.first)
    seen, checked, starts = set(usual), {usual}, [search.first]

    def visit(point: Point, *, anyway: bool = False) -> Iterator[Way]:
        signs = search.signs(point)
        if signs - seen:
            seen.update(signs)
            starts.append(point)
        if signs not in checked or anyway:
            checked.add(signs)
            # A choice that both runs make comes before those that it leads to.
            shared = dict(usual).keys() & dict(signs).keys()
            changed = sorted((name not in shared, name) for name, _ in signs ^ usual)
            yield Way(search.resizing(point), search.cause(changed[0][1]) if changed else "")

    # A stock layer inside a custom one has its own way with a batch of one.
    for point in dict.fromkeys((search.given, search.with_batch(1))) if is_custom else ():
        yield from visit(point, anyway=True)
    for start in starts:
        for axis in range(len(start)):
            for point in search.along(start, axis):
                yield from visit(point)
    search.require_equalities_met()
