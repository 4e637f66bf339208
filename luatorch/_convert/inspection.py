"""The tree of a file's layers or keys, as data and as text."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from luatorch._convert.source import Source, text_of

Node = dict[str, Any]

_FIELDS = """key name type summary missing parameters inputs returns output shape value length
    same_as too_deep omitted children"""
_LONGEST_LINE_VALUE = 60


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_json(value[name]) for name in _FIELDS.split() if name in value}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return text_of(value) if isinstance(value, bytes) else value


def _output_sizes(source: Source, input_shapes: Sequence[Sequence[int]]) -> Any:
    source.tool("walk")["require_model"](source.value)
    inputs = [np.ones(shape, np.float32) for shape in input_shapes]
    return source.tool("trial")["output_sizes"](source.value, inputs if inputs[1:] else inputs[0])


def tree_of(source: Source, limit: int, input_shapes: Sequence[Sequence[int]] = ()) -> Node:
    """With at most `limit` entries of each table, or all for 0."""
    sizes = _output_sizes(source, input_shapes) if input_shapes else None
    tree: Node = _as_json(source.tool("tree")(source.value, limit or math.inf, sizes).to_python())
    return tree


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _value_text(node: Node) -> str:
    value = node["value"]
    if node["type"] != "string":
        return str(value).lower()
    is_cut = len(value) > _LONGEST_LINE_VALUE
    return repr(value[:_LONGEST_LINE_VALUE]) + (f"... ({node['length']:,} bytes)" if is_cut else "")


def _description(node: Node) -> str:
    if "value" in node:
        return _value_text(node)
    parts = [node.get("summary") or node["type"]]
    if "name" in node:
        parts.append(repr(node["name"]))
    if "shape" in node:
        parts.append("x".join(map(str, node["shape"])))
    if node.get("missing"):
        parts.append("(missing class)")
    if node.get("parameters"):
        parts.append(f"[{_counted(node['parameters'], 'parameter', 'parameters')}]")
    if "length" in node:
        parts.append(f"[{_counted(node['length'], 'entry', 'entries')}]")
    if node.get("inputs"):
        parts.append(f"from {', '.join(node['inputs'])}")
    if "returns" in node:
        parts.append(f"returns {', '.join(node['returns'])}")
    if "output" in node:
        parts.append(f"=> {node['output']}")
    if "same_as" in node:
        parts.append(f"(the same as {node['same_as'] or 'the root'})")
    if node.get("too_deep"):
        parts.append("(too deep to show: use --key)")
    return " ".join(parts)


def printable(text: str) -> str:
    """Text from a file, which must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def lines_of(node: Node, margin: str = "") -> Iterator[str]:
    label = f"{node['key']}: " if "key" in node else ""
    yield margin + printable(label + _description(node))
    for child in node.get("children", ()):
        yield from lines_of(child, margin + "  ")
    if "omitted" in node:
        yield f"{margin}  ... and {node['omitted']:,} more"
