"""Indices, masks and embeddings."""

from typing import Any

import torch

from luatorch._device.engine import Array, engine
from luatorch._device.operands import (
    Result,
    Sizes,
    beside,
    positions,
    require,
    scalar,
    shaped,
    shares,
    store,
    store_nothing,
)
from luatorch._device.table import thnn, version
from luatorch._device.versions.reductions import NORM_MARGIN
from luatorch._native.door import Operand


def _replaced(sizes: Sizes, d: int, size: int) -> Sizes:
    return (*sizes[:d], size, *sizes[d + 1 :])


def _checked(x: Array, d: int, index: Operand, base: int, complaint: str) -> Array:
    size = x.shape[d]
    where = f"{complaint}: {{}} in dimension {d + base} of size {size}"
    return positions(index, x, base, size, where)


def _slices(x: Array, d: int, index: Operand, base: int) -> Array:
    require(0 <= d < x.dim() and len(index.sizes) == 1)
    return _checked(x, d, index, base, "index out of range")


def _elements(x: Array, d: int, index: Operand, base: int) -> Array:
    require(0 <= d < x.dim() == len(index.sizes))
    require(_replaced(index.sizes, d, x.shape[d]) == x.shape)
    return _checked(x, d, index, base, "Invalid index")


def _apart(x: Array, source: Array) -> Array:
    return source.clone() if shares(x, source) else source


@version()
def index_select(out: Result, x: Array, d: int, index: Operand, base: int) -> None:
    store(out, x.index_select(d, _slices(x, d, index, base)))


def _sources(x: Array, d: int, index: Operand, source: Array) -> Array:
    """Its slices need the element count of those of `x`, but not their shape."""
    require(0 <= d < min(x.dim(), source.dim()) and (source.shape[d],) == index.sizes)
    sizes = _replaced(x.shape, d, source.shape[d])
    if source.shape != sizes:
        source = source.movedim(d, 0).reshape(sizes[d], *sizes[:d], *sizes[d + 1 :]).movedim(0, d)
    return _apart(x, source)


@version()
def index_copy(x: Array, d: int, index: Operand, source: Array, base: int) -> None:
    source = _sources(x, d, index, source)
    x.index_copy_(d, _slices(x, d, index, base), source)


@version()
def index_add(x: Array, d: int, index: Operand, source: Array, base: int) -> None:
    source = _sources(x, d, index, source)
    x.index_add_(d, _slices(x, d, index, base), source)


@version()
def index_fill(x: Array, d: int, index: Operand, value: float, base: int) -> None:
    x.index_fill_(d, _slices(x, d, index, base), scalar(value, x.dtype))


@version()
def gather(out: Result, x: Array, d: int, index: Operand, base: int) -> None:
    store(out, x.gather(d, _elements(x, d, index, base)))


def _scattered(x: Array, d: int, index: Operand, source: Array) -> Array:
    require(0 <= d < len(index.sizes) and source.shape[d] >= index.sizes[d])
    require(_replaced(source.shape, d, index.sizes[d]) == index.sizes)
    return _apart(x, source)


@version()
def scatter(x: Array, d: int, index: Operand, source: Array, base: int) -> None:
    source = _scattered(x, d, index, source)
    x.scatter_(d, _elements(x, d, index, base), source)


@version()
def scatter_add(x: Array, d: int, index: Operand, source: Array, base: int) -> None:
    source = _scattered(x, d, index, source)
    x.scatter_add_(d, _elements(x, d, index, base), source)


@version()
def scatter_fill(x: Array, d: int, index: Operand, value: float, base: int) -> None:
    x.scatter_(d, _elements(x, d, index, base), scalar(value, x.dtype))


def _mask(flags: Operand, x: Array) -> Array:
    values = shaped(beside(flags, x), x.shape)
    engine.check_later(values, 0, 1, "Mask tensor can take 0 and 1 values only, got {}")
    return values != 0


@version()
def masked_select(out: Result, x: Array, flags: Operand) -> None:
    mask = _mask(flags, x)
    engine.wait()
    value = x.masked_select(mask)
    store(out, value) if value.numel() else store_nothing(out, ())


@version()
def masked_fill(x: Array, flags: Operand, value: float) -> None:
    x.masked_fill_(_mask(flags, x), scalar(value, x.dtype))


@version()
def masked_copy(x: Array, flags: Operand, source: Array) -> None:
    mask = _mask(flags, x)
    # PyTorch would find too few values by a device assert.
    require(source.numel() >= x.numel() or source.numel() >= engine.number(mask.sum()))
    x.masked_scatter_(mask, _apart(x, source))


@version()
def nonzero(out: Operand, x: Array, base: int) -> None:
    engine.wait()
    value = x.nonzero()
    store(out, value + base) if value.numel() else store_nothing(out, ())


def _rows(indices: Operand, weight: Array, base: int) -> Array:
    require(weight.dim() == 2)
    complaint = f"index out of range: {{}} is not between {base} and {len(weight) - 1 + base}"
    return positions(indices, weight, base, len(weight), complaint).reshape(-1)


@version()
def embedding(out: Result, weight: Array, indices: Operand, base: int) -> None:
    value = weight.index_select(0, _rows(indices, weight, base))
    store(out, value, (*indices.sizes, weight.shape[1]))


@version()
def embedding_backward(
    grad_weight: Array,
    gradient: Array,
    indices: Operand,
    padding: int,
    by_frequency: bool,
    scale: float,
    base: int,
) -> None:
    rows = _rows(indices, grad_weight, base)
    gradient = shaped(gradient, (len(rows), grad_weight.shape[1]))
    if by_frequency:
        uses = rows.new_zeros(len(grad_weight)).index_add_(0, rows, torch.ones_like(rows))
        gradient = gradient / uses.index_select(0, rows).unsqueeze(1)
    if 0 <= padding - base < len(grad_weight):
        gradient = gradient.masked_fill((rows == padding - base).unsqueeze(1), 0)
    grad_weight.index_add_(0, rows, gradient, alpha=scale)


@version()
def embedding_renorm(weight: Array, indices: Operand, most: float, p: float, base: int) -> None:
    require(p > 0)
    rows = _rows(indices, weight, base)
    chosen = weight.index_select(0, rows)
    norms = torch.linalg.vector_norm(chosen, p, 1, keepdim=True)
    weight.index_copy_(0, rows, chosen * torch.where(norms > most, most / (norms + NORM_MARGIN), 1))


@thnn
def LookupTable_updateOutput(indices: Operand, out: Result, weight: Array) -> None:
    embedding(out, weight, indices, 1)


@thnn
def LookupTable_accGradParameters(
    indices: Operand,
    gradient: Array,
    grad_weight: Array,
    _counts: Any,
    _sorted: Any,
    _order: Any,
    by_frequency: bool,
    padding: int,
    scale: float,
) -> None:
    embedding_backward(grad_weight, gradient, indices, padding, by_frequency, scale, 1)


@thnn
def LookupTable_renorm(indices: Operand, weight: Array, most: float, p: float) -> None:
    embedding_renorm(weight, indices, most, p, 1)
