"""Writes a file so that a failure, or a kill, leaves the old one whole.

The writer is native/files/replacement.cpp, which Lua's `torch.save` uses too.
"""

import contextlib
import ctypes
import os
from collections.abc import Iterator
from typing import IO

from luatorch._native.library import kernels

Path = str | bytes | os.PathLike[str]


class _Draft(ctypes.Structure):
    _fields_ = (
        ("device", ctypes.c_void_p),
        ("descriptor", ctypes.c_int),
        ("name", ctypes.c_char * 4096),
    )


def _check(errno: int, path: Path) -> None:
    if errno:
        raise OSError(errno, os.strerror(errno), os.fsdecode(path))


@contextlib.contextmanager
def _drafting(path: Path, *, needs_name: bool) -> Iterator[_Draft]:
    name, draft = os.fsencode(path), _Draft()
    if b"\0" in name:
        raise ValueError("embedded null byte")
    address = ctypes.addressof(draft)
    try:
        _check(kernels.draft_open(address, name, needs_name), path)
        yield draft
        _check(kernels.draft_close(address, True), path)
    finally:
        kernels.draft_close(address, False)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file, which takes the path's place if the block ends well."""
    with (
        _drafting(path, needs_name=False) as draft,
        open(draft.descriptor, "wb", closefd=False) as file,
    ):
        yield file


@contextlib.contextmanager
def replacing_by_name(path: Path) -> Iterator[str]:
    """The same for a library that opens files itself: the name of an empty file to write.

    The library must write to that very file, and close it. A kill leaves it behind, hidden.
    """
    with _drafting(path, needs_name=True) as draft:
        yield os.fsdecode(draft.name)
