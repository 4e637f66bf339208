"""`save` and `load`, for PyTorch's files, .safetensors and Torch7's .t7."""

import copy
import os
from typing import IO, Any

from luatorch._files import kinds
from luatorch._files.atomic import replacing
from luatorch._files.checkpoint import pytorch_files, pytorch_tar, safetensors_files, t7_files
from luatorch._files.checkpoint.storages import Damaged
from luatorch._tensor.devices import Device, number_of

File = str | os.PathLike[str] | IO[bytes]


def save(obj: Any, f: File, *, pickle_protocol: int = 2) -> None:
    """Saves tensors, containers of them, or a whole model, to a path or a binary file.

    A path that ends in .safetensors or .t7 gets that format, and all else PyTorch's. The path keeps
    its old contents until the new ones are complete.
    """
    if not isinstance(f, str | os.PathLike):
        if not hasattr(f, "write"):
            raise TypeError(
                f"save() takes the object, then a path or a file, not {type(f).__name__}"
            )
        pytorch_files.write(obj, f, pickle_protocol)
    elif (suffix := os.path.splitext(f)[1].lower()) == ".t7":
        t7_files.write(obj, os.fsdecode(f))
    else:
        with replacing(f) as file:
            if suffix == ".safetensors":
                safetensors_files.write(obj, file)
            else:
                pytorch_files.write(obj, file, pickle_protocol)


def _read(file: IO[bytes], path: str | None, trusted: bool) -> Any:
    start = file.tell()
    kind, length = kinds.of_bytes(file.read(kinds.HEAD)), file.seek(0, os.SEEK_END) - start
    file.seek(start)
    if kind.name in ("pytorch-zip", "zip"):
        return pytorch_files.read_zip(file, length, trusted)
    if kind.name == "pytorch-pickles":
        return pytorch_files.read_old(file, length, trusted)
    if kind.name == "pytorch-tar":
        return pytorch_tar.read(file, length, trusted)
    if kind.name == "safetensors":
        return safetensors_files.read(file)
    if path and (path.endswith(".t7") or kind.name in ("t7", "t7-ascii")):
        return t7_files.read(path, trusted)
    raise Damaged(f"it is {kind.description}")


def load(
    f: File, map_location: Any = None, *, weights_only: bool | None = True, mmap: Any = None
) -> Any:
    """Loads what `save`, PyTorch, safetensors or Torch7 wrote. The contents tell the format.

    Only tensors and plain containers are loaded, unless `weights_only` is False. That lets the file
    run any code, as a whole model needs: use it for files that you trust. Every tensor comes to the
    CPU, unless `map_location` is a GPU or its name. `mmap` is ignored. bfloat16 becomes float32.
    """
    if isinstance(map_location, str | Device) and (device := number_of(map_location)):
        memo: dict[Any, Any] = {"device": device}
        return copy.deepcopy(load(f, weights_only=weights_only), memo)
    trusted = weights_only is not None and not weights_only
    path = os.fsdecode(f) if isinstance(f, str | os.PathLike) else None
    try:
        if not isinstance(f, str | os.PathLike):
            return _read(f, None, trusted)
        with open(f, "rb") as file:
            return _read(file, path, trusted)
    except Damaged as error:
        raise RuntimeError(f"cannot load {path or 'the file'}: {error}") from error.__cause__
