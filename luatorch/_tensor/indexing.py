"""`x[key]` and `x[key] = value`.

Integers, slices, None and `...` are applied first, and give a view. Index tensors and masks then
pick from that view, as in NumPy.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from luatorch._autograd.graph import identity, record, record_write
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.conversion import constant, fitting
from luatorch._tensor.export import copying, method
from luatorch._tensor.factories import tensor
from luatorch._tensor.placement import engine_arrays
from luatorch._tensor.shapes import replaced
from luatorch._tensor.tensor import Tensor
from luatorch._tensor.views import placed, position, select, view_of

# One entry per dimension from the first, but a mask covers several. None takes a whole dimension.
Indices = Sequence[Tensor | None]
_ALL = slice(None)
_PLAIN = frozenset((int, slice))  # a key of only these needs no parsing


def _entry(item: Any) -> Any:
    """One part of a key, as an int, a bool, a slice, None, `...` or a tensor."""
    if item is None or item is Ellipsis or isinstance(item, int | slice):
        return item
    if isinstance(item, list | tuple | range | np.ndarray | np.bool_):
        item = tensor(item)
        item = item if item.numel() or item.dtype is dtypes.boolean else item.long()
    if not isinstance(item, Tensor):
        if hasattr(item, "__index__"):
            return operator.index(item)
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), None and long or byte Variables are "
            f"valid indices (got {type(item).__name__})"
        )
    if item.dtype is dtypes.uint8:
        item = item.bool()
    elif item.dtype.is_floating_point:
        raise IndexError("tensors used as indices must be long, int, byte or bool tensors")
    return item if item._shape else item.item()


def _width(entry: Any) -> int:
    """How many dimensions an entry uses up."""
    if isinstance(entry, Tensor):
        return entry.ndim if entry.dtype is dtypes.boolean else 1
    return int(not (entry is None or entry is Ellipsis or isinstance(entry, bool)))


def _parts(key: Any) -> Sequence[Any]:
    """As in PyTorch, a short list that holds more than numbers counts as a tuple."""
    if isinstance(key, list) and len(key) < 32:
        return (key,) if all(isinstance(item, int | float | np.generic) for item in key) else key
    return key if isinstance(key, tuple) else (key,)


def _parse(key: Any, count: int) -> tuple[list[Any], list[Tensor | None]]:
    """The entries that make the view, and the indices into that view."""
    entries = [_entry(item) for item in _parts(key)]
    spare = count - sum(map(_width, entries))
    if spare < 0:
        raise IndexError(f"too many indices for tensor of dimension {count}")
    basic: list[Any] = []
    indices: list[Tensor | None] = []
    for entry in entries:
        if entry is Ellipsis:
            basic += [_ALL] * spare
            indices += [None] * spare
            spare = 0
        elif isinstance(entry, Tensor):
            basic += [_ALL] * _width(entry)
            indices.append(entry)
        elif isinstance(entry, bool):
            basic.append(None)
            indices.append(tensor([entry]))
        else:
            basic.append(entry)
            indices += [] if isinstance(entry, int) else [None]
    while indices and indices[-1] is None:
        indices.pop()
    return basic, indices


def _sliced(x: Tensor, entries: Sequence[Any]) -> Tensor:
    shape, strides = x._shape, x._steps
    sizes, steps, shift, d, name = [], [], 0, 0, "Alias"
    for entry in entries:
        if entry is None:
            sizes.append(1)
            steps.append(shape[d] * strides[d] if d < len(shape) else 1)
            name = "Unsqueeze"
            continue
        if isinstance(entry, slice):
            start, stop, step = entry.indices(shape[d])
            if step < 0:
                raise ValueError("step must be greater than zero")
            sizes.append(len(range(start, stop, step)))
            steps.append(strides[d] * (step if sizes[-1] > 1 else 1))
            name = name if sizes[-1] == shape[d] and name != "Alias" else "Slice"
        else:
            start, name = position(entry, d, shape[d]), "Select"
        shift += start * strides[d]
        d += 1
    rule = placed(shape, _sliced, entries)
    return view_of(x, name, rule, (*sizes, *shape[d:]), (*steps, *strides[d:]), shift)


def _numpy_key(indices: Indices) -> tuple[Any, ...]:
    return tuple(_ALL if index is None else index._array() for index in indices)


def _index_error(error: IndexError) -> IndexError:
    return IndexError(str(error).replace("axis", "dimension").replace("array", "tensor"))


def _require_reachable(x: Tensor, indices: Indices) -> None:
    if any(index is not None and index._device not in (0, x._device) for index in indices):
        raise RuntimeError(
            f"indices should be either on cpu or on the indexed tensor's device, {x.device}"
        )


def _take(x: Tensor, *indices: Tensor | None) -> Tensor:
    _require_reachable(x, indices)
    try:
        if x._device:
            out: Tensor = engine_arrays().take(Tensor._blank(x.dtype), x, indices)
        else:
            out = Tensor._wrap(np.asarray(x._array()[_numpy_key(indices)], order="C"))
    except IndexError as error:
        raise _index_error(error) from None
    shape = x._shape

    def rule(gradient: Tensor, *indices: Tensor | None) -> Tensor:
        return _put(gradient.new_zeros(shape), indices, gradient, accumulate=True)

    return record(out, "Index", (x, rule, *indices))


def _add_at(x: Tensor, indices: Indices, values: Tensor) -> None:
    *leading, last = indices
    d, shape = len(leading), x._shape
    if last is not None and last.dtype is dtypes.boolean and all(i is None for i in leading):
        x._array()[_numpy_key(indices)] += values._array()
    elif (
        last is not None
        and all(index is None for index in leading)
        and x.dtype not in (dtypes.boolean, dtypes.float16)
        and values._shape == replaced(shape, d, *last._shape)
    ):
        # Whole slices, as for an embedding: NumPy's `add.at` is slow at these.
        places = Tensor._wrap(np.ravel(last._array()).astype(np.int64))
        if len(places):
            position(int(places.min()), d, shape[d])
            position(int(places.max()), d, shape[d])
            slices = values.detach().reshape(replaced(shape, d, len(places)))
            kernels.index_add(x, d, places % shape[d], slices, 0)
    else:
        np.add.at(x._array(), _numpy_key(indices), values._array())


def _cleared(gradient: Tensor, *indices: Tensor | None) -> Tensor:
    return _put(gradient.clone(), indices, gradient.new_zeros(()), accumulate=False)


def _put(x: Tensor, indices: Indices, values: Tensor, accumulate: bool) -> Tensor:
    if values.dtype is not x.dtype and values.numel() != 1:
        raise RuntimeError(
            "Index put requires the source and destination dtypes match, got "
            f"{x.dtype._title} for the destination and {values.dtype._title} for the source."
        )
    x._before_write(values)
    values = values.to(x.device) if values._device != x._device else values
    values, indices = x._apart(values).to(x.dtype), [x._apart(index) for index in indices]
    _require_reachable(x, indices)
    try:
        if x._device:
            engine_arrays().put(x, indices, values, accumulate)
        elif accumulate:
            _add_at(x, indices, values)
        else:
            x._array()[_numpy_key(indices)] = values._array()
    except IndexError as error:
        raise _index_error(error) from None
    except (ValueError, TypeError) as error:
        raise RuntimeError(f"the value does not fit the indexing result: {error}") from None
    own = (x, identity) if accumulate else (x, _cleared, *indices)
    return record_write(x, "IndexPut", own, (values, _take, *indices))


def _without_leading_ones(value: Tensor) -> Tensor:
    shape = value._shape
    first = next((d for d, size in enumerate(shape) if size != 1), len(shape))
    return value.view(shape[first:]) if first else value


@method()
def __getitem__(x: Tensor, key: Any) -> Tensor:
    if type(key) is int:
        return select(x, 0, key)
    entries = key if type(key) is tuple else (key,)
    if _PLAIN.issuperset(map(type, entries)) and len(entries) <= x.ndim:
        return _sliced(x, entries)
    basic, indices = _parse(key, x.ndim)
    if not indices:
        return _sliced(x, basic)
    return _take(x if all(entry is _ALL for entry in basic) else _sliced(x, basic), *indices)


@method()
def __setitem__(x: Tensor, key: Any, value: Any) -> None:
    basic, indices = _parse(key, x.ndim)
    if not isinstance(value, Tensor | dtypes.Number | np.number | np.bool_):
        raise TypeError(f"can't assign a {type(value).__name__} to a {x.type()}")
    target = x if all(entry is _ALL for entry in basic) else _sliced(x, basic)
    if not isinstance(value, Tensor):
        if not indices:
            target.fill_(value)
            return
        value = constant(fitting(value, x.dtype), x.dtype, x._device)
    if indices:
        _put(target, indices, _without_leading_ones(value), accumulate=False)
    else:
        target.copy_(_without_leading_ones(value))


@copying()
def index_put_(x: Tensor, indices: Indices, values: Tensor, accumulate: bool = False) -> Tensor:
    """`x[indices] = values`. With `accumulate`, adds them, once for each time an index occurs."""
    return _put(x, indices, values, accumulate)


@method()
def __reversed__(x: Tensor) -> Tensor:
    return x.flip(0) if x.ndim else x
