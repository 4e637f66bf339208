"""The elements in a checkpoint, and the checked views of them."""

import copy
import pickle
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.dtypes import DType

_CHUNK = 2**22  # elements
_MOST_DIMENSIONS = 64


class Damaged(Exception):
    """Says what is wrong with a file. `load` adds its name."""


class Refused(pickle.UnpicklingError):
    """The file asks for something that `load` will not do."""


def untrusted(what: str) -> Refused:
    return Refused(
        f"Weights only load failed: the file wants to {what}, which could run any code. If you "
        "trust the file, load it with weights_only=False."
    )


class Stored(NamedTuple):
    """An element type of a file, and the type that it is loaded as."""

    dtype: DType
    is_bfloat16: bool = False

    @property
    def itemsize(self) -> int:
        return 2 if self.is_bfloat16 else self.dtype.itemsize

    def decode(self, data: Any, order: Any = "<") -> NDArray[Any]:
        if self.is_bfloat16:  # The upper half of a float.
            return (np.frombuffer(data, f"{order}u2").astype(np.uint32) << 16).view(np.float32)
        if self.dtype is dtypes.boolean:
            return np.frombuffer(data, np.uint8).astype(np.bool_)
        return np.frombuffer(data, self.dtype._numpy.newbyteorder(order))


BFLOAT16 = Stored(dtypes.float32, is_bfloat16=True)


def is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


class Storage:
    """So many elements. A pickle can reach them only through `view`."""

    def __init__(self, stored: Stored, count: int) -> None:
        self.stored, self.count, self._start = stored, count, 0
        self._whole = Tensor._allocate((count,), stored.dtype)

    def fill(self, stream: IO[bytes], order: str) -> None:
        values = self._whole._array()
        for start in range(0, self.count, _CHUNK):
            part = values[start : start + _CHUNK]
            if len(data := stream.read(size := len(part) * self.stored.itemsize)) != size:
                raise Damaged("it is cut off in the middle of a tensor")
            part[:] = self.stored.decode(data, order)

    def part(self, offset: Any, count: Any) -> "Storage":
        if not (is_count(offset) and is_count(count) and offset + count <= self.count):
            raise Damaged("a part of a storage reaches past the whole")
        part = copy.copy(self)
        part._start, part.count = self._start + offset, count
        return part

    def view(self, offset: Any, sizes: Any, strides: Any) -> Tensor:
        if not (
            isinstance(sizes, tuple)
            and isinstance(strides, tuple)
            and len(sizes) == len(strides) <= _MOST_DIMENSIONS
            and all(map(is_count, (offset, *sizes, *strides)))
        ):
            raise Damaged("a tensor's offset, sizes or strides are not valid")
        if 0 in sizes:
            return Tensor._allocate(sizes, self.stored.dtype)
        last = offset + sum((size - 1) * step for size, step in zip(sizes, strides, strict=True))
        if last >= self.count:
            raise Damaged(
                f"a tensor of size {list(sizes)}, with the strides {list(strides)} and the offset "
                f"{offset}, reaches past its storage of {self.count} elements"
            )
        tensor = self._whole._strided(sizes, strides, self._start + offset)
        tensor._counter = self._whole._shared_counter()
        return tensor
