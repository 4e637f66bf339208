"""The system calls beneath `paths`, `lfs` and Penlight, on names that are bytes.

A call that fails returns nil, the system's reason and its error number.
"""

import atexit
import contextlib
import errno
import functools
import os
import stat
from collections.abc import Callable
from typing import Any

from luatorch._lua.transfer import as_bytes

_KINDS = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "link",
    stat.S_IFSOCK: "socket",
    stat.S_IFIFO: "named pipe",
    stat.S_IFCHR: "char device",
    stat.S_IFBLK: "block device",
}

EXPORTS: dict[str, Callable[..., Any]] = {}


def _export(function: Callable[..., Any], name: str = "") -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            result = function(*(as_bytes(a) if isinstance(a, str) else a for a in arguments))
        except OSError as error:
            return None, error.strerror or str(error), error.errno
        except ValueError:  # the name holds a zero byte
            return None, os.strerror(errno.EINVAL), errno.EINVAL
        return True if result is None else result

    EXPORTS[name or function.__name__] = call
    return function


for _function in (os.chdir, os.getcwdb, os.link, os.mkdir, os.readlink, os.rmdir, os.symlink):
    _export(_function)


@_export
def kind(path: bytes, follow: bool = True) -> str:
    return _KINDS.get(stat.S_IFMT(os.stat(path, follow_symlinks=follow).st_mode), "other")


@_export
def attributes(path: bytes, follow: bool) -> dict[str, object]:
    status = os.stat(path, follow_symlinks=follow)
    plain = ("dev", "ino", "nlink", "uid", "gid", "rdev", "size", "blocks", "blksize")
    return {name: getattr(status, f"st_{name}") for name in plain} | {
        "mode": _KINDS.get(stat.S_IFMT(status.st_mode), "other"),
        "permissions": stat.filemode(status.st_mode & 0o777)[1:],
        "access": status[stat.ST_ATIME],
        "modification": status[stat.ST_MTIME],
        "change": status[stat.ST_CTIME],
    }


@_export
def entries(path: bytes) -> bytes:
    """The names in a folder, in the system's order, each ended by a slash."""
    return b"/".join([b".", b"..", *os.listdir(path), b""])


@_export
def touch(path: bytes, accessed: float | None = None, modified: float | None = None) -> None:
    if accessed is None:
        os.utime(path)
    else:
        os.utime(path, (accessed, accessed if modified is None else modified))


@_export
def remove_tree(path: bytes) -> None:
    """Removes a file or a whole folder. A link goes, and what it points to stays."""
    import shutil

    if os.path.isdir(path) and not os.path.islink(path.rstrip(b"/")):
        shutil.rmtree(path)
    else:
        os.remove(path.rstrip(b"/"))


@_export
def copy(source: bytes, target: bytes) -> None:
    import shutil

    shutil.copy(source, target)


@_export
def move(source: bytes, target: bytes) -> None:
    import shutil

    shutil.move(os.fsdecode(source), os.fsdecode(target))


@_export
def temporary_name() -> bytes:
    """A name that no file has. A file made under it is removed when the program ends."""
    import tempfile

    descriptor, name = tempfile.mkstemp(prefix=b"luatmp")
    os.close(descriptor)
    os.remove(name)
    _temporary_names().append(name)
    return name


@functools.cache
def _temporary_names() -> list[bytes]:
    names: list[bytes] = []

    @atexit.register
    def remove_all() -> None:
        for name in names:
            with contextlib.suppress(OSError):
                os.remove(name)

    return names


@_export
def is_program(path: bytes) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


@_export
def uname() -> tuple[str, str, str]:
    system = os.uname()
    return system.sysname, system.nodename, system.machine
