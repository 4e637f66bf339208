"""PyTorch's containers for a pickle and its storages: a zip, and before version 1.6, a sequence."""

import contextlib
import io
import struct
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from luatorch._files.checkpoint.pickling import Pickler
from luatorch._files.checkpoint.storages import Damaged, Refused, Storage, Stored, is_count
from luatorch._files.checkpoint.unpickling import Unpickler, WeightsUnpickler

_ALIGNMENT = 64  # PyTorch can map records that start at a multiple of this.
_LOCAL_HEADER, _ZIP64_FIELD, _FIELD_HEADER = 30, 20, 4
_LARGE = 2**30
_BEST_DEFLATION = 1032


def _add_record(archive: zipfile.ZipFile, name: str, data: Any) -> None:
    entry, contents = zipfile.ZipInfo(f"archive/{name}"), memoryview(data)
    large = contents.nbytes > _LARGE
    header = _LOCAL_HEADER + len(entry.filename) + _ZIP64_FIELD * large + _FIELD_HEADER
    padding = -(archive.start_dir + header) % _ALIGNMENT
    entry.extra = struct.pack("<2sH", b"FB", padding) + bytes(padding)
    with archive.open(entry, "w", force_zip64=large) as record:
        record.write(contents)


def write(value: Any, file: IO[bytes], protocol: int) -> None:
    pickled = io.BytesIO()
    pickler = Pickler(pickled, protocol)
    pickler.dump(value)
    with zipfile.ZipFile(file, "w") as archive:
        _add_record(archive, "data.pkl", pickled.getvalue())
        _add_record(archive, "byteorder", b"little")
        for key, elements in enumerate(pickler.storages):
            _add_record(archive, f"data/{key}", elements.view("u1"))
        _add_record(archive, "version", b"3\n")


class Storages:
    """Makes each storage once, and no more of them than a file of `room` bytes could fill."""

    def __init__(self, room: int, fill: Callable[[str, Storage], None] | None = None) -> None:
        self.by_key: dict[str, Storage] = {}
        self._room, self._fill = room, fill

    def find(self, reference: Any) -> Storage:
        kind, stored, key, _device, count, *view = reference
        if kind != "storage" or type(stored) is not Stored or not is_count(count):
            raise Damaged("the description of a storage is not valid")
        if key not in self.by_key:
            self._room -= count * stored.itemsize
            if self._room < 0:
                raise Damaged(f"it is too short for a storage of {count} elements")
            self.by_key[key] = Storage(stored, count)
            if self._fill:
                self._fill(key, self.by_key[key])
        if count and self.by_key[key].stored != stored:
            raise Damaged(f"the storage {key} has two element types")
        # Until version 0.4, a storage could be a part of another.
        return self.by_key[key].part(*view[0][1:]) if any(view) else self.by_key[key]


@contextlib.contextmanager
def reporting_damage(trusted: bool) -> Iterator[None]:
    """Damaged bytes can make `zipfile` and `pickle` raise nearly anything."""
    try:
        yield
    except (Damaged, Refused):
        raise
    except Exception as error:
        if trusted and isinstance(error, ImportError | AttributeError):
            raise  # A class of the user's cannot be found.
        raise Damaged(f"it is damaged or cut off ({type(error).__name__}: {error})") from error


def read_zip(file: IO[bytes], length: int, trusted: bool) -> Any:
    with reporting_damage(trusted), zipfile.ZipFile(file) as archive:
        records = {entry.filename.partition("/")[2]: entry for entry in archive.infolist()}
        if "constants.pkl" in records:
            raise Damaged("it is a TorchScript archive; save the model's state_dict() instead")
        if "data.pkl" not in records:
            raise Damaged("it is a zip archive that holds no checkpoint")
        # PyTorch can be told to leave the checksums at 0. `zipfile` checks none that is absent.
        if not any(entry.CRC for entry in records.values()):
            for entry in records.values():
                del entry.CRC
        compressed = any(entry.compress_type != zipfile.ZIP_STORED for entry in records.values())
        room = length * (_BEST_DEFLATION if compressed else 1)
        if sum(entry.file_size for entry in records.values()) > room:
            raise Damaged("it is too short for the records that it lists")
        order = (
            ">" if "byteorder" in records and archive.read(records["byteorder"]) == b"big" else "<"
        )

        def fill(key: str, storage: Storage) -> None:
            entry, size = records.get(f"data/{key}"), storage.count * storage.stored.itemsize
            if entry is None or entry.file_size != size:
                found = entry.file_size if entry else "none"
                raise Damaged(f"the storage {key} should have {size} bytes, but has {found}")
            with archive.open(entry) as record:
                storage.fill(record, order)

        pickled = io.BytesIO(archive.read(records["data.pkl"]))
        return (Unpickler if trusted else WeightsUnpickler)(
            pickled, Storages(room, fill).find
        ).load()


class Bounded:
    """A file that never sets aside room for more bytes than it has."""

    def __init__(self, file: IO[bytes], length: int) -> None:
        self.readline, self.tell = file.readline, file.tell
        self.read = lambda count: file.read(min(count, length))


def read_old(file: IO[bytes], length: int, trusted: bool) -> Any:
    """Five pickles, and then each storage's length and elements."""
    storages, kind = Storages(length), Unpickler if trusted else WeightsUnpickler
    with reporting_damage(trusted):
        pickles = [kind(Bounded(file, length), storages.find).load() for _ in range(5)]
        _signature, _version, _platform, value, keys = pickles
        if sorted(keys) != sorted(storages.by_key):
            raise Damaged("it lacks the elements of a storage")
        for key in keys:
            if int.from_bytes(file.read(8), "little") != storages.by_key[key].count:
                raise Damaged(f"the storage {key} is cut off, or has the wrong length")
            storages.by_key[key].fill(file, "<")
        return value
