"""Matrix products, diagonals and triangles."""

from collections.abc import Callable
from typing import Any

import torch

from luatorch._device.engine import Array, engine
from luatorch._device.operands import Result, require, shaped, shares, store, view
from luatorch._device.table import thnn, version
from luatorch._device.versions.reductions import wide


def _product(name: str, multiply: Callable[..., Array]) -> None:
    @version(name)
    def apply(out: Result, a: Array, b: Array) -> None:
        require(a.is_floating_point())  # cuBLAS has no integers
        value = multiply(a, b)
        require(not out.sizes or out.sizes == value.shape)
        store(out, value)


_product("mm", torch.mm)
_product("mv", torch.mv)
_product("ger", torch.outer)
_product("bmm", torch.bmm)


def _accumulating(name: str, sizes: Callable[[Any, Any], tuple[int, ...]]) -> None:
    """`sizes` gives the product's from its operands'. PyTorch would broadcast `x` to them."""
    add = getattr(torch, name)

    @version(name)
    def apply(out: Result, beta: float, x: Array, alpha: float, a: Array, b: Array) -> None:
        require(a.is_floating_point() and x.shape == sizes(a.shape, b.shape))
        if out.sizes == x.shape and not shares(out, a, b):
            add(x, a, b, beta=beta, alpha=alpha, out=view(out))
        else:
            store(out, add(x, a, b, beta=beta, alpha=alpha))


_accumulating("addmm", lambda a, b: (a[0], b[1]))
_accumulating("addmv", lambda a, b: (a[0],))
_accumulating("addr", lambda a, b: (a[0], b[0]))
_accumulating("baddbmm", lambda a, b: (a[0], a[1], b[2]))
_accumulating("addbmm", lambda a, b: (a[1], b[2]))


@version()
def gemm(out: Array, beta: float, alpha: float, a: Array, b: Array) -> None:
    require(a.is_floating_point() and not shares(out, a, b))
    out.addmm_(a, b, beta=beta, alpha=alpha)


def _rows(x: Array) -> Array:
    require(x.is_floating_point() and x.dim() <= 2)
    return x if x.dim() == 2 else x.unsqueeze(0)


@thnn
def Linear_updateOutput(
    x: Array, out: Result, weight: Array, bias: Array | None, _buffer: Any
) -> None:
    require(not shares(out, weight, bias))
    if bias is None:
        value = torch.mm(_rows(x), weight.t())
    else:
        value = torch.addmm(shaped(bias, weight.shape[:1]), _rows(x), weight.t())
    store(out, value, (*x.shape[:-1], len(weight)))


@thnn
def Linear_updateGradInput(x: Array, gradient: Array, out: Result, weight: Array) -> None:
    require(gradient.shape[:-1] == x.shape[:-1] and x.shape[-1] == weight.shape[1])
    require(not shares(out, weight))
    store(out, torch.mm(_rows(gradient), weight), x.shape)


@thnn
def Linear_accGradParameters(
    x: Array,
    gradient: Array,
    _grad_input: Any,
    _weight: Any,
    _bias: Any,
    grad_weight: Array,
    grad_bias: Array | None,
    _buffer: Any,
    scale: float,
) -> None:
    require(gradient.dim() == x.dim() and (not _bias or grad_bias is not None))
    totals = (
        shaped(_rows(gradient).sum(0), grad_bias.shape) if _bias and grad_bias is not None else None
    )
    grad_weight.addmm_(_rows(gradient).t(), _rows(x), alpha=scale)
    if grad_bias is not None and totals is not None:
        grad_bias.add_(totals, alpha=scale)


@version()
def eye(out: Result, rows: int, columns: int) -> None:
    require(rows > 0)
    store(out, torch.eye(rows, columns if columns > 0 else rows, **engine.options(out.type)))


@version()
def diag(out: Result, x: Array, k: int) -> None:
    require(x.dim() == 1 or -x.shape[0] < k < x.shape[-1])
    store(out, torch.diag(x, k))


@version()
def tril(out: Result, x: Array, k: int) -> None:
    require(x.dim() == 2)
    store(out, torch.tril(x, k))


@version()
def triu(out: Result, x: Array, k: int) -> None:
    require(x.dim() == 2)
    store(out, torch.triu(x, k))


@version()
def trace(x: Array) -> Any:
    require(x.dim() == 2)
    return engine.number(x.diagonal().sum(dtype=wide(x)))


@version()
def cross(out: Result, x: Array, y: Array, d: int) -> None:
    require(x.shape == y.shape)
    store(out, torch.linalg.cross(x, y, dim=d if d >= 0 else x.shape.index(3)))
