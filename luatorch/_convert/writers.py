"""Writes a source as a .t7 file, or its tensors by name."""

import contextlib
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

import luatorch
from luatorch._convert.source import ConversionError, Source, text_of


@contextlib.contextmanager
def replacing(path: str) -> Iterator[str]:
    """A name to write to. The file takes the place of `path` only if the block finishes."""
    target = os.path.realpath(path)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target), prefix=".luatorch-") as folder:
        draft = os.path.join(folder, os.path.basename(path))
        yield draft
        if os.path.isfile(target):
            shutil.copymode(target, draft)
        os.replace(draft, target)


def write_t7(source: Source, path: str) -> None:
    source.tool("portable")(source.value)
    source.lua.require("torch")["save"](path, source.value)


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
    with zipfile.ZipFile(path, "w") as archive:
        for name, tensor in _named_tensors(source).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, tensor.numpy())


def write_checkpoint(source: Source, path: str) -> None:
    luatorch.save(_named_tensors(source), path)
