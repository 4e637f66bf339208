"""What the REPL does with its input, wherever that comes from."""

import subprocess
import sys
from collections.abc import Iterable, Iterator

from luatorch._lua.bridge import Bridge
from luatorch._lua.errors import LuaExit, report_of
from luatorch._lua.transfer import as_bytes


def _is_command(text: str) -> bool:
    return text.lstrip().startswith(("?", "$"))


class Session:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._repl = bridge.module("luatorch.repl")
        self._help = bridge.module("_G")["help"]

    def converse(self) -> None:
        """Reads and runs input until it ends. `os.exit` raises LuaExit."""
        self.flush()
        if sys.stdin is not None and sys.stdin.isatty():
            from luatorch._repl.terminal import Terminal  # prompt_toolkit is slow to import

            self.guard_loops()
            Terminal(self).converse()
            return
        for text in self._inputs(map(_decoded, iter(self._repl["read_line"], None))):
            if problem := self.attempt(text):
                print(problem, file=sys.stderr)

    def guard_loops(self) -> None:
        """Lets Ctrl-C stop even a compiled loop, and keep the runtime."""
        self._bridge.module("luatorch.bridge.interrupt")["guard_loops"]()

    def flush(self) -> None:
        self._repl["write"]("")

    def is_unfinished(self, text: str) -> bool:
        return self._check(text) == "unfinished"

    def members(self, keys: list[str | int], only_methods: bool) -> list[str]:
        """The field names of the value that `keys` lead to from the globals."""
        return str(self._repl["members"](keys, only_methods)).split()

    def attempt(self, text: str) -> str | None:
        """Runs the input, and returns the report of its error if it has one."""
        try:
            self.run(text)
        except LuaExit:
            raise
        except Exception as error:
            return report_of(error)
        finally:
            self.flush()
        return None

    def run(self, text: str, chunk_name: str = "stdin") -> None:
        for piece in self._pieces(text):
            command = piece.strip()
            if command.startswith("?"):
                self._help(command[1:].strip())
            elif command.startswith("$"):
                self._repl["remember"](self._shell(command[1:]))
            else:
                self._repl["run"](piece, chunk_name)

    def _check(self, text: str) -> str:
        if _is_command(text):
            return "wrong" if "\n" in text.strip() else "complete"
        return str(self._repl["check"](text))

    def _pieces(self, text: str) -> list[str]:
        """A block is one chunk, so that its locals last. Failing that, it runs as if typed."""
        if self._check(text) != "complete":
            pieces = list(self._inputs(text.split("\n")))
            if all(self._check(piece) == "complete" for piece in pieces):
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
