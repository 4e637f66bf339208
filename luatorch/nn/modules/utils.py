"""Helpers that other people's layers use for sizes."""

from collections.abc import Callable, Iterable
from typing import Any


def _ntuple(n: int) -> Callable[[Any], tuple[Any, ...]]:
    """A function that repeats one value `n` times, and makes several a tuple."""
    return lambda sizes: tuple(sizes) if isinstance(sizes, Iterable) else (sizes,) * n


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4))
