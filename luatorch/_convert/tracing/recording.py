"""Records one run of a model: which layers were called, and the kernels that each called.

A storage is live once it holds anything that comes from an input or a parameter. Kernels that touch
no live storage are left out: what they computed is kept as constants, unless it is random.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from luatorch._convert.graph.nodes import leaves, mapped
from luatorch._convert.tracing.asides import aside
from luatorch._lua.objects import LuaObject
from luatorch._native import door, library
from luatorch._native.handles import Handle, StorageHandle, TensorHandle

RANDOM = "it draws random numbers in evaluation mode"
_POINTERS = {
    "first_element": "it reaches elements outside the kernels, as data() and totable() do",
    "hold_elements": "it runs a Lua function on a tensor's elements, with apply or map",
}


class Sighting(NamedTuple):
    """A tensor at one moment."""

    operand: door.Operand
    contents: NDArray[Any] | None  # of its storage, if that is constant
    is_random: bool = False


class Kernel(NamedTuple):
    name: str
    arguments: tuple[Any, ...]  # before the call, with a Sighting for each tensor
    results: dict[int, Sighting]  # the tensors that it wrote, by position


@dataclass
class Call:
    number: int  # the layer's, which is the same in every trial
    layer: LuaObject
    input: Any  # Sightings, in lists and dicts where Lua has tables
    output: Any = None
    steps: list["Kernel | Call"] = field(default_factory=list)
    leak: str | None = None  # how live elements got into Lua
    asides: set[Hashable] = field(default_factory=set)  # of the kernels that are left out


def _ordered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _ordered(value[key]) for key in sorted(value, key=str)}
    return [_ordered(item) for item in value] if isinstance(value, list) else value


def plain(value: Any) -> Any:
    """A layer's input or output, with its tables as lists, and as dicts with sorted keys."""
    is_table = isinstance(value, LuaObject) and value._bridge.operate("is_plain_table", value)
    return _ordered(value.to_python()) if is_table else value


class Recorder:
    def __init__(self, existing: list[Any]) -> None:
        """`existing` are the tensors that count as live from the start."""
        self._open: list[Call] = []
        self._held: dict[int, StorageHandle] = {}  # so that no address is used twice
        self._live: set[int] = set()
        self._random: set[int] = set()
        self._contents: dict[int, NDArray[Any]] = {}
        self._before: tuple[Any, ...] | None = None
        self._paused = False
        for tensor in existing:
            self._enliven(door.operand(tensor._address))

    def _enliven(self, operand: door.Operand) -> None:
        if operand.storage:
            self._hold(operand.storage)
            self._live.add(operand.storage)
            self._random.discard(operand.storage)
            self._contents.pop(operand.storage, None)

    def _hold(self, storage: int) -> StorageHandle:
        if storage not in self._held:
            self._held[storage] = StorageHandle._share(storage)
        return self._held[storage]

    def _sight(self, value: Any) -> Any:
        if isinstance(value, TensorHandle):
            value = door.operand(value._address)
        if not isinstance(value, door.Operand):
            return value
        if value.storage in self._random:
            return Sighting(value, None, is_random=True)
        if value.storage and not (value.storage in self._live or value.storage in self._contents):
            self._contents[value.storage] = self._hold(value.storage).numpy().copy()
        return Sighting(value, self._contents.get(value.storage))

    def _sightings(self, value: Any) -> Any:
        """For what passes between layers. Whatever made it, its next layer must be traced."""
        self._paused = True
        try:
            sightings = mapped(self._sight, plain(value))
            for leaf in leaves(sightings):
                if isinstance(leaf, Sighting):
                    self._enliven(leaf.operand)
            return sightings
        finally:
            self._paused = False

    def enter(self, number: int, layer: LuaObject, given: Any) -> Call:
        call = Call(number, layer, self._sightings(given))
        if self._open:
            self._open[-1].steps.append(call)
        self._open.append(call)
        return call

    def leave(self, output: Any) -> None:
        self._open.pop().output = self._sightings(output)

    def touch(self, handle: Handle) -> None:
        self._reach(door.operand(handle._address), "it reads an element of a tensor into Lua")

    def _reach(self, operand: door.Operand, how: str) -> None:
        self._contents.pop(operand.storage, None)
        if operand.storage in self._live or operand.storage in self._random:
            self._open[-1].leak = self._open[-1].leak or how

    def __call__(self, name: str, arguments: tuple[Any, ...], finished: bool, result: Any) -> None:
        # clone() goes through a file, and what it reads back counts as constant.
        if self._paused or not self._open or name.startswith("file_"):
            return
        if name in _POINTERS and arguments[-1]:
            self._reach(arguments[-1], _POINTERS[name])
        elif not library.computes(name):
            for position in library.written(name):
                # Resizing may have moved or lengthened it.
                self._contents.pop(getattr(arguments[position], "storage", 0), None)
        elif finished:
            self._finish(name, arguments)
        else:
            self._start(name, arguments)

    def _start(self, name: str, arguments: tuple[Any, ...]) -> None:
        codes, result = library.signature(name)
        operands = [leaf for leaf in leaves(arguments) if isinstance(leaf, door.Operand)]
        is_live = any(operand.storage in self._live for operand in operands)
        self._before = None
        if is_live and library.written(name):
            self._before = mapped(self._sight, arguments)
        elif "G" in codes or any(x.storage in self._random for x in operands):
            self._open[-1].leak = RANDOM if result else self._open[-1].leak
        elif result and is_live:
            how = f"it reads a number that depends on a tensor ({name}) into Lua"
            self._open[-1].leak = self._open[-1].leak or how
        elif not is_live:
            self._open[-1].asides.add(aside(name, arguments))

    def _finish(self, name: str, arguments: tuple[Any, ...]) -> None:
        written = {i: arguments[i] for i in library.written(name) if arguments[i]}
        operands = (leaf for leaf in leaves(arguments) if isinstance(leaf, door.Operand))
        is_random = "G" in library.signature(name)[0] or any(
            x.storage in self._random for x in operands
        )
        for operand in written.values():
            self._contents.pop(operand.storage, None)
            if self._before is not None:
                self._enliven(operand)
            elif is_random and operand.storage:
                self._hold(operand.storage)
                self._random.add(operand.storage)
        if self._before is not None:
            results = {i: Sighting(operand, None) for i, operand in written.items()}
            self._open[-1].steps.append(Kernel(name, self._before, results))
