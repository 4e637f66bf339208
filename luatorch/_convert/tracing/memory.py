"""What each storage holds, as nodes, while the trials are replayed."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._convert.graph.builder import Builder
from luatorch._convert.graph.nodes import Node, Scope
from luatorch._convert.graph.sizes import Shape, at, merged, merged_shape, varies
from luatorch._convert.tracing.recording import RANDOM, Sighting
from luatorch._convert.tracing.views import Unmatched, View, Write, value_of
from luatorch._native import elements


@dataclass
class Place:
    """A tensor at the same moment of every trial. The addresses are those of the first."""

    address: int
    storage: int
    view: View
    dtype: np.dtype[Any]
    contents: list[NDArray[Any] | None]
    is_random: bool

    @classmethod
    def of(cls, sightings: Sequence[Sighting]) -> "Place":
        operands = [sighting.operand for sighting in sightings]
        sizes = merged_shape(x.sizes for x in operands)
        # Where a size is 1 in some trials, its stride there does not show that it is expanded.
        strides = tuple(
            0 if 0 in getattr(stride, "values", ()) else stride
            for stride in merged_shape(x.strides for x in operands)
        )
        view, first = View(merged(x.offset for x in operands), sizes, strides), operands[0]
        contents = [sighting.contents for sighting in sightings]
        dtype, is_random = elements.ALL[first.type].dtype, sightings[0].is_random
        return cls(first.address, first.storage, view, dtype, contents, is_random)

    @property
    def shape(self) -> Shape:
        return self.view.sizes

    @functools.cached_property
    def _spans(self) -> list[tuple[int, int]]:
        end = self.view.end
        return [(at(self.view.offset, t), at(end, t)) for t in range(len(self.contents))]

    def may_meet(self, other: "Place") -> bool:
        return any(
            a < d and c < b for (a, b), (c, d) in zip(self._spans, other._spans, strict=True)
        )

    def covers(self, other: "Place") -> bool:
        spans = zip(self._spans, other._spans, strict=True)
        return all(a <= c and d <= b for (a, b), (c, d) in spans) and self.view.is_dense


@dataclass
class _Storage:
    writes: list[tuple[Place, Node]] = field(default_factory=list)
    # Views whose value is at hand, by the layer that has it.
    known: dict[Scope, list[tuple[Place, Node]]] = field(default_factory=dict)
    contents: list[Any] | None = None  # beneath the writes
    loss: str | None = None  # why nothing is known of what lies beneath them


def _elements(view: View, contents: NDArray[Any], trial: int) -> NDArray[Any]:
    if at(view.end, trial) > len(contents):
        raise Unmatched
    sizes = [at(size, trial) for size in view.sizes]
    strides = [at(stride, trial) * contents.itemsize for stride in view.strides]
    return np.lib.stride_tricks.as_strided(contents[at(view.offset, trial) :], sizes, strides)


class _Unsteady(Exception):
    """What should be a constant differs between the trials."""


class Memory:
    def __init__(self, builder: Builder, field_name: Callable[[int], str | None]) -> None:
        """`field_name` says what the present layer calls the storage at an address."""
        self._builder, self._field_name = builder, field_name
        self._storages: dict[int, _Storage] = {}

    def _storage(self, place: Place) -> _Storage:
        storage = self._storages.setdefault(place.storage, _Storage())
        is_new = storage.contents is None or storage.contents[0] is not place.contents[0]
        if place.is_random:
            storage.contents, storage.known, storage.loss = None, {}, RANDOM
        elif is_new and all(contents is not None for contents in place.contents):
            storage.contents, storage.known = place.contents, {}
        return storage

    def notice(self, place: Place) -> None:
        """Keeps the constants of a storage that is about to be written."""
        self._storage(place)

    def is_written(self, place: Place) -> bool:
        return any(place.may_meet(old) for old, _ in self._storage(place).writes)

    def write(self, place: Place, value: Node) -> None:
        storage = self._storage(place)
        storage.writes = [entry for entry in storage.writes if not place.covers(entry[0])]
        storage.writes.append((place, value))
        for entries in storage.known.values():
            entries[:] = [entry for entry in entries if not place.may_meet(entry[0])]
        self.remember(place, value)

    def remember(self, place: Place, value: Node) -> None:
        """Until it is written, the present layer finds this value in this tensor."""
        self._storage(place).known.setdefault(self._builder.scope, []).append((place, value))

    def checkpoint(self) -> Callable[[], None]:
        """A function that takes back whatever happens from now on."""
        saved = {
            address: replace(x, writes=[*x.writes], known={k: [*v] for k, v in x.known.items()})
            for address, x in self._storages.items()
        }
        return functools.partial(setattr, self, "_storages", saved)

    def lose(self, storage: int, reason: str) -> None:
        self._storages[storage] = _Storage(loss=reason)

    def _constant(self, place: Place, contents: list[Any], view: View) -> Node:
        arrays = [_elements(view, each, trial) for trial, each in enumerate(contents)]
        # Along a size that varies, it can only be one slice over and over.
        first = arrays[0][tuple(slice(1) if varies(n) else slice(None) for n in view.sizes)]
        if not all(np.array_equal(np.broadcast_to(first, x.shape), x, True) for x in arrays):
            if all((x == x.flat[0]).all() for x in arrays):
                return self._builder.full(
                    view.sizes, merged(x.item(0) for x in arrays), first.dtype
                )
            raise _Unsteady
        name = self._field_name(place.storage)
        if (first == first.flat[0]).all() and (varies(*view.sizes) or not name or not first.any()):
            return self._builder.full(
                view.sizes, type(first.item(0))(str(first.flat[0])), first.dtype
            )
        return self._builder.expand(self._builder.tensor(first.copy(), name), view.sizes)

    def _derived(self, place: Place, storage: _Storage) -> Node:
        scope, view = self._builder.scope, place.view
        known = storage.known.get(scope, [])[::-1]
        same = [(other, value) for other, value in known if other.view == view]
        if same:
            return next((x for other, x in same if other.address == place.address), same[0][1])
        for other, value in known:
            if value in scope.arguments and place.may_meet(other) and not other.view.is_expanded:
                with contextlib.suppress(Unmatched):
                    return value_of(self._builder, view, [Write(other.view, value)], None)
        writes = [Write(old.view, x) for old, x in reversed(storage.writes) if place.may_meet(old)]
        contents = storage.contents
        background = functools.partial(self._constant, place, contents) if contents else None
        return value_of(self._builder, view, writes, background)

    def read(self, place: Place) -> Node:
        storage = self._storage(place)
        try:
            value = self._derived(place, storage)
        except Unmatched:
            reason = storage.loss or "it reads a tensor through a view that cannot be followed"
            value = self._builder.flawed(reason, place.shape, place.dtype)
        except _Unsteady:
            reason = (
                "it uses numbers that change with the input, but that no kernel computes from it"
            )
            value = self._builder.flawed(reason, place.shape, place.dtype)
        self.remember(place, value)
        return value
