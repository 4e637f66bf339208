"""A node as a Python expression."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from luatorch._convert.graph.builder import WHOLE
from luatorch._convert.graph.nodes import Node

_COMPARING, _ADDING, _MULTIPLYING, _NEGATING, _RAISING, _ATOM = range(6)
_OPERATORS = {
    **{
        op: (sign, _COMPARING)
        for op, sign in zip(
            ("lt", "le", "gt", "ge", "eq", "ne"), ("<", "<=", ">", ">=", "==", "!="), strict=True
        )
    },
    "add": ("+", _ADDING),
    "sub": ("-", _ADDING),
    "pow": ("**", _RAISING),
    "mul": ("*", _MULTIPLYING),
    "div": ("/", _MULTIPLYING),
    "floordiv": ("//", _MULTIPLYING),
    "matmul": ("@", _MULTIPLYING),
}
_METHODS = """sum mean prod var std norm cumsum cumprod max min sort topk clamp detach flatten
    unsqueeze squeeze unfold size index_select gather index_copy index_add scatter scatter_add
    masked_fill masked_select triu tril"""
_SPREAD = ("reshape", "expand", "repeat", "permute")  # methods that take their sizes one by one
_IN_TORCH = """abs sign exp log log1p sqrt rsqrt reciprocal floor ceil trunc frac sin cos tan asin
    acos atan sinh cosh tanh sigmoid maximum minimum fmod remainder atan2 where cat stack"""
SPATIAL = """conv conv_transpose max_pool avg_pool adaptive_avg_pool adaptive_max_pool max_unpool"""
_TYPES = {"b1": "bool", "u1": "uint8", "i1": "int8", "i2": "short", "i4": "int", "i8": "long"}
_TYPES |= {"f2": "half", "f4": "float", "f8": "double"}
DEFAULTS: dict[str, Any] = {
    "padding": 0,
    "output_padding": 0,
    "dilation": 1,
    "groups": 1,
    "ceil_mode": False,
    "count_include_pad": True,
    "eps": 1e-5,
    "momentum": 0.1,
    "keepdim": False,
    "bias": True,
    "track_running_stats": True,
    "bidirectional": False,
    "batch_first": False,
    "dropout": 0,
    "num_layers": 1,
    "descending": False,
    "largest": True,
    "unbiased": True,
}


class Text(NamedTuple):
    code: str
    binding: int = _ATOM

    def at_least(self, binding: int) -> str:
        return self.code if self.binding >= binding else f"({self.code})"


Lookup = Callable[[Node], Text]


def _no_nodes(node: Node) -> Text:
    raise ValueError(f"{node.op} is no constant")


def literal(value: Any, lookup: Lookup = _no_nodes) -> Text:
    if isinstance(value, Node):
        return lookup(value)
    if isinstance(value, list | tuple):
        items = ", ".join(literal(item, lookup).code for item in value)
        return Text(
            f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        )
    if isinstance(value, dict):
        return Text(
            "{" + ", ".join(f"{k!a}: {literal(x, lookup).code}" for k, x in value.items()) + "}"
        )
    if isinstance(value, float) and not math.isfinite(value):
        return Text(f'float("{value}")')
    code = ascii(value)
    code = (
        f'"{value}"'
        if isinstance(value, str) and value.isidentifier() and value.isascii()
        else code
    )
    return Text(code, _NEGATING if code.startswith("-") else _ATOM)


def type_name(node: Node) -> str:
    return _TYPES[node.dtype.str[1:]]


def settings(node: Node) -> dict[str, Any]:
    """A node's options, with a number for sizes that are all alike."""

    def short(value: Any) -> Any:
        return value[0] if isinstance(value, tuple) and len(set(value)) == 1 else value

    is_kept = node.op == "max_unpool"
    return {k: x if is_kept and k == "output_size" else short(x) for k, x in node.options.items()}


def is_default(op: str, name: str, value: Any) -> bool:
    if name == "stride":
        return op.startswith("conv") and value == 1
    return name in DEFAULTS and DEFAULTS[name] == value


def function_name(node: Node) -> str:
    return f"{node.op}{node.arguments[0].rank - 2}d" if node.op in SPATIAL.split() else node.op


def pad_amounts(node: Node) -> tuple[Any, ...]:
    """From the last dimension, as PyTorch lists them."""
    pairs = list(node.arguments[1])
    while pairs[0] == (0, 0) and (node.options["mode"] == "constant" or len(pairs) > node.rank - 2):
        del pairs[0]
    return tuple(amount for pair in reversed(pairs) for amount in pair)


def _call(name: str, lookup: Lookup, *arguments: Any, **options: Any) -> Text:
    given = list(arguments)
    while given and given[-1] is None:
        given.pop()
    parts = [literal(argument, lookup).code for argument in given]
    parts += [f"{key}={literal(value, lookup).code}" for key, value in options.items()]
    return Text(f"{name}({', '.join(parts)})")


def _method(x: Node, name: str, lookup: Lookup, *arguments: Any, **options: Any) -> Text:
    return _call(f"{lookup(x).at_least(_ATOM)}.{name}", lookup, *arguments, **options)


def _index(node: Node, lookup: Lookup) -> Text:
    def part(key: Any) -> str:
        if not isinstance(key, slice):
            return literal(key, lookup).code
        ends = (key.start, key.stop, key.step) if key.step else (key.start, key.stop)
        return ":".join("" if end is None else literal(end, lookup).code for end in ends)

    keys = list(node.arguments[1])
    while keys[-1] == WHOLE:
        keys.pop()
    return Text(f"{lookup(node.arguments[0]).at_least(_ATOM)}[{', '.join(map(part, keys))}]")


def _permute(node: Node, lookup: Lookup) -> Text:
    x, order = node.arguments
    moved = [axis for axis, source in enumerate(order) if axis != source]
    if x.rank == 2:
        return Text(f"{lookup(x).at_least(_ATOM)}.T")
    return (
        _method(x, "transpose", lookup, *moved)
        if len(moved) == 2
        else _method(x, "permute", lookup, *order)
    )


def _full(node: Node, lookup: Lookup) -> Text:
    like, sizes, value = node.arguments
    name = "new_zeros" if value == 0 else "new_ones" if value == 1 else "new_full"
    arguments = (sizes, value) if name == "new_full" else sizes or ((),)
    code = _method(like, name, lookup, *arguments).code
    return Text(
        code if like.dtype == node.dtype else f"{code[:-1]}, dtype=torch.{type_name(node)})"
    )


def _pad(node: Node, lookup: Lookup) -> Text:
    mode, value = node.options["mode"], node.options["value"]
    options = {"mode": mode} if mode != "constant" else {} if value == 0 else {"value": value}
    return _call("F.pad", lookup, node.arguments[0], pad_amounts(node), **options)


def _batch_norm(node: Node, lookup: Lookup) -> Text:
    arguments = ", ".join(literal(argument, lookup).code for argument in node.arguments)
    options = ", ".join(f"{name}={value!r}" for name, value in node.options.items())
    training = "self.training" if node.arguments[1] else "True"
    return Text(f"F.batch_norm({arguments}, training={training}, {options})")


def _noise(node: Node, lookup: Lookup) -> Text:
    x, deviation = lookup(node.arguments[0]), literal(node.arguments[1]).code
    return Text(
        f"{x.at_least(_ADDING)} + self.training * {deviation} * torch.randn_like({x.code})", _ADDING
    )


def _cast(node: Node, lookup: Lookup) -> Text:
    name = {"uint8": "byte", "int8": "char"}.get(type_name(node), type_name(node))
    return _method(node.arguments[0], name, lookup)


_SPECIAL: dict[str, Callable[[Node, Lookup], Text]] = {
    "index": _index,
    "permute": _permute,
    "full": _full,
    "pad": _pad,
    "batch_norm": _batch_norm,
    "noise": _noise,
    "cast": _cast,
    "neg": lambda node, lookup: Text("-" + lookup(node.arguments[0]).at_least(_RAISING), _NEGATING),
    "sizes": lambda node, lookup: Text(
        f"{lookup(node.arguments[0]).at_least(_ATOM)}.shape[{node.arguments[1]}:]"
    ),
    "instance_norm": lambda node, lookup: _call(
        "F.instance_norm",
        lookup,
        node.arguments[0],
        weight=node.arguments[1],
        bias=node.arguments[2],
        **node.options,
    ),
}


def expression(node: Node, lookup: Lookup) -> Text:
    if node.op in _SPECIAL:
        return _SPECIAL[node.op](node, lookup)
    if node.op in _OPERATORS:
        sign, binding = _OPERATORS[node.op]
        left, right = (literal(argument, lookup) for argument in node.arguments)
        first = left.at_least(binding + (binding in (_RAISING, _COMPARING)))
        return Text(f"{first} {sign} {right.at_least(binding + 1)}", binding)
    x, *rest = node.arguments
    options = {k: v for k, v in settings(node).items() if not is_default(node.op, k, v)}
    if node.op in _SPREAD:
        return _method(x, node.op, lookup, *(rest[0] or [()]))
    if node.op in _METHODS.split():
        return _method(x, node.op, lookup, *rest, **options)
    package = "torch" if node.op in _IN_TORCH.split() else "F"
    return _call(f"{package}.{function_name(node)}", lookup, x, *rest, **options)
