"""h5py, for the hdf5 package.

Lua holds an open file as a token, which is good in every worker of the process.
"""

import functools
import os
import secrets
import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np

from luatorch._lua.bridge import Bridge
from luatorch._lua.errors import LuaExit, PlainError
from luatorch._lua.services.datafiles import for_tensor, path_of
from luatorch._lua.services.hdf5.store import Store


@dataclass
class _Handle:
    store: Store
    may_write: bool
    owner: int  # the id of its runtime's `_Owner`


_handles: dict[str, _Handle] = {}
_lock = threading.RLock()  # h5py runs one call at a time anyway


def _open(owner: object, name: str | bytes, mode: str) -> str:
    path = path_of(name)
    real_path = os.path.realpath(path)
    with _lock:
        stores = (handle.store for handle in reversed(list(_handles.values())))
        store = next((store for store in stores if store.is_at(real_path)), None)
        exists = store is not None or os.path.exists(path)
        if mode == "w-" and exists:
            raise PlainError(f"hdf5: cannot create {path}: it exists, and the mode is 'w-'")
        if mode == "w" and store and store.is_draft:
            raise PlainError(f"hdf5: cannot create {path}: it is being written; close it first")
        if mode == "a" and (not exists or not (store or os.path.getsize(path))):
            mode = "w"
        if store is None or mode == "w":
            store = Store(path, create=mode.startswith("w"))
        token = secrets.token_hex(8)
        _handles[token] = _Handle(store, mode != "r", id(owner))
        return token


def close(token: str, keep: bool = True) -> None:
    with _lock:
        if handle := _handles.pop(token, None):
            try:
                if handle.may_write and keep:
                    handle.store.commit()
            finally:
                if not any(other.store is handle.store for other in list(_handles.values())):
                    handle.store.close()


def _close_forgotten(owner: int, orderly: bool) -> None:
    """As in Torch7, a file needs no `close`. But half of one does not replace a whole one."""
    ending = sys.exception()
    succeeded = orderly or (isinstance(ending, LuaExit) and not ending.status)
    for token, handle in list(_handles.items()):
        if handle.owner == owner:
            keep = succeeded or not (handle.may_write and handle.store.replaces_a_file)
            if not keep:
                message = f"hdf5: {handle.store.path} is unchanged: the program failed before close"
                print(message, file=sys.stderr)
            try:
                close(token, keep)
            except PlainError as error:
                print(error, file=sys.stderr)


def _handle(token: str) -> _Handle:
    if token not in _handles:
        raise PlainError("hdf5: the file is closed")
    return _handles[token]


def _reader(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the function the group or data set that a token and a name stand for."""

    def call(token: str, name: str, *arguments: Any) -> Any:
        with _lock:
            store = _handle(token).store
            try:
                return function(store.node(name), *arguments)
            except _Refusal as refusal:
                raise PlainError(f"hdf5: '{name}' of {store.path}: {refusal}") from None
            except Exception:
                with store.reading():  # only now, since loaders make many small reads
                    raise

    return call


class _Refusal(Exception):
    """The request is at fault, not the file."""


def _kind(node: Any) -> str | None:
    if isinstance(node, h5py.Group):
        return "group"
    return "dataset" if isinstance(node, h5py.Dataset) else None


def _converted(dataset: Any, values: Any) -> Any:
    try:
        return for_tensor(values)
    except TypeError as error:
        if h5py.check_string_dtype(dataset.dtype):
            return np.asarray(values).tolist()
        raise _Refusal(error) from None


def _sample(dataset: Any) -> Any:
    """An empty tensor of the data set's type."""
    return _converted(dataset, np.empty(0, dataset.dtype))


def _all(node: Any, ancestors: tuple[Any, ...] = ()) -> Any:
    if _kind(node) == "dataset":
        return _sample(node) if node.shape is None else _converted(node, node[()])
    if node in ancestors:
        raise _Refusal(f"the group '{node.name}' contains itself")
    children = {name: node[name] for name in node}
    return {name: _all(c, (*ancestors, node)) for name, c in children.items() if _kind(c)}


def _partial(dataset: Any, *bounds: float) -> Any:
    """`bounds` has the first and last index, from 1, of each dimension in turn."""
    shape, given = dataset.shape or (), len(bounds) // 2
    if given != len(shape):
        raise _Refusal(f"dimension mismatch. Expected {len(shape)} but {given} were given.")
    region = []
    for axis, size in enumerate(shape):
        first, last = bounds[2 * axis : 2 * axis + 2]
        if not 1 <= first <= last + 1 <= size + 1:
            where = f"dimension {axis + 1}, of size {size}"
            raise _Refusal(f"the range {{{first}, {last}}} does not fit {where}")
        region.append(slice(int(first) - 1, int(last)))
    return _converted(dataset, dataset[tuple(region)])


def _writer(function: Callable[..., None]) -> Callable[..., None]:
    def call(token: str, name: str, *arguments: Any) -> None:
        with _lock:
            handle = _handle(token)
            if not handle.may_write:
                raise PlainError(f"hdf5: cannot write {handle.store.path}: its mode is 'r'")
            with handle.store.writing(name) as file:
                function(file, name, *arguments)

    return call


def _write(file: Any, name: str, tensor: Any, deflate: int | None, *chunk: int) -> None:
    if name in file:
        raise ValueError("that name is taken")
    values, options = np.asarray(tensor), dict[str, Any]()
    if chunk:
        if len(chunk) != values.ndim:
            raise ValueError(f"the chunk size has {len(chunk)} dimensions; data has {values.ndim}")
        sizes = tuple(max(min(pair), 1) for pair in zip(chunk, values.shape, strict=True))
        options = {"chunks": sizes, "maxshape": (None, *values.shape[1:])}
    if deflate is not None:
        options |= {"compression": "gzip", "compression_opts": min(deflate, 9)}
    file.create_dataset(name, data=values, **options)


def _append(file: Any, name: str, tensor: Any) -> None:
    values, dataset = np.asarray(tensor), file.get(name)
    if _kind(dataset) != "dataset":
        raise ValueError("there is no such data set to append to")
    if not dataset.chunks:
        raise ValueError("only a data set that was written with setChunked can grow")
    if values.shape[1:] != dataset.shape[1:]:
        raise ValueError(f"the sizes {values.shape} do not continue {dataset.shape}")
    if dataset.dtype.kind in "iu":
        with np.errstate(invalid="ignore"):
            if not np.array_equal(values.astype(dataset.dtype), values):
                raise ValueError(f"its type, {dataset.dtype}, cannot hold these values")
    count = len(dataset)
    dataset.resize(count + len(values), axis=0)
    dataset[count:] = values


class _Owner:
    """Lives as long as a runtime."""


def exports(bridge: Bridge) -> dict[str, Any]:
    owner = _Owner()
    bridge.closing.insert(0, functools.partial(_close_forgotten, id(owner)))  # after the workers
    weakref.finalize(owner, _close_forgotten, id(owner), True)
    return {
        "open": functools.partial(_open, owner),
        "close": close,
        "kind": _reader(_kind),
        "names": _reader(list),
        "sizes": _reader(lambda dataset: list(dataset.shape or ())),
        "sample": _reader(_sample),
        "all": _reader(_all),
        "partial": _reader(_partial),
        "write": _writer(_write),
        "append": _writer(_append),
        "make_group": _writer(lambda file, name: file.require_group(name)),
        "version": list(h5py.version.hdf5_version_tuple),
    }
