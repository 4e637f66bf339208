"""The inputs on which a model is tried, and running it on them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from luatorch._convert.graph.nodes import leaves, mapped
from luatorch._convert.source import ConversionError, text_of
from luatorch._convert.tracing.recording import Call, Recorder, plain
from luatorch._lua.errors import LuaError
from luatorch._lua.objects import LuaObject
from luatorch._native import door
from luatorch._native.handles import TensorHandle

# For an input and a dimension, both from 0: a factor for the example's size, and what to add.
Resizing = dict[tuple[int, int], tuple[int, int]]

# Not 1, at which nn.View and nn.Squeeze drop the batch dimension. The last is the check's.
_BATCHES = (2, 3, 2, 4)


class FreeSize(NamedTuple):
    """A dimension of the inputs that have to change it together."""

    axis: int
    inputs: tuple[int, ...]

    def changed(self, scale: int, more: int) -> Resizing:
        return {(position, self.axis): (scale, more) for position in self.inputs}


@dataclass(frozen=True)
class Request:
    """What a conversion is to accept."""

    examples: list[Any]  # an array for each argument, or lists and dicts of arrays
    free: Sequence[int] = ()  # dimensions, from 1
    fixed_batch: bool = False
    made_up: bool = False  # whether the examples only give sizes
    separate: tuple[FreeSize, ...] = ()  # those that are known to change on their own

    def __post_init__(self) -> None:
        ranks = [array.ndim for array in leaves(self.examples)]
        if not ranks or not all(array.size and array.ndim for array in leaves(self.examples)):
            raise ConversionError("it needs an example of each input, with at least one element")
        for dimension in self.free:
            if not 1 <= dimension <= max(ranks):
                raise ConversionError(f"no input has a dimension {dimension} to leave free")
        if self.fixed_batch and 1 in self.free:
            raise ConversionError("dimension 1 cannot be both fixed and free")

    @property
    def free_axes(self) -> list[int]:
        """Those after the batch, from 0."""
        return sorted({dimension - 1 for dimension in self.free} - {0})

    def of_all(self, axis: int) -> FreeSize:
        ranks = [array.ndim for array in leaves(self.examples)]
        return FreeSize(axis, tuple(position for position, rank in enumerate(ranks) if axis < rank))

    @property
    def free_sizes(self) -> list[FreeSize]:
        axes = [0] * (not self.fixed_batch) + self.free_axes
        return list(self.separate or map(self.of_all, axes))

    def steps(self) -> Iterator[int]:
        """By how much the free sizes might change: a U-Net takes only multiples of 256."""
        sizes = [x.shape[d] for x in leaves(self.examples) for d in self.free_axes if d < x.ndim]
        yield from itertools.takewhile(
            lambda step: step < min(sizes), (2**n for n in itertools.count())
        )
        yield min(sizes)

    def resizing(self, trial: int, step: int, shift: int = 0) -> Resizing:
        """Each free size takes its own course, so that no two are mistaken for each other."""
        sizes: Resizing = {}
        for n, free in enumerate(free for free in self.free_sizes if not free.axis):
            sizes |= free.changed(0, _BATCHES[trial] + n * trial)
        for n, free in enumerate(free for free in self.free_sizes if free.axis):
            scale, steps = ((1, 0), (1, n + 1), (2, n), (1, 3 if n == 0 else n))[trial]
            sizes |= free.changed(scale, (steps + shift) * step)
        return sizes

    def inputs(self, resizing: Resizing, random: np.random.Generator) -> list[Any]:
        positions = itertools.count()

        def drawn(example: NDArray[Any]) -> NDArray[Any]:
            position = next(positions)
            changes = [resizing.get((position, d), (1, 0)) for d in range(example.ndim)]
            shape = [f * n + more for n, (f, more) in zip(example.shape, changes, strict=True)]
            # 1 and 2, since an input may be indices.
            values = (
                random.integers(1, 3, shape)
                if self.made_up
                else random.choice(example.ravel(), shape)
            )
            return values.astype(example.dtype)

        return list(mapped(drawn, self.examples))


@dataclass
class Recording:
    call: Call
    state: list[tuple[str, door.Operand, bool]]
    recorder: Recorder  # which keeps the storages' addresses valid


class Note(NamedTuple):
    """What lua/luatorch/tools/decisions.lua saw where custom code chose."""

    kind: str
    value: Any
    layer: int
    place: str


class Subject:
    """A copy of a model, in evaluation mode. Each run has its own copy of that."""

    def __init__(self, model: LuaObject, dtype: np.dtype[Any]) -> None:
        self.tool = model._bridge.module("luatorch.tools.trial")
        self.type = "torch.DoubleTensor" if dtype == np.float64 else "torch.FloatTensor"
        self.model, _, undefined = self.tool["prepare"](model, self.type)
        self.undefined: list[tuple[Any, Any]] = [tuple(pair) for pair in undefined]

    def _input(self, inputs: list[Any]) -> Any:
        tensors = mapped(lambda array: TensorHandle._from_array(array.copy()), inputs)
        return tensors[0] if len(tensors) == 1 else tensors

    def outputs(self, inputs: list[Any], times: int = 1) -> list[Any]:
        """What the model returns in that many calls, one after the other, as arrays."""
        model, outputs = self.tool["copy"](self.model)[0], []
        for _ in range(times):
            output = plain(self.tool["run"](model, self._input(inputs), self.type))
            outputs.append(
                mapped(
                    lambda x: TensorHandle.numpy(x).copy() if isinstance(x, TensorHandle) else x,
                    output,
                )
            )
        return outputs

    def accepts(self, inputs: list[Any]) -> bool:
        try:
            self.outputs(inputs)
        except LuaError:
            return False
        return True

    def notes(self, inputs: list[Any], ignored: list[int]) -> tuple[dict[str, Note], int]:
        """Those of one run, even if it fails, and how many elements its layers put out."""
        run = self.model._bridge.module("luatorch.tools.watched")["run"]
        notes, elements, problem = run(self.model, self._input(inputs), self.type, ignored)
        if problem:
            raise ConversionError(f"a function of its layers cannot be followed: {problem}")
        return {text_of(name): Note(*note) for name, note in notes.items()}, elements

    def record(self, inputs: list[Any]) -> Recording:
        model, numbers, _ = self.tool["copy"](self.model)
        state, given = [tuple(part) for part in self.tool["state"](model)], self._input(inputs)
        named = [(name, door.operand(view._address), learnt) for name, view, learnt in state]
        recorder = Recorder([*leaves(given), *(view for _, view, _ in state)])
        call = recorder.enter(0, model, given)

        def enter(*arguments: Any) -> None:
            recorder.enter(*arguments)

        listener = {"enter": enter, "leave": recorder.leave, "touch": recorder.touch}
        with door.observing(recorder):
            output = self.tool["run"](model, given, self.type, numbers, listener)
        recorder.leave(output)
        return Recording(call, named, recorder)
