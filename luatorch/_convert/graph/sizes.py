"""Numbers as the trials saw them. A model is run on inputs of several sizes, in step.

A size is a plain number if every trial had the same, and otherwise `Varying`.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

Size = Any  # an int or a Varying
Shape = tuple[Size, ...]


class SizeDependent(Exception):
    """The trials disagree about something that a graph can have only one way."""


def _both_ways(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    return (lambda a, b: across(operation, a, b)), (lambda a, b: across(operation, b, a))


@dataclass(frozen=True, slots=True)
class Varying:
    values: tuple[Any, ...]

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)


def merged(values: Iterable[Any]) -> Size:
    first, *rest = values
    same = all(value == first or (value != value and first != first) for value in rest)
    return first if same else Varying((first, *rest))


def merged_shape(shapes: Iterable[tuple[int, ...]]) -> Shape:
    try:
        return tuple(map(merged, zip(*shapes, strict=True)))
    except ValueError:
        raise SizeDependent from None


def at(size: Size, trial: int) -> Any:
    return size.values[trial] if isinstance(size, Varying) else size


def varies(*sizes: Size) -> bool:
    return any(isinstance(size, Varying) for size in sizes)


def across(function: Callable[..., Any], *sizes: Size) -> Size:
    """`function` of the sizes, trial by trial."""
    for size in sizes:
        if isinstance(size, Varying):
            trials = range(len(size.values))
            return merged([function(*[at(each, trial) for each in sizes]) for trial in trials])
    return function(*sizes)


def at_most(a: Size, b: Size) -> bool:
    """Whether a <= b in every trial."""
    return across(operator.le, a, b) is True


def weight(size: Size) -> float:
    """A key that sorts sizes as every trial would, if the trials agree."""
    return float(sum(size.values) / len(size.values) if isinstance(size, Varying) else size)


def product(sizes: Iterable[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total = total * size
    return total


def shape_text(shape: Shape) -> str:
    return "x".join("N" if varies(size) else str(size) for size in shape)
