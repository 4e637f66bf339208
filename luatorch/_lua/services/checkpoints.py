"""PyTorch's and safetensors' files, for Lua's `torch.load`."""

import os
import pickle
from collections.abc import Mapping
from typing import Any

from luatorch._files import checkpoint
from luatorch._lua.errors import PlainError
from luatorch._lua.transfer import as_bytes
from luatorch._tensor import Tensor
from luatorch._tensor.devices import Device
from luatorch._tensor.dtypes import DType


def _for_lua(value: Any, done: dict[int, Any]) -> Any:
    if id(value) not in done:
        if isinstance(value, Mapping):
            done[id(value)] = entries = {}
            entries.update({key: _for_lua(item, done) for key, item in value.items()})
        elif isinstance(value, list | tuple | set | frozenset):
            items: list[Any] = done.setdefault(id(value), [])
            items.extend(_for_lua(item, done) for item in value)
        elif isinstance(value, Tensor):
            done[id(value)] = value.detach()
        else:
            return str(value) if isinstance(value, DType | Device) else value
    return done[id(value)]


def load(path: str | bytes) -> tuple[Any]:
    """Only tensors and plain containers: no code in the file runs."""
    name = os.fsdecode(as_bytes(path))
    try:
        return (_for_lua(checkpoint.load(name), {}),)
    except pickle.UnpicklingError as error:
        cause = str(error).partition(" If you trust")[0]
        raise PlainError(f"cannot load <{name}>: {cause}") from None
    except RuntimeError as error:
        raise PlainError(str(error)) from None


EXPORTS = {"load": load}
