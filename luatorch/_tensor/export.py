"""Makes an op a function of `luatorch`, a method of `Tensor`, or both."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from luatorch._autograd.graph import tracks
from luatorch._tensor.dtypes import can_cast
from luatorch._tensor.tensor import Tensor

Op = TypeVar("Op", bound=Callable[..., Any])

NAMESPACE: dict[str, Any] = {}

_SYNONYMS = {"input": "x", "axis": "dim", "keepdims": "keepdim"}
_COMMON_KEYWORDS = frozenset(("out", *_SYNONYMS))


def require_tensor(name: str, argument: str, value: Any) -> None:
    if not isinstance(value, Tensor):
        raise TypeError(
            f"{name}(): argument '{argument}' must be Tensor, not {type(value).__name__}"
        )


def _deliver(name: str, result: Any, out: Any) -> Any:
    """Copies a result, or a tuple of them, into the tensors given as `out`."""
    if isinstance(result, tuple):
        parts = [_deliver(name, *pair) for pair in zip(result, out, strict=True)]
        return getattr(result, "_make", tuple)(parts)
    require_tensor(name, "out", out)
    if tracks(result, out):
        raise RuntimeError(
            f"{name}(): functions with out=... arguments don't support automatic "
            "differentiation, but one of the arguments requires grad."
        )
    _require_castable(result.dtype, out)
    return out.resize_(result._shape).copy_(result)


def _entry(op: Callable[..., Any], name: str, takes_tensor: bool) -> Callable[..., Any]:
    """Adds what every op accepts: `input=`, `out=`, and NumPy's `axis=` and `keepdims=`.

    An op may have `write_into(out, *arguments)`, which spares a copy unless it returns False.
    """
    write_into = getattr(op, "write_into", None)

    @functools.wraps(op)
    def entry(*arguments: Any, **keywords: Any) -> Any:
        if keywords and not _COMMON_KEYWORDS.isdisjoint(keywords):
            out = keywords.pop("out", None)
            if write_into and not keywords and write_into(out, *arguments):
                return out
            result = entry(*arguments, **{_SYNONYMS.get(k, k): v for k, v in keywords.items()})
            return result if out is None else _deliver(name, result, out)
        if takes_tensor and arguments and not isinstance(arguments[0], Tensor):
            require_tensor(name, "input", arguments[0])
        return op(*arguments, **keywords)

    vars(entry).pop("write_into", None)
    entry.__name__ = entry.__qualname__ = name
    entry.__module__ = "luatorch"
    return entry


def _exporter(is_function: bool, is_method: bool) -> Callable[..., Callable[[Op], Op]]:
    def named(*names: str) -> Callable[[Op], Op]:
        def decorate(op: Op) -> Op:
            if names and "<locals>" in op.__qualname__:
                op.__qualname__ = names[0]  # which Python's errors about arguments quote
            for name in names or (op.__name__,):
                if is_function:
                    NAMESPACE[name] = _entry(op, name, takes_tensor=is_method)
                if is_method:
                    # Operators take no keywords, so they are spared the extra call.
                    setattr(Tensor, name, op if name[0] == "_" else _entry(op, name, False))
            return op

        return decorate

    return named


# Each takes the public names, if they are not just the name of the decorated function.
public = _exporter(is_function=True, is_method=True)
function = _exporter(is_function=True, is_method=False)
method = _exporter(is_function=False, is_method=True)


def attribute(name: str, getter: Callable[[Tensor], Any]) -> None:
    setattr(Tensor, name, property(getter))


def copying(*names: str) -> Callable[[Op], Op]:
    """Offers an in-place op as the method `name_`, and as `name`, which applies it to a copy."""

    def decorate(op: Op) -> Op:
        @functools.wraps(op)
        def on_copy(x: Tensor, *arguments: Any, **keywords: Any) -> Any:
            return op(x.clone(), *arguments, **keywords)

        for name in names or (op.__name__.removesuffix("_"),):
            method(f"{name}_")(op)
            public(name)(on_copy)
        return op

    return decorate


def with_twin(*names: str) -> Callable[[Op], Op]:
    """Offers an op as `name`, and as `name_`, which copies the result back."""

    def decorate(op: Op) -> Op:
        @functools.wraps(op)
        def in_place(x: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
            tracked = tracks(x, *arguments, *keywords.values())
            return copy_back(x, op(x.clone() if tracked else x, *arguments, **keywords))

        for name in names or (op.__name__,):
            public(name)(op)
            public(f"{name}_")(in_place)
        return op

    return decorate


def copy_back(x: Tensor, result: Tensor) -> Tensor:
    """Ends an in-place op whose result was computed apart."""
    require_fit(x, result._shape, result.dtype)
    return x.copy_(result)


def require_fit(target: Tensor, shape: tuple[int, ...], dtype: Any) -> None:
    """Refuses an in-place result that has another shape or a higher kind than its target."""
    if shape != target._shape:
        raise RuntimeError(
            f"output with shape {list(target._shape)} doesn't match the broadcast shape "
            f"{list(shape)}"
        )
    _require_castable(dtype, target)


def _require_castable(dtype: Any, target: Tensor) -> None:
    if not can_cast(dtype, target.dtype):
        raise RuntimeError(
            f"result type {dtype._title} can't be cast to the desired output type "
            f"{target.dtype._title}"
        )
