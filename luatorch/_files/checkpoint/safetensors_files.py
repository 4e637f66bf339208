"""A flat dict of tensors in the safetensors format."""

from collections.abc import Mapping
from typing import IO, Any

import numpy as np
import safetensors
import safetensors.numpy

from luatorch._files.checkpoint.storages import BFLOAT16, Damaged, Stored
from luatorch._tensor import Tensor, dtypes

_TYPES = {
    **{f"{d._numpy.kind.upper()}{8 * d.itemsize}": Stored(d) for d in dtypes.BY_CODE},
    "BOOL": Stored(dtypes.boolean),
    "BF16": BFLOAT16,
}


def write(tensors: Any, file: IO[bytes]) -> None:
    if not isinstance(tensors, Mapping):
        raise TypeError(
            f"a .safetensors file holds a dict of tensors, not a {type(tensors).__name__}"
        )
    for key, value in tensors.items():
        if not isinstance(key, str) or key == "__metadata__" or not isinstance(value, Tensor):
            raise TypeError(
                f"a .safetensors file holds only tensors by name, not the {type(value).__name__} "
                f"at {key!r}"
            )
    arrays = {key: np.asarray(x.numpy(force=True), order="C") for key, x in tensors.items()}
    file.write(safetensors.numpy.save(arrays, metadata={"format": "pt"}))


def _tensor(name: str, entry: dict[str, Any]) -> Tensor:
    if entry["dtype"] not in _TYPES:
        raise Damaged(f"{name!r} has the element type {entry['dtype']}, which luatorch lacks")
    values = _TYPES[entry["dtype"]].decode(entry["data"])
    return Tensor._wrap(values.reshape(entry["shape"])).clone()


def read(file: IO[bytes]) -> dict[str, Tensor]:
    """In the order of the names. The package's NumPy reader is passed over: it has no bfloat16."""
    try:
        entries = dict(safetensors.deserialize(file.read()))  # type: ignore[no-untyped-call]
        return {name: _tensor(name, entries.pop(name)) for name in sorted(entries)}
    except (safetensors.SafetensorError, ValueError) as error:
        raise Damaged(f"it is damaged or cut off ({error})") from None
