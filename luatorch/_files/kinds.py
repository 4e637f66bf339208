"""What a file is, by its first bytes. native/files/kinds.cpp lists the kinds."""

import os
from typing import NamedTuple

from luatorch._native.library import kernels

HEAD = 2048  # How many bytes it takes to tell.


class Kind(NamedTuple):
    name: str  # such as "hdf5"
    description: str  # words that follow "it is" in a message


def of_bytes(head: bytes) -> Kind:
    head = head[:HEAD]
    return Kind(*kernels.file_kind(head, len(head)).decode().split(" ", 1))


def of_file(path: str | bytes | os.PathLike[str]) -> Kind:
    with open(path, "rb") as file:
        return of_bytes(file.read(HEAD))
