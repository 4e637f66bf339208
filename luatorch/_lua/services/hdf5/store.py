"""An open HDF5 file, which all the handles on it in this process share."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import h5py

from luatorch._files.atomic import replacing_by_name
from luatorch._lua.errors import PlainError
from luatorch._lua.services.datafiles import blaming, reading
from luatorch._lua.services.hdf5.staging import StagedFile

_MOST_KEPT_OPEN = 64


class Store:
    """It is read-only until the first write. What is written takes effect at `commit`."""

    def __init__(self, path: str, *, create: bool) -> None:
        self.path = path
        self.replaces_a_file = create and os.path.exists(path)
        self.is_draft = create
        self._file: Any = None
        self._staged: StagedFile | None = None
        self._cleanup = contextlib.ExitStack()
        self._datasets: dict[str, Any] = {}  # an open one keeps its cache of chunks
        self._real_path = os.path.realpath(path)
        if create:
            self._start_writing()
        else:
            self._reader()
        self._identity = self._identity_now()

    def _identity_now(self) -> tuple[int, int] | None:
        with contextlib.suppress(OSError):
            status = os.stat(self._real_path)
            return status.st_dev, status.st_ino
        return None

    def is_at(self, real_path: str) -> bool:
        """Whether opening that path now means this file."""
        return real_path == self._real_path and self._identity == self._identity_now()

    def _reader(self) -> Any:
        if self._file is None:
            with self.reading():
                self._file = h5py.File(self._real_path, "r")
        return self._file

    def reading(self) -> contextlib.AbstractContextManager[None]:
        return reading("hdf5", self.path, "an HDF5 file", "hdf5", "mat-hdf5")

    def node(self, name: str) -> Any:
        """The group or data set, or None."""
        if name in self._datasets:
            return self._datasets[name]
        file = self._reader()
        node = file[name] if name in file else None  # noqa: SIM401, since `get` hides damage
        if isinstance(node, h5py.Dataset):
            if len(self._datasets) >= _MOST_KEPT_OPEN:
                del self._datasets[next(iter(self._datasets))]
            self._datasets[name] = node
        return node

    def _close_file(self) -> None:
        file, self._file = self._file, None
        self._datasets.clear()
        if file is not None:
            file.close()

    def _start_writing(self) -> None:
        self._close_file()
        with blaming(f"hdf5: cannot write {self.path}"), contextlib.ExitStack() as cleanup:
            target = self._real_path
            if self.is_draft:
                target = cleanup.enter_context(replacing_by_name(target))
            staged = StagedFile(target)
            cleanup.callback(staged.release)
            self._file = h5py.File(staged, "w" if self.is_draft else "r+")
            self._staged, self._cleanup = staged, cleanup.pop_all()

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[Any]:
        if self._staged is None:
            self._start_writing()
        assert self._staged is not None
        with blaming(f"hdf5: cannot write '{name}' to {self.path}"):
            if self._staged.failure:
                raise self._staged.failure
            try:
                yield self._file
            except KeyboardInterrupt:  # it may have stopped HDF5 halfway
                self._staged.failure = OSError("a write was interrupted")
                raise
            if self._staged.failure:
                raise self._staged.failure

    def commit(self) -> None:
        """Ends the writing. If any of it failed, the path keeps what it had."""
        if self._staged is None:
            return
        staged, self._staged = self._staged, None
        try:
            with blaming(f"hdf5: cannot write {self.path}, which is unchanged"), self._cleanup:
                self._close_file()
                staged.commit()
        finally:
            self.is_draft = self.replaces_a_file = False
            self._identity = self._identity_now()

    def close(self) -> None:
        """Drops what has not been committed."""
        self._staged = None
        with contextlib.suppress(PlainError), self._cleanup:
            self._close_file()
            raise PlainError("a draft is removed when its block fails")
