"""What the REPL does with its input, wherever that comes from."""

import subprocess
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from luatorch import __version__
from luatorch._lua.bridge import Bridge
from luatorch._lua.errors import LuaExit, report_of
from luatorch._lua.transfer import as_bytes


class Leave(Exception):
    """Ends a conversation, as the end of its input would."""


class Session:
    prompt = "th> "
    banner = f"luatorch {__version__}. Type ? for help, and exit or Ctrl-D to leave."

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._repl = bridge.module("luatorch.repl")
        self._scope: Any = None  # what names mean, where they are not the globals

    def piped_inputs(self) -> Iterator[str]:
        return self._inputs(map(_decoded, iter(self._repl["read_line"], None)))

    def guard_loops(self) -> None:
        """Lets Ctrl-C stop even a compiled loop, and keep the runtime."""
        self._bridge.module("luatorch.bridge.interrupt")["guard_loops"]()

    def flush(self) -> None:
        self._repl["write"]("")

    def is_unfinished(self, text: str) -> bool:
        return self.check(text) == "unfinished"

    def members(self, keys: list[str | int], only_methods: bool) -> list[str]:
        """The field names of the value that `keys` lead to from the globals."""
        return str(self._repl["members"](keys, only_methods, self._scope)).split()

    def attempt(self, text: str) -> str | None:
        """Runs the input, and returns the report of its error if it has one."""
        try:
            self.run(text)
        except (LuaExit, Leave):
            raise
        except Exception as error:
            return report_of(error)
        finally:
            self.flush()
        return None

    def run(self, text: str, chunk_name: str = "stdin") -> None:
        lines_before = 0
        for piece in self._pieces(text):
            if command := self._command(piece.strip()):
                command()
            else:
                self._repl["run"](piece, chunk_name, lines_before, self._scope)
            lines_before += piece.count("\n") + 1

    def help_on(self, name: str) -> str | None:
        """Nothing if no value has that name."""
        text: str | None = self._repl["describe"](name, self._scope)
        return text

    def _command(self, text: str) -> Callable[[], None] | None:
        """What the text does, if it is not Lua."""
        if text.startswith("?"):
            return lambda: self._repl["help"](text[1:].strip(), self._scope)
        if text.startswith("$"):
            return lambda: self._repl["remember"](self._shell(text[1:]))
        if text == "exit" or (text == "exit()" and "exit" not in self.members([], True)):
            return self._exit
        return None

    def _exit(self) -> None:
        raise LuaExit(0)

    def check(self, text: str) -> str:
        """Says whether the text is "complete", "unfinished" or "wrong"."""
        if self._command(text.strip()):
            return "wrong" if "\n" in text.strip() else "complete"
        return str(self._repl["check"](text))

    def _pieces(self, text: str) -> list[str]:
        """A block is one chunk, so that its locals last. Failing that, it runs as if typed."""
        if self.check(text) != "complete":
            pieces = list(self._inputs(text.split("\n")))
            if all(self.check(piece) == "complete" for piece in pieces):
                return pieces
        return [text]

    def _inputs(self, lines: Iterable[str]) -> Iterator[str]:
        pending: list[str] = []
        for line in lines:
            pending.append(line)
            if not self.is_unfinished(text := "\n".join(pending)):
                pending.clear()
                yield text
        if pending:
            yield "\n".join(pending)

    def _shell(self, command: str) -> bytes:
        """Shows the command's output as it comes, and returns all of it."""
        pieces = []
        self.flush()
        with subprocess.Popen(
            as_bytes(command), shell=True, stdout=subprocess.PIPE, bufsize=0
        ) as p:
            assert p.stdout
            while piece := p.stdout.read(65536):
                pieces.append(piece)
                self._repl["write"](piece)
        return b"".join(pieces)


def _decoded(line: str | bytes) -> str:
    return line if isinstance(line, str) else line.decode("utf-8", "surrogateescape")
