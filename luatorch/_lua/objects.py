"""Lua tables, functions and userdata as Python holds them."""

import functools
from collections.abc import Iterator
from numbers import Integral
from typing import Any, NoReturn, Protocol

_BATCH = 2000


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _position(index: Any, count: int) -> int:
    """Where Lua has the layer that Python means."""
    if not -count <= index < count:
        raise IndexError(f"index {index} is out of range for {count} layers")
    return int(index) % count + 1


class State(Protocol):
    """What a Lua value needs of its Lua state. `Bridge` describes each of these."""

    ledger: Any
    lock: Any

    @property
    def closed(self) -> bool: ...
    def call(self, function: Any, *arguments: Any) -> Any: ...
    def operate(self, operation: str, *arguments: Any) -> Any: ...
    def results_of(self, operation: str, *arguments: Any) -> list[Any]: ...
    def module(self, name: str) -> Any: ...


class LuaObject:
    """A reference to a Lua value. Indexing, calling and `len` do what they do in Lua.

    An attribute is a field; a method comes bound to its object. One Lua value has one LuaObject.
    An nn container is a sequence of its layers, which count from 0 as in PyTorch.
    """

    __module__ = "luatorch"
    __slots__ = ("__weakref__", "_bridge", "_number")
    _bridge: State
    _number: int

    def __init__(self, bridge: State, number: int) -> None:
        self._bridge = bridge
        self._number = number

    def __del__(self) -> None:
        self._bridge.ledger.abandoned.append(self._number)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        """Keyword arguments make one table, which comes last."""
        return self._bridge.call(self, *arguments, *([options] if options else ()))

    def _layers_for(self, key: Any) -> Any:
        """The list of a container's layers, if `key` is meant for it."""
        return self._bridge.operate("layers", self) if isinstance(key, Integral | slice) else None

    def __getitem__(self, key: Any) -> Any:
        if (layers := self._layers_for(key)) is None:
            return self._bridge.operate("get", self, key)
        if not isinstance(key, slice):
            return layers[_position(key, len(layers))]
        if self._bridge.module("torch")["type"](self) != "nn.Sequential":
            return list(layers)[key]
        part = self._bridge.module("nn")["Sequential"]()
        for layer in list(layers)[key]:
            part.add(layer)
        return part

    def __setitem__(self, key: Any, value: Any) -> None:
        if (layers := self._layers_for(key)) is None:
            self._bridge.operate("set", self, key, value)
        elif "forwardnodes" in self:
            raise TypeError("a graph's nodes hold its layers: change them with its method replace")
        elif value is None:
            self.remove(_position(key, len(layers)))
        else:
            layers[_position(key, len(layers))] = value

    def __delitem__(self, key: Any) -> None:
        self[key] = None

    def __contains__(self, key: Any) -> bool:
        if isinstance(key, LuaObject) and (layers := self._layers_for(0)) is not None:
            return key in list(layers)
        return self._bridge.operate("get", self, key) is not None

    def __getattr__(self, name: str) -> Any:
        # Libraries probe for protocols under such names, which no Lua value implements.
        if name in self.__slots__ or (name.startswith("_") and name.endswith("_")):
            raise AttributeError(name)
        value, is_method = self._bridge.operate("attribute", self, name)
        if value is None:
            raise AttributeError(f"{self!r} has no field {name!r}")
        return functools.partial(value, self) if is_method else value

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__slots__:
            object.__setattr__(self, name, value)
        else:
            self[name] = value

    def __delattr__(self, name: str) -> None:
        del self[name]

    def __dir__(self) -> list[str]:
        fields = self._bridge.operate("field_names", self)
        return [*fields.split(), "items", "keys", "to_python"]

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return int(self._bridge.operate("length", self))

    def __iter__(self) -> Iterator[Any]:
        """The values at 1 to `#table`, or a container's layers."""
        values: LuaObject = self._layers_for(0) or self
        return LuaObject._between(values, 1, len(values))

    def __reversed__(self) -> Iterator[Any]:
        items: list[Any] = list(self)
        return iter(items[::-1])

    def __str__(self) -> str:
        return _text(self._bridge.operate("tostring", self))

    def __repr__(self) -> str:
        if self._bridge.closed:
            return "<Lua value of a closed runtime>"
        return _text(self._bridge.operate("label", self))

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Lua value cannot be pickled or copied; see to_python() and torch.save")

    def _between(self, first: int, last: int) -> Iterator[Any]:
        for start in range(first, last + 1, _BATCH):
            yield from self._bridge.results_of("slice", self, start, min(start + _BATCH - 1, last))

    def items(self) -> Iterator[tuple[Any, Any]]:
        """Every key with its value, as `pairs` gives them."""
        entries = iter(self._bridge.operate("entries", self))
        return zip(entries, entries, strict=True)

    def keys(self) -> list[Any]:
        """Every key, so that `dict(table)` and `**table` work."""
        return [key for key, _ in self.items()]

    def to_python(self) -> Any:
        """A deep copy of a table: a list where the keys are 1 to n, and otherwise a dict.

        Tensors are shared. Functions and objects of a Torch class inside it stay Lua objects.
        """
        copies: dict[LuaObject, Any] = {}
        unfilled: list[tuple[Any, dict[Any, Any]]] = []

        def start(table: LuaObject) -> Any:
            pairs = list(table.items())
            entries = dict(pairs)
            if len(entries) < len(pairs):
                raise ValueError("a dict cannot tell the keys true and 1, or false and 0, apart")
            is_list = all(type(key) is int and 1 <= key <= len(entries) for key in entries)
            copies[table] = [None] * len(entries) if is_list else {}
            unfilled.append((copies[table], entries))
            return copies[table]

        root = start(self)
        for copy, entries in unfilled:
            for key, value in entries.items():
                if isinstance(value, LuaObject):
                    if value in copies:
                        value = copies[value]
                    elif self._bridge.operate("is_plain_table", value):
                        value = start(value)
                copy[key - 1 if isinstance(copy, list) else key] = value
        return root
