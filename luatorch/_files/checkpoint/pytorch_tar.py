"""PyTorch's first format, a tar archive, in which many published weights still are."""

import struct
import tarfile
from typing import IO, Any

from luatorch._files.checkpoint.pytorch_files import Bounded, Storages, reporting_damage
from luatorch._files.checkpoint.storages import Damaged
from luatorch._files.checkpoint.unpickling import Unpickler, WeightsUnpickler


def read(file: IO[bytes], length: int, trusted: bool) -> Any:
    """Its members list the storages, list the tensors, and pickle the rest, with keys for those."""
    objects: dict[int, Any] = {}

    def unpickled(member: IO[bytes]) -> Any:
        kind = Unpickler if trusted else WeightsUnpickler
        return kind(Bounded(member, length), lambda key: objects[int(key)]).load()

    def numbers(member: IO[bytes], count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}q", member.read(8 * count))

    with reporting_damage(trusted), tarfile.open(fileobj=file, mode="r:") as archive:

        def opened(name: str) -> IO[bytes]:
            entry = archive.getmember(name)
            if (
                not entry.isreg()
                or entry.size > length
                or not (found := archive.extractfile(entry))
            ):
                raise Damaged(f"its member {name} is not a whole file")
            return found

        member, storages = opened("storages"), Storages(length)
        for _ in range(unpickled(member)):
            key, device, stored = unpickled(member)
            objects[key] = storages.find(("storage", stored, key, device, *numbers(member, 1)))
            objects[key].fill(member, "<")
        for key, whole, offset, count in unpickled(member):
            objects[key] = objects[whole].part(offset, count)

        member = opened("tensors")
        for _ in range(unpickled(member)):
            key, storage, _class = unpickled(member)
            dims = numbers(member, 1)[0] % 2**32  # The upper half was never initialised.
            if 16 * dims > length:
                raise Damaged(f"a tensor cannot have {dims} dimensions")
            sizes, strides = numbers(member, dims), numbers(member, dims)
            (offset,) = numbers(member, 1)
            # A tensor with no dimensions was empty then.
            objects[key] = objects[storage].view(offset, sizes or (0,), strides or (1,))
        return unpickled(opened("pickle"))
