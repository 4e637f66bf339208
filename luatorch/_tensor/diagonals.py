"""Diagonals, triangles and blocks of matrices."""

from typing import Any

import numpy as np

from luatorch._tensor import dtypes
from luatorch._tensor.conversion import constant
from luatorch._tensor.export import function, method, public, with_twin
from luatorch._tensor.factories import finished, ones, zeros
from luatorch._tensor.selecting import choose
from luatorch._tensor.tensor import Tensor


def _triangle(x: Tensor, diagonal: int, upper: bool) -> Tensor:
    if x.ndim < 2:
        raise RuntimeError("triu and tril: input tensor must have at least 2 dimensions")
    rows, columns = x._shape[-2:]
    below = Tensor._wrap(np.tri(rows, columns, diagonal - upper, np.bool_))._on(x._device)
    cleared = constant(0, x.dtype, x._device)
    return choose(below, cleared, x, "Triu") if upper else choose(below, x, cleared, "Tril")


@with_twin()
def triu(x: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix, with zeros below a diagonal."""
    return _triangle(x, diagonal, upper=True)


@with_twin()
def tril(x: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix, with zeros above a diagonal."""
    return _triangle(x, diagonal, upper=False)


@public()
def diag_embed(x: Tensor, offset: int = 0) -> Tensor:
    """Matrices that have the last dimension of `x` on a diagonal."""
    side = x.size(-1) + abs(offset)
    out = x.new_zeros(*x._shape[:-1], side, side)
    out.diagonal(offset, -2, -1).copy_(x)
    return out


@public()
def diag(x: Tensor, diagonal: int = 0) -> Tensor:
    """The matrix with a vector on a diagonal, or the diagonal of a matrix."""
    if x.ndim not in (1, 2):
        raise RuntimeError(f"diag(): Supports 1D or 2D tensors. Got {x.ndim}D")
    return diag_embed(x, diagonal) if x.ndim == 1 else x.diagonal(diagonal).clone()


@method()
def fill_diagonal_(x: Tensor, fill_value: Any) -> Tensor:
    """Fills the main diagonal of a matrix."""
    if x.ndim != 2:
        raise RuntimeError(f"fill_diagonal_ expects a matrix, but got {x.ndim} dimensions")
    x.diagonal().fill_(fill_value)
    return x


def _add_indices(name: str, upper: bool) -> None:
    @function(name)
    def indices(
        row: int, col: int, offset: int = 0, *, dtype: Any = None, **options: Any
    ) -> Tensor:
        """The rows, and below them the columns, of the elements in a triangle of a matrix."""
        places = _triangle(ones(row, col, dtype=dtypes.boolean), offset, upper).nonzero()
        return finished(places.t().clone().to(dtype), **options)


_add_indices("triu_indices", upper=True)
_add_indices("tril_indices", upper=False)


@function()
def block_diag(*tensors: Tensor) -> Tensor:
    """A matrix with these along its diagonal. A vector is a row."""
    if any(x.ndim > 2 for x in tensors):
        raise RuntimeError("block_diag: Input tensors must have 2 or fewer dimensions.")
    blocks = [x if x.ndim == 2 else x.reshape(1, -1) for x in tensors] or [zeros(1, 0)]
    sizes = [sum(block.size(d) for block in blocks) for d in (0, 1)]
    out, row, column = blocks[0].new_zeros(sizes, dtype=dtypes.result_type(*blocks)), 0, 0
    for block in blocks:
        out[row : row + block.size(0), column : column + block.size(1)] = block
        row, column = row + block.size(0), column + block.size(1)
    return out
