"""Reductions, running totals, sorting and selection."""

import math
from collections.abc import Callable
from typing import Any

import torch

from luatorch._device.engine import Array, engine
from luatorch._device.operands import Result, require, shaped, store
from luatorch._device.table import version
from luatorch._native.door import Operand

# Torch7 adds this to a norm before dividing by it.
NORM_MARGIN = 1e-7


def wide(x: Array) -> torch.dtype:
    """The type that `x` is summed in."""
    return torch.promote_types(x.dtype, torch.float32) if x.is_floating_point() else torch.int64


def _along(x: Array, d: int) -> int:
    require(0 <= d < x.dim())
    return d


def _total(name: str, reduce: Callable[..., Array]) -> None:
    @version(f"{name}_all")
    def of_all(x: Array) -> Any:
        return engine.number(reduce(x, dtype=wide(x)))

    @version(name)
    def along(out: Result, x: Array, d: int) -> None:
        store(out, reduce(x, _along(x, d), keepdim=True, dtype=wide(x)).to(x.dtype))


_total("sum", torch.sum)
_total("prod", torch.prod)
_total("mean", torch.mean)


def _running(name: str, accumulate: Callable[..., Array]) -> None:
    @version(name)
    def along(out: Result, x: Array, d: int) -> None:
        store(out, accumulate(x, _along(x, d), dtype=wide(x)).to(x.dtype))


_running("cumsum", torch.cumsum)
_running("cumprod", torch.cumprod)


def _spread(x: Array, d: int | None, biased: bool, root: bool) -> Array:
    count = x.numel() if d is None else x.shape[d]
    spread = torch.std if root else torch.var
    # PyTorch warns of a division by zero.
    result = spread(x, d, correction=int(not biased and count > 1), keepdim=True)
    return result if biased or count > 1 else result.fill_(math.nan)


@version()
def variance_all(x: Array, biased: bool, root: bool) -> Any:
    return engine.number(_spread(x, None, biased, root))


@version()
def variance(out: Result, x: Array, d: int, biased: bool, root: bool) -> None:
    store(out, _spread(x, _along(x, d), biased, root))


@version()
def norm_all(x: Array, p: float) -> Any:
    return engine.number(torch.linalg.vector_norm(x, p, dtype=wide(x)))


@version()
def norm(out: Result, x: Array, p: float, d: int) -> None:
    store(out, torch.linalg.vector_norm(x, p, _along(x, d), keepdim=True))


@version()
def dist(x: Array, y: Array, p: float) -> Any:
    return norm_all(x - shaped(y, x.shape), p)


@version()
def renorm(out: Result, x: Array, p: float, d: int, most: float) -> None:
    others = [axis for axis in range(x.dim()) if axis != _along(x, d)]
    require(p > 0 and others)
    norms = torch.linalg.vector_norm(x, p, others, keepdim=True)
    store(out, x * torch.where(norms > most, most / (norms + NORM_MARGIN), 1))


@version()
def dot(x: Array, y: Array) -> Any:
    if x.is_floating_point():
        return engine.number(torch.dot(x.reshape(-1), y.reshape(-1)))
    # cuBLAS has no integers.
    return engine.number((x.long() * shaped(y, x.shape)).sum().to(x.dtype))


@version("all")
def every(x: Array) -> Any:
    return engine.number(x.all())


@version("any")
def some(x: Array) -> Any:
    return engine.number(x.any())


def _deliver(values: Result, indices: Operand, found: Any, base: int) -> None:
    require(values.address != indices.address)
    places = found[1] + base if base else found[1]
    store(values, found[0])
    store(indices, places)


def _extreme(name: str, find: Callable[..., Any]) -> None:
    @version(f"{name}_all")
    def of_all(x: Array) -> Any:
        return engine.number(find(x))

    @version(name)
    def along(values: Result, indices: Operand, x: Array, d: int, base: int) -> None:
        _deliver(values, indices, find(x, _along(x, d), keepdim=True), base)


_extreme("max", torch.max)
_extreme("min", torch.min)


def _ranked(x: Array, d: int, first: int, count: int, descending: bool = False) -> list[Array]:
    """A stable sort keeps equal elements in order, which PyTorch's topk and kthvalue do not."""
    require(first >= 0 and count >= 1 and first + count <= x.shape[_along(x, d)])
    ordered = torch.sort(x, dim=d, descending=descending, stable=True)
    return [part if count == x.shape[d] else part.narrow(d, first, count) for part in ordered]


@version()
def sort(values: Result, indices: Operand, x: Array, d: int, descending: bool, base: int) -> None:
    _deliver(values, indices, _ranked(x, d, 0, x.shape[d], descending), base)


@version()
def topk(
    values: Result, indices: Operand, x: Array, k: int, d: int, largest: bool, base: int
) -> None:
    _deliver(values, indices, _ranked(x, d, 0, k, largest), base)


@version()
def kthvalue(values: Result, indices: Operand, x: Array, k: int, d: int, base: int) -> None:
    _deliver(values, indices, _ranked(x, d, k - 1, 1), base)


@version()
def median(values: Result, indices: Operand, x: Array, d: int, base: int) -> None:
    kthvalue(values, indices, x, (x.shape[d] + 1) // 2, d, base)
