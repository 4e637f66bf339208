"""The one place where values are converted; lua/luatorch/bridge/transfer.lua is the other half.

Only nil, booleans, numbers and strings pass through lupa. A message is a string with one letter
for the kind of each value, and the values. Any other object stays where it is and crosses as a
number, so Python holds no wrapper of lupa's, and closing a runtime really frees it.
"""

import functools
import itertools
import os
import weakref
from collections import deque
from collections.abc import Iterable, Mapping, MutableSequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._lua.objects import LuaObject, State
from luatorch._native import dlpack
from luatorch._native.handles import GeneratorHandle, Handle, StorageHandle, TensorHandle, can_share

PLAIN, NEGATIVE_ZERO, INTEGER_TEXT, LUA_OBJECT, PYTHON_OBJECT = b".z#op"
TENSOR, STORAGE, GENERATOR, NATIVE = b"TSGn"
FUNCTION, INSTANCE, TABLE, LIST_CONTENTS, DICT_CONTENTS = b"fit[{"

_LARGEST_EXACT = 2**53
# LuaJIT's limit. lupa pushes strings unprotected, so a longer one would end the process.
_LONGEST_STRING = 0x7FFFFF00 - 1


def as_bytes(text: str | bytes) -> bytes:
    """The bytes of a string that came from Lua, or is going there."""
    return text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")


@functools.cache
def _handle_class(kind: int) -> type[Handle]:
    if kind != TENSOR:
        return StorageHandle if kind == STORAGE else GeneratorHandle
    # Most scripts never hand Python a tensor, and start sooner without this import.
    from luatorch._tensor import Tensor

    return Tensor


def _exact_number(value: int) -> float:
    if value.bit_length() > 1023 or float(value) != value:
        raise OverflowError(
            f"a Lua number cannot hold this {value.bit_length()}-bit integer exactly: "
            "pass it as a float, a string or an element of an int64 array"
        )
    return float(value)


def _fitting_string(text: bytes) -> bytes:
    if len(text) > _LONGEST_STRING:
        raise OverflowError(
            f"a Lua string holds less than 2 GiB, but this has {len(text)} bytes: "
            "pass it as an array of uint8"
        )
    return text


def _array_of(producer: Any) -> Any:
    try:
        if dlpack.is_on_gpu(producer):
            from luatorch._tensor import NAMESPACE

            return NAMESPACE["from_dlpack"](producer)
        return dlpack.array_of(producer)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"Lua cannot share this {type(producer).__name__}: {error}") from None


def _tensor_for(array: NDArray[Any]) -> TensorHandle:
    if can_share(array) or not array.size:
        return TensorHandle._from_array(array)
    return TensorHandle._sealed_copy(array)


class Ledger:
    """The objects that one runtime and Python have lent each other."""

    def __init__(self) -> None:
        self.classes: dict[type, str] = {}
        self.abandoned: deque[int] = deque()  # the numbers of LuaObjects that were collected
        self._borrowed = weakref.WeakValueDictionary[int, LuaObject]()
        self._handles = weakref.WeakValueDictionary[int, Handle]()
        self._lent: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}  # by id()
        self._counter = itertools.count(1)
        self.has_lent = False  # any object, since Lua last collected for Python's sake

    def lend(self, value: Any) -> int:
        if id(value) not in self._numbers:
            number = next(self._counter)
            self._lent[number], self._numbers[id(value)] = value, number
        return self._numbers[id(value)]

    def take_back(self, numbers: bytes) -> list[Any]:
        values = [self._lent.pop(int(number)) for number in numbers.split()]
        for value in values:
            del self._numbers[id(value)]
        return values

    def give_back(self) -> bytes | None:
        """The numbers of the Lua values that Python no longer holds."""
        if not self.abandoned:
            return None
        numbers = [self.abandoned.popleft() for _ in range(len(self.abandoned))]
        return b" ".join(b"%d" % number for number in numbers if number not in self._borrowed)

    def remember(self, handle: Handle) -> Handle:
        """The one Python object that stands for a native object."""
        return self._handles.setdefault(handle._address, handle)

    def class_name(self, value: Any) -> str | None:
        return next(filter(None, map(self.classes.get, type(value).__mro__)), None)

    def receive(
        self, bridge: State, returned: bytes | None, kinds: bytes, *values: Any
    ) -> list[Any]:
        """The values of a message from Lua."""
        received = [self._value(bridge, *entry) for entry in zip(kinds, values, strict=True)]
        if returned:
            self.take_back(returned)
        return received

    def _value(self, bridge: State, kind: int, value: Any) -> Any:
        if kind == PLAIN:
            if type(value) is bytes:
                try:
                    return value.decode()
                except UnicodeDecodeError:
                    return value
            return float(value) if type(value) is int and abs(value) > _LARGEST_EXACT else value
        if kind == LUA_OBJECT:
            return self._borrowed.get(value) or self._borrow(bridge, value)
        if kind == PYTHON_OBJECT:
            return self._lent[value]
        if kind == NEGATIVE_ZERO:
            return -0.0
        if kind == INTEGER_TEXT:
            return int(value)
        return self.remember(_handle_class(kind)._own(value))

    def _borrow(self, bridge: State, number: int) -> LuaObject:
        borrowed = self._borrowed[number] = LuaObject(bridge, number)
        return borrowed


class Message:
    """Values on their way to Lua. It keeps alive what they refer to."""

    def __init__(self, ledger: Ledger, values: Iterable[Any]) -> None:
        self.kinds = bytearray()
        self.values: list[Any] = []
        self._ledger = ledger
        self._kept: list[Any] = []
        self._loans: list[tuple[int, Any, str | None]] = []
        self._containers: list[Any] = []
        self._table_numbers: dict[int, int] = {}  # by id()
        self._add_all(values)
        # The list grows as it is read, so no depth of nesting needs recursion.
        for container in self._containers:
            self._add_contents(container)
        # Last, so that a value that cannot be converted leaves nothing lent.
        for position, value, class_name in self._loans:
            number = ledger.lend(value)
            self.values[position] = as_bytes(f"{number} {class_name}") if class_name else number

    def _add_all(self, values: Iterable[Any]) -> None:
        for value in values:
            kind, converted = self._entry(value)
            self.kinds.append(kind)
            self.values.append(converted)

    def _add_contents(self, container: Any) -> None:
        mapping = isinstance(container, Mapping)
        if mapping and any(key is None or key != key for key in container):
            raise ValueError("None and NaN cannot be keys of a Lua table")
        contents = list(itertools.chain.from_iterable(container.items()) if mapping else container)
        self.kinds.append(DICT_CONTENTS if mapping else LIST_CONTENTS)
        self.values.append(len(contents))
        self._add_all(contents)

    def _entry(self, value: Any) -> tuple[int, Any]:
        if value is None or type(value) in (bool, float):
            return PLAIN, value
        if type(value) in (str, bytes):
            return PLAIN, _fitting_string(as_bytes(value))
        if type(value) is int:
            return PLAIN, _exact_number(value)
        self._kept.append(value)
        if isinstance(value, LuaObject):
            if value._bridge.ledger is not self._ledger:
                raise ValueError("a Lua value belongs to one runtime, and cannot enter another")
            return LUA_OBJECT, value._number
        self._ledger.has_lent = True
        if isinstance(value, Handle):
            if isinstance(value, TensorHandle) and type(value) is not TensorHandle:
                self._ledger.remember(value)
            return NATIVE, value._address
        if isinstance(value, np.ndarray):
            return self._entry(_tensor_for(value) if value.ndim else value[()])
        return self._other_entry(value)

    def _other_entry(self, value: Any) -> tuple[int, Any]:
        if class_name := self._ledger.class_name(value):
            self._loans.append((len(self.values), value, class_name))
            return INSTANCE, None
        for kinds, convert in _CONVERSIONS:
            if isinstance(value, kinds):
                return self._entry(convert(value))
        # Not any Sequence: one that is like a string contains itself without end.
        if isinstance(value, Mapping | MutableSequence | tuple | range):
            if id(value) not in self._table_numbers:
                self._containers.append(value)
                self._table_numbers[id(value)] = len(self._containers)
            return TABLE, self._table_numbers[id(value)]
        if hasattr(type(value), "__dlpack__"):
            return self._entry(_array_of(value))
        if callable(value):
            self._loans.append((len(self.values), value, None))
            return FUNCTION, None
        raise TypeError(
            f"Lua has no counterpart for a Python {type(value).__name__}; "
            "Runtime.register_class can give it one"
        )


_CONVERSIONS: tuple[tuple[Any, Any], ...] = (
    (np.bool_, bool),
    (int | np.integer, int),
    (float | np.floating, float),
    (str, as_bytes),
    (bytes | bytearray | memoryview, lambda value: memoryview(value).tobytes()),
    (os.PathLike, os.fsencode),
)
