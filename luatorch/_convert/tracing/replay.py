"""Goes through the recordings of all trials in step, and builds the nodes."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from luatorch._convert.graph.builder import Builder, replaced
from luatorch._convert.graph.nodes import Node, Scope, leaves, mapped, nodes_in
from luatorch._convert.graph.sizes import SizeDependent, merged, product
from luatorch._convert.source import text_of
from luatorch._convert.tracing import layer_kernels, loops, rules, tensor_kernels
from luatorch._convert.tracing.memory import Memory, Place
from luatorch._convert.tracing.recording import RANDOM, Call, Kernel, Sighting
from luatorch._convert.tracing.tensor_kernels import Result, Untraceable
from luatorch._lua.objects import LuaObject
from luatorch._native import door, library
from luatorch._native.handles import TensorHandle

TRANSLATIONS = tensor_kernels.TRANSLATIONS | layer_kernels.TRANSLATIONS
SIZE_DEPENDENT = "its steps change with the sizes of its input"


def _zipped(values: Sequence[Any]) -> Any:
    """One structure for those of all trials, with a Place for each tensor."""
    first = values[0]
    if isinstance(first, Sighting):
        if not all(isinstance(value, Sighting) for value in values):
            raise SizeDependent
        return Place.of(values)
    if isinstance(first, list | tuple | dict):
        if any(type(value) is not type(first) or len(value) != len(first) for value in values):
            raise SizeDependent
        if isinstance(first, dict):
            return {key: _zipped([value.get(key) for value in values]) for key in first}
        return type(first)(map(_zipped, zip(*values, strict=True)))
    return merged(values) if isinstance(first, int | float) else first


def _places(structure: Any) -> list[Place]:
    return [leaf for leaf in leaves(structure) if isinstance(leaf, Place) and leaf.shape]


def _calls(call: Call) -> Iterator[Call]:
    yield call
    for step in call.steps:
        if isinstance(step, Call):
            yield from _calls(step)


def _storages(structure: Any) -> set[int]:
    return {leaf.operand.storage for leaf in leaves(structure) if isinstance(leaf, Sighting)}


def _written(call: Call) -> set[int]:
    kernels = (step for each in _calls(call) for step in each.steps if isinstance(step, Kernel))
    return _storages([kernel.results for kernel in kernels])


def _drop_unread(root: Call) -> None:
    """What is kept for the backward pass may be kept in another way at another size."""
    calls = list(_calls(root))
    read = _storages([[call.input, call.output] for call in calls])
    for step in (step for call in calls for step in call.steps if isinstance(step, Kernel)):
        read |= _storages(step.arguments) - _storages(step.results)
    for call in calls:
        call.steps = [x for x in call.steps if isinstance(x, Call) or _storages(x.results) & read]


class Replay:
    def __init__(self, calls: Sequence[Call], tool: Any) -> None:
        self._calls, self._tool = calls, tool
        for call in calls:
            _drop_unread(call)
        # A helper that a layer makes anew in some trials counts as part of that layer in all.
        self._common = set.intersection(*({x.number for x in _calls(call)} for call in calls))
        self.builder = Builder(Scope(None, ""))
        self.memory = Memory(self.builder, self._field_name)
        self.layers: dict[Scope, LuaObject] = {}
        self.scopes: dict[int, Scope] = {}  # a call of each layer, by its number
        self.own_gradients: set[str] = set()  # the classes that have a backward pass of their own
        self._parameter_storages: set[int] = set()

    def _place(self, tensor: TensorHandle) -> Place:
        """For a tensor of the first trial's model, which the others have alike."""
        return Place.of([Sighting(door.operand(tensor._address), None)] * len(self._calls))

    def _read_field(self, tensor: TensorHandle) -> Node:
        return self.memory.read(self._place(tensor))

    def _field_name(self, storage: int) -> str | None:
        fields = sorted(self.layers[self.builder.scope].items(), key=lambda pair: str(pair[0]))
        for name, value in fields:
            if isinstance(value, TensorHandle) and value._header.storage == storage:
                return name if isinstance(name, str) and name != "output" else None
        return None

    def declare(self, name: str, operand: door.Operand, array: Any, learnt: bool) -> None:
        """Names a tensor of the model's state. One that shares the memory of another has none."""
        place = Place.of([Sighting(operand, None)] * len(self._calls))
        self._parameter_storages.add(place.storage)
        if not self.memory.is_written(place) or not place.view.is_dense:
            role = "statistic" if name.startswith("running_") else "learnt" if learnt else "frozen"
            self.memory.write(place, self.builder.tensor(array, name, role=role))

    def run(self) -> tuple[Scope, Any, Any]:
        """The model's scope, its input and its output."""

        def start(place: Place) -> Node:
            node = self.builder.op("input", shape=place.shape, dtype=place.dtype)
            self.memory.write(place, node)
            return node

        given = mapped(start, _zipped([call.input for call in self._calls]))
        scope, output = self._call(self._calls, None)
        return scope, given, output

    def _value(self, leaf: Any) -> Any:
        if not isinstance(leaf, Place):
            return leaf
        return self.memory.read(leaf) if leaf.shape else None

    def _scope(self, call: Call, parent: Scope | None) -> Scope:
        layer = call.layer
        kind, stock, key, name, plain = self._tool["describe"](
            layer, parent and self.layers[parent]
        )
        key = text_of(key) if isinstance(key, bytes) else key
        scope = Scope(parent, text_of(kind), stock, key, name and text_of(name))
        self.layers[scope], self.scopes[call.number] = layer, scope
        only_delegates = call.steps and all(isinstance(step, Call) for step in call.steps)
        if not (plain or only_delegates) or stock in rules.OWN_GRADIENT:
            self.own_gradients.add(scope.kind)
        return scope

    def _call(self, calls: Sequence[Call], parent: Scope | None) -> tuple[Scope, Any]:
        builder, outer = self.builder, self.builder.scope
        scope = self._scope(calls[0], parent)
        try:
            input_places = _zipped([call.input for call in calls])
            output_places = _zipped([call.output for call in calls])
        except SizeDependent:
            raise Untraceable(scope) from None
        given = mapped(self._value, input_places)
        builder.scope, scope.arguments = scope, list(nodes_in(given))
        for place, node in zip(_places(input_places), scope.arguments, strict=True):
            self.memory.remember(place, node)
        try:
            output = self._by_rule(calls[0], given, output_places)
            output = self._by_tracing(calls, output_places) if output is None else output
        except Untraceable as error:
            # A table whose length varies is the fault of the nearest custom layer, if any.
            is_table = isinstance(error.args[0], Scope)
            if is_table and scope.stock:
                raise
            builder.scope, reason = scope, SIZE_DEPENDENT if is_table else str(error)
            output = self._opaque(calls[0], given, output_places, reason)
        builder.scope, scope.results = outer, list(nodes_in(output))
        for place, node in zip(_places(output_places), scope.results, strict=True):
            self.memory.remember(place, node)
            if scope.name and len(scope.results) == 1 and node.op != "tensor":
                node.name = node.name or scope.name
        return scope, output

    def _adopt(self, call: Call, places: Any, values: Sequence[Node]) -> Any:
        """Takes the values as the results of a call whose kernels were not followed."""
        written, outputs = _written(call), _places(places)
        inputs = _storages(call.input)
        for storage in written - self._parameter_storages - {place.storage for place in outputs}:
            self.memory.lose(storage, f"it uses work space of {self.builder.scope.title}")
        for place, value in zip(outputs, values, strict=True):
            if place.storage in written or place.storage not in inputs:
                self.memory.write(place, value)
        remaining = iter(values)
        return mapped(lambda x: next(remaining) if _places(x) else None, places)

    def _by_rule(self, call: Call, given: Any, place: Any) -> Any:
        rule = rules.RULES.get(self.builder.scope.stock)
        if not rule or not isinstance(place, Place):
            return None
        try:
            value = rule(
                self.builder, rules.Fields(call.layer, self._read_field), given, place.shape
            )
        except (TypeError, ValueError, LookupError, AttributeError) as error:  # fields from a file
            raise Untraceable(f"its fields or its input are not as expected ({error})") from None
        if value is None:
            return None
        value = self.builder.cast(self.builder.reshape(value, place.shape), place.dtype)
        return self._adopt(call, place, [value])

    def _opaque(self, call: Call, given: Any, places: Any, reason: str) -> Any:
        listed = call.layer.parameters()
        tensors = list(listed[0]) if isinstance(listed, tuple) and listed[0] else []
        arguments = given, [self._read_field(tensor) for tensor in tensors]
        results = [(place.shape, place.dtype) for place in _places(places)]
        values = self.builder.several(
            "layer", results, *arguments, reason=reason, count=len(results)
        )
        return self._adopt(call, places, values)

    def _steps(self, call: Call, leaks: list[str]) -> Iterator[Kernel | Call]:
        if call.leak:
            leaks.append(call.leak)
        for step in call.steps:
            if isinstance(step, Call) and step.number not in self._common:
                yield from self._steps(step, leaks)
            else:
                yield step

    def _by_tracing(self, calls: Sequence[Call], places: Any) -> Any:
        scope, leaks = self.builder.scope, list[str]()
        trials = [list(self._steps(call, leaks)) for call in calls]
        if leaks and scope.stock not in rules.ONLOOKERS:
            raise Untraceable(leaks[0])
        if not scope.stock and len({frozenset(call.asides - {None}) for call in calls}) > 1:
            raise Untraceable(SIZE_DEPENDENT)
        if not scope.stock and isinstance(places, Place):
            for rhythm in loops.rhythms(trials, places.shape):
                if value := self._loop(trials, rhythm, places):
                    return self._adopt(calls[0], places, [value])
        labels = [[x.name if isinstance(x, Kernel) else x.number for x in each] for each in trials]
        if any(each != labels[0] for each in labels):
            raise Untraceable(SIZE_DEPENDENT)
        try:
            for steps in zip(*trials, strict=True):
                if isinstance(steps[0], Kernel):
                    self._kernel(steps)
                else:
                    self._call(steps, scope)
        except SizeDependent:
            raise Untraceable(SIZE_DEPENDENT) from None
        output = mapped(self._value, places)
        for node in nodes_in(output):
            if node.flaw and node.flaw.scope is scope:
                raise Untraceable(node.flaw.options["reason"])
        return output

    def _loop(
        self, trials: Sequence[Sequence[Any]], rhythm: loops.Rhythm, place: Place
    ) -> Node | None:
        builder, undo, marks = self.builder, self.memory.checkpoint(), []
        first, builder.keeps_fills = len(builder.made), True
        try:
            for position in range(rhythm.start + loops.ROUNDS * rhythm.period):
                if position >= rhythm.start and (position - rhythm.start) % rhythm.period == 0:
                    marks.append(len(builder.made))
                if len({steps[position].name for steps in trials}) > 1:
                    raise loops.Irregular
                self._kernel([steps[position] for steps in trials])
            view = place.view._replace(sizes=replaced(place.shape, rhythm.axis, loops.ROUNDS))
            marks.append(len(builder.made))
            stack = self.memory.read(dataclasses.replace(place, view=view))
            return loops.rolled(builder, marks, stack, place.shape)
        except (loops.Irregular, SizeDependent):
            undo()
            return None
        finally:
            builder.keeps_fills = False
            for node in builder.made[first:]:
                node.op = "full" if node.op == "filled" else node.op

    def _translated(self, name: str, arguments: list[Any], results: dict[int, Place]) -> Any:
        if name not in TRANSLATIONS:
            is_random = "G" in library.signature(name)[0]
            unknown = f"it calls the kernel {name}, which has no counterpart"
            raise Untraceable(RANDOM if is_random else unknown)
        for position, argument in enumerate(arguments):
            if position in results:
                before = functools.partial(self._value, argument)
                arguments[position] = Result(results[position].shape, argument.dtype, before)
            else:
                arguments[position] = mapped(self._value, argument)
        return TRANSLATIONS[name](self.builder, *arguments)

    def _kernel(self, kernels: Sequence[Kernel]) -> None:
        builder, name = self.builder, kernels[0].name
        arguments = _zipped([list(kernel.arguments) for kernel in kernels])
        results: dict[int, Place] = _zipped([kernel.results for kernel in kernels])
        for position in results:
            self.memory.notice(arguments[position])
        reason = f"it uses work space of the kernel {name}"
        try:
            values = self._translated(name, arguments, results) if _places(results) else ()
        except Untraceable as error:
            values, reason = (), str(error)
        values = values if isinstance(values, tuple) else (values,)
        given = dict(zip(library.written(name), values, strict=False))
        for position, place in results.items():
            value = given.get(position)
            if not place.shape or (position in given and value is None):
                continue
            if value is None or product(value.shape) != product(place.shape):
                value = builder.flawed(reason, place.shape, place.dtype)
            self.memory.write(place, builder.cast(builder.reshape(value, place.shape), place.dtype))
