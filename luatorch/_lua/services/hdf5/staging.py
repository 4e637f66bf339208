"""A file for h5py to write to, whose old contents stay whole until `commit`.

HDF5 ignores what lies past a file's recorded end. So new bytes go straight there, while changes to
old ones, a few pages of indexes, wait in memory. Adding to a large file never copies it.
"""

import contextlib
import fcntl
import io
import os
from collections.abc import Iterator
from typing import Any

_PAGE = 4096


class StagedFile(io.RawIOBase):
    def __init__(self, path: str) -> None:
        self._file = open(path, "r+b", buffering=0)  # noqa: SIM115
        self._descriptor = self._file.fileno()
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # HDF5's own lock
        except BlockingIOError:
            self._file.close()
            raise OSError("another program has it open") from None
        except OSError:
            pass  # the file system has no locks
        self._old_size = self._size = os.fstat(self._descriptor).st_size
        self._position = 0
        self._changed_pages: dict[int, bytearray] = {}
        # HDF5 does not recover from a failed write, so it is not told of one.
        self.failure: OSError | None = None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def _old_pages(self, count: int) -> Iterator[tuple[int, slice, slice]]:
        """Each old page under the next `count` bytes: its start, its part, and their part."""
        first, end = self._position, min(self._position + count, self._old_size)
        for start in range(first - first % _PAGE, end, _PAGE) if first < end else ():
            low, high = max(start, first), min(start + _PAGE, end)
            yield start, slice(low - start, high - start), slice(low - first, high - first)

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        done = 0
        while count := os.preadv(self._descriptor, [target[done:]], self._position + done):
            done += count
        target[done:] = bytes(len(target) - done)
        for start, in_page, in_target in self._old_pages(len(target)):
            if start in self._changed_pages:
                target[in_target] = self._changed_pages[start][in_page]
        self._position += len(target)
        return len(target)

    def _write_at(self, position: int, data: memoryview) -> None:
        while data:
            count = os.pwrite(self._descriptor, data, position)
            data, position = data[count:], position + count

    def write(self, buffer: Any) -> int:
        data, held = memoryview(buffer).cast("B"), 0
        try:
            for start, in_page, in_data in self._old_pages(len(data)):
                if start not in self._changed_pages:
                    length = min(_PAGE, self._old_size - start)
                    self._changed_pages[start] = bytearray(
                        os.pread(self._descriptor, length, start)
                    )
                self._changed_pages[start][in_page], held = data[in_data], in_data.stop
            self._write_at(self._position + held, data[held:])
        except OSError as error:
            self.failure = self.failure or error
        self._position += len(data)
        self._size = max(self._size, self._position)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        self._size = max(size or 0, self._old_size)
        try:
            os.ftruncate(self._descriptor, self._size)
        except OSError as error:
            self.failure = self.failure or error
        return self._size

    def commit(self) -> None:
        if self.failure:
            raise self.failure
        if self._changed_pages:
            os.fsync(self._descriptor)  # what the indexes will point to comes first
        self._old_size = self._size
        # The first page holds the recorded end, which has to cover what the others name.
        for start, page in sorted(self._changed_pages.items()):
            self._write_at(start, memoryview(page))

    def release(self) -> None:
        """Closes the file, without what has not been committed."""
        with self._file, contextlib.suppress(OSError):
            os.ftruncate(self._descriptor, self._old_size)
