"""Modules that hold others, or parameters, by number or by key."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any, Self

from luatorch._tensor import Tensor
from luatorch.nn._module import Module
from luatorch.nn._parameter import Parameter


class _OfModules(Module):
    @property
    def _held(self) -> dict[str, Any]:
        return self._modules

    def _put(self, key: str, value: Any) -> None:
        self.add_module(key, value)


class _OfParameters(_OfModules):
    @property
    def _held(self) -> dict[str, Any]:
        return self._parameters

    def _put(self, key: str, value: Any) -> None:
        self.register_parameter(key, Parameter(value) if type(value) is Tensor else value)

    def _child_lines(self) -> list[str]:
        return [
            f"({key}): Parameter containing: [{x.dtype} of size {'x'.join(map(str, x._shape))}]"
            for key, x in self._held.items()
        ]


class _List(_OfModules):
    def _key(self, index: Any) -> str:
        if not -len(self) <= (index := operator.index(index)) < len(self):
            raise IndexError(f"index {index} is out of range")
        # Lists are keyed by position, unless a Sequential was given names.
        key = str(index % len(self))
        return list(self._held)[int(key)] if isinstance(self, Sequential) else key

    def _renumber(self, values: list[Any]) -> None:
        self._held.clear()
        self.extend(values)

    def __len__(self) -> int:
        return len(self._held)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._held.values())

    def _sliced(self, part: slice) -> Any:
        return type(self)(list(self)[part])  # type: ignore[call-arg]

    def __getitem__(self, index: Any) -> Any:
        return self._sliced(index) if isinstance(index, slice) else self._held[self._key(index)]

    def __setitem__(self, index: int, value: Any) -> None:
        self._put(self._key(index), value)

    def __delitem__(self, index: Any) -> None:
        values = list(self)
        del values[index]
        self._renumber(values)

    def __iadd__(self, values: Iterable[Any]) -> Self:
        return self.extend(values)

    def __add__(self, values: Iterable[Any]) -> Any:
        joined = self[:0]
        return joined.extend([*self, *values])

    def append(self, value: Any) -> Self:
        free = (key for key in map(str, itertools.count(len(self))) if key not in self._held)
        self._put(next(free), value)
        return self

    def extend(self, values: Iterable[Any]) -> Self:
        for value in list(values):
            self.append(value)
        return self

    def insert(self, index: int, value: Any) -> Self:
        *values, added = self.append(value)
        values.insert(index, added)
        self._renumber(values)
        return self

    def pop(self, key: Any) -> Any:
        value = self[key]
        del self[key]
        return value


class Sequential(_List):
    """Feeds each module's output to the next. They are numbered from 0, or named by a dict."""

    def __init__(self, *args: Any) -> None:
        super().__init__()
        named = len(args) == 1 and isinstance(args[0], Mapping)
        for key, module in args[0].items() if named else enumerate(args):
            self.add_module(str(key), module)

    def _sliced(self, part: slice) -> "Sequential":
        return Sequential(dict(list(self._modules.items())[part]))

    def forward(self, input: Any) -> Any:
        for module in self._modules.values():
            input = module(input)
        return input


class ModuleList(_List):
    """A list whose modules are registered."""

    def __init__(self, modules: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(() if modules is None else modules)

    def _child_lines(self) -> list[str]:
        lines, first = [], 0
        for text, run in itertools.groupby(map(repr, self)):
            count = len(list(run))
            label = f"({first}-{first + count - 1}): {count} x" if count > 1 else f"({first}):"
            lines.append(f"{label} {text}")
            first += count
        return lines


class ParameterList(_List, _OfParameters):
    """A list whose tensors are registered as parameters."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(() if values is None else values)


class _Dict(_OfModules, MutableMapping[str, Any]):
    # A module is equal only to itself.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __len__(self) -> int:
        return len(self._held)

    def __iter__(self) -> Iterator[str]:
        return iter(self._held)

    def __getitem__(self, key: str) -> Any:
        return self._held[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._put(key, value)

    def __delitem__(self, key: str) -> None:
        del self._held[key]


class ModuleDict(_Dict):
    """A dict whose modules are registered."""

    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        self.update(modules or {})


class ParameterDict(_Dict, _OfParameters):
    """A dict whose tensors are registered as parameters. A plain dict is taken in sorted order."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self.update(sorted(parameters.items()) if type(parameters) is dict else parameters or {})
