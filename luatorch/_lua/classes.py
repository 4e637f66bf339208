"""Exposes a Python class as a Torch class; lua/luatorch/bridge/classes.lua is the other half."""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from luatorch._lua.bridge import Bridge

# Torch's name for an operator, its Python function, and the special methods that provide it.
_OPERATORS: tuple[tuple[str, Callable[..., Any], str], ...] = (
    ("__add__", operator.add, "__add__ __radd__"),
    ("__sub__", operator.sub, "__sub__ __rsub__"),
    ("__mul__", operator.mul, "__mul__ __rmul__"),
    ("__div__", operator.truediv, "__truediv__ __rtruediv__"),
    ("__mod__", operator.mod, "__mod__ __rmod__"),
    ("__pow__", operator.pow, "__pow__ __rpow__"),
    ("__eq__", operator.eq, "__eq__"),
    ("__lt__", operator.lt, "__lt__ __gt__"),
    ("__le__", operator.le, "__le__ __ge__"),
    ("__unm__", lambda value, *_: -value, "__neg__"),
    ("__len__", lambda value, *_: len(value), "__len__"),
    ("__call__", operator.call, "__call__"),
    ("__tostring__", str, "__str__ __repr__"),
)


def _defines(cls: type, special_method: str) -> bool:
    return any(special_method in vars(base) for base in cls.__mro__ if base is not object)


def _method(cls: type, name: str) -> Callable[..., Any]:
    """Looked up on each call, so that a subclass's override is honoured."""
    return functools.wraps(getattr(cls, name))(
        lambda instance, *arguments: getattr(instance, name)(*arguments)
    )


def _is_public(key: Any) -> bool:
    return isinstance(key, str) and not key.startswith("_")


def _get(instance: Any, key: Any) -> tuple[Any]:
    if _is_public(key) and (value := getattr(instance, key, None)) is not None:
        return (value,)
    try:
        return (instance[key] if hasattr(instance, "__getitem__") else None,)
    except (LookupError, TypeError):
        return (None,)


def _set(instance: Any, key: Any, value: Any) -> bool:
    if _is_public(key) and hasattr(instance, key):
        setattr(instance, key, value)
    elif hasattr(instance, "__setitem__"):
        instance[key] = value
    else:
        return False
    return True


def register_class(bridge: "Bridge", name: str, cls: type) -> None:
    if not isinstance(cls, type):
        raise TypeError(f"register_class expects a class, got {cls!r}")
    if cls in bridge.ledger.classes:
        raise ValueError(f"{cls.__name__} is registered already, as {bridge.ledger.classes[cls]}")
    methods = {}
    functions = {
        event: function
        for event, function, special_methods in _OPERATORS
        if any(_defines(cls, special) for special in special_methods.split())
    }
    for member in filter(_is_public, dir(cls)):
        if isinstance(inspect.getattr_static(cls, member), staticmethod | classmethod):
            functions[member] = getattr(cls, member)
        elif inspect.isroutine(getattr(cls, member, None)):
            methods[member] = _method(cls, member)
    parents = filter(None, map(bridge.ledger.classes.get, cls.__mro__))
    bridge.module("luatorch.bridge.classes")["define"](
        name=name,
        parent=next(parents, None),
        # In a tuple, since an instance may itself be one, which would spread.
        construct=functools.wraps(cls, updated=())(lambda *arguments: (cls(*arguments),)),
        factory=(lambda *_: (cls.__new__(cls),)) if "read" in methods else None,  # type: ignore[call-overload]
        methods=methods,
        functions=functions,
        get=_get,
        set=_set,
    )
    bridge.ledger.classes[cls] = name
