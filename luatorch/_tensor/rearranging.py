"""Repeating a tensor's slices, and putting them in another order."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from luatorch._autograd.graph import record
from luatorch._tensor.export import function, method, public
from luatorch._tensor.joining import stack
from luatorch._tensor.placement import by_engine
from luatorch._tensor.shapes import Dims, integers, wrap_dims
from luatorch._tensor.tensor import Tensor


@method()
def repeat(x: Tensor, *repeats: Any) -> Tensor:
    """Copies of the whole tensor, side by side along each dimension."""
    times = integers(repeats)
    if len(times) < x.ndim:
        raise RuntimeError(
            "Number of dimensions of repeat dims can not be smaller than number of dimensions of "
            "tensor"
        )
    pairs = list(zip(times, (1,) * (len(times) - x.ndim) + x._shape, strict=True))
    spaced = x.reshape([n for _, size in pairs for n in (1, size)])
    copies = spaced.expand([n for pair in pairs for n in pair]).clone()
    return copies.view([math.prod(pair) for pair in pairs])


@public()
def tile(x: Tensor, *repeats: Any, dims: Any = None) -> Tensor:
    """`repeat`, where missing leading counts are 1."""
    times = integers(repeats if dims is None else [dims])
    return repeat(x, (1,) * (x.ndim - len(times)) + times)


@public()
def repeat_interleave(
    x: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: Any = None
) -> Tensor:
    """Each slice `repeats` times in a row. With no `dim`, each element."""
    if repeats is None:
        x, repeats = Tensor._wrap(np.arange(len(x)))._on(x._device), x
    repeats = repeats._on(0) if isinstance(repeats, Tensor) else repeats
    if dim is None:
        x, dim = x.reshape(-1), 0
    try:
        index = np.arange(x.size(dim)).repeat(np.asarray(repeats))
    except ValueError as error:
        raise RuntimeError(f"repeats must be one count, or one per slice: {error}") from None
    return x.index_select(dim, Tensor._wrap(index))


@public()
def flip(x: Tensor, *listed: Any, dims: Dims = None) -> Tensor:
    """A copy with the order reversed along these dimensions."""
    given = integers(listed if dims is None else [dims])
    axes = wrap_dims(given, x.ndim) if given else ()
    if x._device:
        out = by_engine(x, lambda array: array.flip(axes))
    else:
        out = Tensor._wrap(np.array(np.flip(x._array(), axes), order="C"))
    return record(out, "Flip", (x, lambda gradient: flip(gradient, axes)))


@public()
def fliplr(x: Tensor) -> Tensor:
    return flip(x, 1)


@public()
def flipud(x: Tensor) -> Tensor:
    return flip(x, 0)


@public()
def rot90(x: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """Turns the plane of two dimensions by `k` right angles."""
    a, b = wrap_dims(dims, x.ndim)
    flipped = flip(x, [(), (b,), (a, b), (a,)][k % 4])
    return flipped.transpose(a, b) if k % 2 else flipped


@public()
def roll(x: Tensor, shifts: Dims, dims: Dims = None) -> Tensor:
    """Shifts slices around in a circle. With no `dims`, the elements."""
    if dims is None:
        return roll(x.reshape(-1), shifts, 0).view(x._shape)
    steps, axes = integers([shifts]), [x._existing(d) for d in integers([dims])]
    if len(steps) != len(axes):
        raise RuntimeError(f"shifts and dimensions must align. shifts: {shifts}, dims: {dims}")
    if x._device:
        out = by_engine(x, lambda array: array.roll(steps, axes))
    else:
        out = Tensor._wrap(np.roll(x._array(), steps, axes))
    return record(out, "Roll", (x, lambda gradient: roll(gradient, [-n for n in steps], axes)))


@function()
def meshgrid(*tensors: Any, indexing: str | None = "ij") -> tuple[Tensor, ...]:
    """Each vector, expanded along the dimensions of all the others."""
    vectors = [x.reshape(-1) for x in (tensors if isinstance(tensors[0], Tensor) else tensors[0])]
    if indexing not in ("ij", "xy", None):
        raise RuntimeError(f'meshgrid: indexing must be one of "xy" or "ij", not {indexing}')
    shape = [len(x) for x in vectors]
    grids = [x.view(-1, *[1] * (len(shape) - 1 - d)).expand(shape) for d, x in enumerate(vectors)]
    swap = indexing == "xy" and len(grids) > 1
    return tuple(grid.transpose(0, 1) if swap else grid for grid in grids)


@function()
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """Every combination of one element from each vector, as rows."""
    if len(tensors) == 1:
        return tensors[0]
    return stack([grid.reshape(-1) for grid in meshgrid(*tensors)], 1)
