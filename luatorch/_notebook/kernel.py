"""The Jupyter kernel. A cell is an input of the REPL."""

# mypy: allow-untyped-calls

import re
import sys
from typing import Any, ClassVar

from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from luatorch import __version__
from luatorch._lua.errors import LuaExit, report_of
from luatorch._lua.runtime import Runtime
from luatorch._notebook.cells import Bundle, Cells
from luatorch._repl.completion import LuaCompleter

Reply = dict[str, Any]

_NAME = re.compile(r"[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)*")
_COMPLETENESS = {"complete": "complete", "unfinished": "incomplete", "wrong": "invalid"}


def _names_near(code: str, cursor: int) -> list[str]:
    """The name under the cursor, and then that of each call that is open there, from the inside."""
    names = {match.end(): match for match in _NAME.finditer(code)}
    touched = [name[0] for name in names.values() if name.start() <= cursor <= name.end()]
    calls: list[str] = []
    for bracket in re.finditer(r"[({]|([)}])", code[:cursor]):
        if bracket[1]:
            del calls[-1:]
        else:
            calls.append(names[bracket.start()][0] if bracket.start() in names else "")
    return touched + [name for name in reversed(calls) if name]


class LuaKernel(Kernel):
    implementation = "luatorch"
    implementation_version = __version__
    banner = f"luatorch {__version__}. Type ? for help."
    language_info: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "name": "lua",
        "version": "5.1",
        "mimetype": "text/x-lua",
        "file_extension": ".lua",
    }
    _cells: Cells
    _is_silent = False

    def open(self, cuda: str | None) -> None:
        self._cells = Cells(Runtime(cuda=cuda), self._publish)

    def set_parent(self, ident: Any, parent: Any, channel: str = "shell") -> None:
        super().set_parent(ident, parent, channel)
        # Output belongs to the last cell that was run, even if a child process writes it later.
        if parent["header"]["msg_type"] == "execute_request":
            for stream in (sys.stdout, sys.stderr):
                stream.set_parent(parent)  # type: ignore[union-attr]

    def _send(self, kind: str, content: Reply) -> None:
        if not self._is_silent:
            self.send_response(self.iopub_socket, kind, content)

    def _publish(self, bundle: Bundle, display_id: str | None, is_update: bool) -> None:
        transient = {"display_id": display_id} if display_id else {}
        content = {"data": bundle, "metadata": {}, "transient": transient}
        self._send("update_display_data" if is_update else "display_data", content)

    def _failure(self, error: BaseException) -> Reply:
        report = report_of(error)
        if isinstance(error, LuaExit):
            report = f"{report}: the cell has ended, and the kernel goes on"
        message = report.partition("\nstack traceback:")[0]
        content = {
            "ename": type(error).__name__,
            "evalue": message,
            "traceback": report.split("\n"),
        }
        sys.stdout.flush()
        self._send("error", content)
        return {"status": "error", **content}

    async def do_execute(self, code: str, silent: bool, *_: Any, **__: Any) -> Reply:
        self._is_silent = silent
        reply: Reply = {"status": "ok", "payload": [], "user_expressions": {}}
        try:
            with self._cells.running():
                self._cells.session.run(code, f"In[{self.execution_count}]")
        except (Exception, KeyboardInterrupt) as error:
            reply = self._failure(error)
        return reply | {"execution_count": self.execution_count}

    async def do_complete(self, code: str, cursor_pos: int) -> Reply:
        completer = LuaCompleter(self._cells.session.members)
        found = list(completer.get_completions(Document(code[:cursor_pos]), CompleteEvent()))
        return {
            "status": "ok",
            "matches": [completion.text for completion in found],
            "cursor_start": cursor_pos + (found[0].start_position if found else 0),
            "cursor_end": cursor_pos,
            "metadata": {},
        }

    async def do_inspect(self, code: str, cursor_pos: int, *_: Any, **__: Any) -> Reply:
        texts = map(self._cells.session.help_on, _names_near(code, cursor_pos))
        data = {"text/plain": text} if (text := next(filter(None, texts), None)) else {}
        return {"status": "ok", "found": bool(data), "data": data, "metadata": {}}

    async def do_is_complete(self, code: str) -> Reply:
        return {"status": _COMPLETENESS[self._cells.session.check(code)], "indent": ""}


def run(connection_file: str, cuda: str | None) -> None:
    app = IPKernelApp.instance(kernel_class=LuaKernel)
    app.initialize(["-f", connection_file])
    app.kernel.open(cuda)
    app.start()
