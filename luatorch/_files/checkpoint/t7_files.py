"""Python's values in a .t7 file, such that they come back as they were.

The file's object is their natural form in Lua, and is all that Torch7 reads. What that form loses
(None, order, tuples, the shape of a 0-d tensor) follows it as a note in JSON. A note is None for a
value that needs none, and otherwise a list that starts with the name of a kind.
"""

import json
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._files import t7
from luatorch._lua.objects import LuaObject, State
from luatorch._lua.transfer import as_bytes
from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.shapes import Size
from luatorch.nn import LuaModule, Module, Parameter

_MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_SEQUENCES: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, Size)}
_LARGEST_EXACT = 2**53


def _as_text(text: str | bytes) -> str:
    return as_bytes(text).decode(errors="surrogateescape")


def _from_lua(key: Any) -> Any:
    """A string as it comes back from Lua: bytes, unless it is valid UTF-8."""
    try:
        return as_bytes(key).decode() if isinstance(key, str) else key
    except UnicodeDecodeError:
        return as_bytes(key)


def _plain_note(value: Any) -> Any:
    kind = type(value)
    if value is None or kind is bool:
        return None
    if kind is int:
        return ["int"] if abs(value) > _LARGEST_EXACT else None
    if kind is float:
        return ["float"] if value.is_integer() else None
    if kind in (str, bytes):
        return None if _from_lua(_as_text(value)) == value else [kind.__name__]
    if isinstance(value, np.bool_ | np.integer | np.floating):
        return ["scalar", value.dtype.str]
    advice = "; save its state_dict()" if isinstance(value, Module) else ""
    raise TypeError(f"a .t7 file cannot hold a Python {kind.__name__}{advice}")


class _Parting:
    """Parts values into their forms in Lua and their notes."""

    def __init__(self) -> None:
        self.bridge: State | None = None  # the state of the Lua values, if there are any
        self._forms: dict[int, Any] = {}  # by id(); None while a container's is being made

    def part(self, value: Any) -> tuple[Any, Any]:
        value = value.lua if isinstance(value, LuaModule) else value
        if isinstance(value, LuaObject):
            self.bridge = value._bridge
            return value, None
        if isinstance(value, np.ndarray):
            return np.atleast_1d(value), ["ndarray", value.shape, value.dtype.str]
        if id(value) in self._forms:
            if self._forms[id(value)] is None:
                raise ValueError("a .t7 file cannot hold a Python container that holds itself")
            return self._forms[id(value)], ["again"]
        parter = self._parter_for(value)
        if parter is None:
            return value, _plain_note(value)
        self._forms[id(value)] = None
        self._forms[id(value)], note = parter(value)
        return self._forms[id(value)], note

    def _parter_for(self, value: Any) -> Callable[[Any], tuple[Any, Any]] | None:
        if type(value) in _MAPPINGS.values():
            return self._mapping
        if type(value) in _SEQUENCES.values():
            return self._sequence
        return self._tensor if isinstance(value, Tensor) else None

    def _tensor(self, x: Tensor) -> tuple[Any, Any]:
        is_bool, kind = x.dtype is dtypes.boolean, "Parameter" if type(x) is Parameter else "Tensor"
        is_plain = kind == "Tensor" and x.dim() and x.numel() and not (is_bool or x.requires_grad)
        return x.detach(), None if is_plain else [kind, tuple(x.shape), is_bool, x.requires_grad]

    def _sequence(self, values: Any) -> tuple[Any, Any]:
        parts = [self.part(value) for value in values]
        forms, notes = [form for form, _ in parts], [note for _, note in parts]
        is_plain = type(values) is list and not any(notes) and all(f is not None for f in forms)
        return forms, None if is_plain else [type(values).__name__, notes]

    def _mapping(self, values: Any) -> tuple[Any, Any]:
        forms, entries = {}, []
        for key, value in values.items():
            key_note = _plain_note(key)
            plain = key.item() if isinstance(key, np.generic) else key
            plain = _as_text(plain) if isinstance(plain, bytes) else plain
            if plain in forms:
                raise ValueError(f"Lua cannot tell the key {key!r} from the same one as text")
            forms[plain], note = self.part(value)
            entries.append([plain, key_note, note])
        return forms, [type(values).__name__, entries]


_PLAIN: dict[str, Callable[..., Any]] = {
    "int": int,
    "float": float,
    "str": _as_text,
    "bytes": as_bytes,
    "scalar": lambda value, dtype: np.dtype(dtype).type(value),
}


def _entry(form: Any, key: Any) -> Any:
    if isinstance(form, dict):
        return form.get(_from_lua(key))
    return form[int(key) - 1] if key in range(1, len(form) + 1) else None


def _joined(form: Any, note: Any, done: dict[int, Any]) -> Any:
    if note is None or note == ["again"]:
        return done.get(id(form), form)
    kind, *details = note
    if kind in _PLAIN:
        return _PLAIN[kind](form, *details)
    if kind in _SEQUENCES:
        items = (_joined(_entry(form, i), inner, done) for i, inner in enumerate(details[0], 1))
        value = _SEQUENCES[kind](list(items))
    elif kind in _MAPPINGS:
        value = _MAPPINGS[kind]()
        for key, key_note, inner in details[0]:
            value[_joined(_from_lua(key), key_note, {})] = _joined(_entry(form, key), inner, done)
    elif kind == "ndarray":
        value = form.numpy().reshape(details[0]).astype(details[1], copy=False)
    else:
        shape, is_bool, requires_grad = details
        value = (form.bool() if is_bool else form).reshape(shape).detach()
        value = (Parameter(value, False) if kind == "Parameter" else value).requires_grad_(
            requires_grad
        )
    done[id(form)] = value
    return value


def write(value: Any, path: str) -> None:
    parting = _Parting()
    form, note = parting.part(value)
    t7.save(form, path, parting.bridge, note and json.dumps(note, separators=(",", ":")))


def read(path: str, trusted: bool) -> Any:
    form, note = t7.load_with_note(path, trusted, None)
    try:
        return _joined(form, json.loads(note or "null"), {})
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"cannot load <{path}>: its note for Python is damaged") from error
