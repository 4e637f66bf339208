"""Builds .t7 files without the code under test, including kinds that luatorch never writes.

A value becomes a list of tokens, (kind, contents), which can be changed before they are encoded.
"""

import struct
from dataclasses import dataclass, field

import numpy as np

ELEMENTS = {
    "Byte": "u1",
    "Char": "i1",
    "Short": "<i2",
    "Int": "<i4",
    "Long": "<i8",
    "Half": "<f2",
    "Float": "<f4",
    "Double": "<f8",
    "Cuda": "<f4",
}


@dataclass(eq=False)
class Raw:
    """A token among an object's parts."""

    kind: str
    contents: object


@dataclass(eq=False)
class Object:
    """`parts` are what the class's `write` stores: usually one dict of fields."""

    name: str
    parts: list = field(default_factory=list)
    version: int | None = 1


@dataclass(eq=False)
class Function:
    bytecode: bytes
    upvalues: list = field(default_factory=list)
    tag: int = 8


def storage(values, element="Float"):
    array = np.asarray(values, ELEMENTS[element.removeprefix("Cuda") or "Cuda"]).ravel()
    data = Raw("long", array.tolist()) if element.endswith("Long") else Raw("array", array)
    return Object(f"torch.{element}Storage", [Raw("long", [array.size]), data])


def view(stored, sizes, strides, offset=1, element="Float"):
    layout = [Raw("long", list(part)) for part in (sizes, strides, [offset])]
    return Object(f"torch.{element}Tensor", [Raw("int", len(sizes)), *layout, stored])


def tensor(values=(), element="Float"):
    array = np.ascontiguousarray(values)
    if not array.size:
        return view(None, [], [], element=element)
    strides = [step // array.itemsize for step in array.strides]
    return view(storage(array, element), array.shape, strides, element=element)


def layer(name, element="Float", version=1, **fields):
    """A module whose array fields are tensors."""
    fields = {"output": np.empty(0), "gradInput": np.empty(0)} | fields
    for key, value in fields.items():
        fields[key] = tensor(value, element) if isinstance(value, np.ndarray) else value
    return Object(name, [fields], version)


def _text(value):
    data = value.encode() if isinstance(value, str) else value
    return [("int", len(data)), ("array", np.frombuffer(data, "u1"))]


def _contents(value, seen):
    if isinstance(value, Object):
        if value.version is not None:
            yield from _text(f"V {value.version}")
        yield from _text(value.name)
        for part in value.parts:
            yield from tokens(part, seen)
    elif isinstance(value, Function):
        yield from _text(value.bytecode)
        yield from tokens(value.upvalues, seen)
    else:
        yield "int", len(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from tokens(key, seen)
            yield from tokens(item, seen)


def tokens(value, seen=None):
    seen = {} if seen is None else seen
    if isinstance(value, Raw):
        yield value.kind, value.contents
    elif value is None:
        yield "int", 0
    elif isinstance(value, bool):
        yield from [("int", 5), ("int", int(value))]
    elif isinstance(value, int | float):
        yield from [("int", 1), ("array", np.array([value], "<f8"))]
    elif isinstance(value, str | bytes):
        yield from [("int", 2), *_text(value)]
    else:
        tag = value.tag if isinstance(value, Function) else 4 if isinstance(value, Object) else 3
        known = id(value) in seen
        yield "int", tag
        if tag != 6:
            yield "int", seen.setdefault(id(value), len(seen) + 1)
        if not known:
            yield from _contents(value, seen)


def _line(kind, contents):
    if kind == "array" and contents.itemsize == 1:
        text = contents.tobytes()
    else:
        numbers = [contents] if kind == "int" else contents if kind == "long" else contents.tolist()
        text = " ".join(map(repr, numbers)).encode()
    return text + b"\n" if text else b""


def _packed(kind, contents, long_size):
    if kind == "long":
        return np.array(contents, "<i8").astype(f"<i{long_size}").tobytes()
    return struct.pack("<i", contents) if kind == "int" else contents.tobytes()


FORMATS = ("binary", "b32", "ascii", "crlf")


def encode(token_list, form="binary"):
    if form in ("binary", "b32"):
        return b"".join(_packed(*token, 4 if form == "b32" else 8) for token in token_list)
    text = b"".join(_line(*token) for token in token_list)
    return text.replace(b"\n", b"\r\n") if form == "crlf" else text


def dumps(value, form="binary"):
    return encode(tokens(value), form)
