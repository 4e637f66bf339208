"""Writes a source as a .t7 file, or its tensors by name. A failure leaves the path as it was."""

import zipfile
from typing import Any

import numpy as np

from luatorch._convert.source import ConversionError, Source, text_of
from luatorch._files.atomic import replacing, replacing_by_name


def write_t7(source: Source, path: str) -> None:
    source.tool("portable")(source.value)
    torch = source.lua.require("torch")
    if source.count == 1:
        torch["save"](path, source.value)
        return
    with replacing_by_name(path) as draft:
        file = torch["DiskFile"](draft, "w").binary()
        for position in range(1, source.count + 1):
            file.writeObject(source.value[position])
        file.close()


def _named_tensors(source: Source) -> dict[str, Any]:
    entries, tensors = iter(source.tool("weights")(source.value)), {}
    for key, tensor in zip(entries, entries, strict=True):
        if (name := text_of(key)) in tensors:
            raise ConversionError(f"two tensors would be named {name!r}: choose one with --key")
        tensors[name] = tensor
    if not tensors:
        raise ConversionError("it holds no tensors")
    return tensors


def write_npz(source: Source, path: str) -> None:
    # np.savez takes the names as keywords, so it cannot store one such as "file".
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, tensor in _named_tensors(source).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, tensor.numpy())


def write_checkpoint(source: Source, path: str) -> None:
    from luatorch._files.checkpoint import save  # with all of nn, which others do without

    save(_named_tensors(source), path)
