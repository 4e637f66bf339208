"""The threads beneath Lua's `threads` package. Jobs never pass through here."""

import atexit
import contextlib
import ctypes
import itertools
import os
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from luatorch._lua.bridge import Bridge
from luatorch._lua.errors import LuaExit, PlainError, report_of
from luatorch._lua.runtime import Runtime
from luatorch._native.library import KernelError, kernels

# Seconds that a closing runtime waits for the next of its outstanding jobs.
PATIENCE = 10.0
# Seconds that a worker gets to stop. Only a compiled loop that calls no kernel, or one long call,
# takes more; that worker is left behind, and unwinds as soon as it can.
GRACE = 1.0

_numbers = itertools.count(1)


def _end_process(status: int) -> NoReturn:
    # Flushing takes the lock of every stream, which a thread that waits for input holds.
    flusher = threading.Thread(target=ctypes.CDLL(None).fflush, args=(None,), daemon=True)
    flusher.start()
    flusher.join(GRACE)
    os._exit(status)


class _Worker(threading.Thread):
    """A runtime like its owner's, which calls one function of lua/threads/worker.lua."""

    def __init__(self, owner: Bridge, channel: int, index: int, task: Sequence[Any]) -> None:
        self.number = next(_numbers)
        super().__init__(name=f"luatorch worker {self.number}", daemon=True)
        self._options, self._owns_process = owner.options, owner.owns_process
        self._channel, self._index, self._task = channel, index, task
        self.stopping = False
        self.error: BaseException | None = None

    def run(self) -> None:
        try:
            with Runtime(**self._options) as lua:
                lua._bridge.owns_process = self._owns_process
                self._work(lua, *self._task)
        except LuaExit as ending:
            if self._owns_process:
                _end_process(ending.status)
            self.error = LuaExit(ending.status)
        except BaseException as error:
            if not self.stopping:
                self.error = PlainError(f"[thread {self._index}] {report_of(error)}")
                # The owner may be waiting for this thread at a mutex, and never ask how it ended.
                print(self.error, file=sys.stderr)
        with contextlib.suppress(KernelError):  # the channel has been collected
            kernels.queue_put(self._channel, None, 0, self._index, 0)

    def _work(self, lua: Runtime, path: Any, cpath: Any, role: str, *arguments: Any) -> None:
        worker = lua.require("threads.worker")
        try:
            worker["enter"](self.number, path, cpath)
            worker[role](self._index, *arguments)
        finally:
            kernels.worker_leave(self.number)


def _stop(workers: Iterable[threading.Thread]) -> None:
    running = [worker for worker in workers if isinstance(worker, _Worker)]
    deadline = time.monotonic() + GRACE
    while running := [worker for worker in running if worker.is_alive()]:
        # One that is still starting has yet to hear the request.
        for worker in running:
            worker.stopping = True
            kernels.worker_stop(worker.number)
        if time.monotonic() > deadline:
            return
        running[0].join(0.01)


atexit.register(lambda: _stop(threading.enumerate()))


class _Crew:
    """The workers that one runtime has started."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._workers: dict[int, _Worker] = {}

    def start(self, channel: int, index: int, *task: Any) -> int:
        self._workers = {
            number: worker
            for number, worker in self._workers.items()
            if worker.is_alive() or worker.error
        }
        worker = _Worker(self._bridge, channel, index, task)
        self._workers[worker.number] = worker
        worker.start()
        return worker.number

    def join(self, number: int) -> None:
        if worker := self._workers.pop(number, None):
            worker.join()
            if worker.error:
                raise worker.error

    def stop(self, *numbers: int) -> None:
        _stop(self._workers[number] for number in numbers if number in self._workers)

    def close(self, orderly: bool) -> None:
        try:
            if orderly:
                self._bridge.module("threads.threads")["_finish"](PATIENCE)
        finally:
            _stop(self._workers.values())


def exports(bridge: Bridge) -> dict[str, Any]:
    crew = _Crew(bridge)
    bridge.closing.append(crew.close)
    return {"start": crew.start, "join": crew.join, "stop": crew.stop}
