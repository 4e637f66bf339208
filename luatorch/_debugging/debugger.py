"""The REPL in a frame of a stopped script."""

import re
import sys
from collections.abc import Callable
from typing import Any

from luatorch._debugging.listing import Sources
from luatorch._lua.bridge import Bridge
from luatorch._lua.errors import LuaExit
from luatorch._repl.conversation import converse
from luatorch._repl.session import Leave, Session

_COMMANDS = """\
where          lists the frames, from the outermost in
up, down       go to the caller, or back; `up 3` takes three steps
locals         lists this frame's variables
list           shows the code around this frame's line
continue       lets the script go on, as does Ctrl-D
exit           ends the script
Anything else is Lua, with this frame's variables. `=list` shows one named like a command."""
_COMMAND = re.compile(r"(where|locals|list|continue|\?)|(up|down)(?:\s+([0-9]{1,9}))?")


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode(errors="replace")


def _place(frame: Any) -> str:
    title = _text(frame["title"])
    return f"{_text(frame['file'])}:{frame['line']}, in {title}" if frame["file"] else f"in {title}"


class _Stopped(Session):
    """`frames` are from lua/luatorch/debugging/debugger.lua, the innermost first."""

    prompt = "debug> "
    banner = "Type ? for the debugger's commands."

    def __init__(self, bridge: Bridge, frames: Any, sources: Sources, in_layer: bool) -> None:
        super().__init__(bridge)
        self._frames = list(frames)
        self._sources = sources
        users = (index for index, frame in enumerate(self._frames) if frame["file"])
        self._go_to(0 if in_layer else next(users, 0))
        self._show_variables()

    def _print(self, *lines: str) -> None:
        self._repl["write"]("".join(f"{line}\n" for line in lines))

    def _go_to(self, index: int) -> None:
        self._index, self._frame = index, self._frames[index]
        self._scope = self._frame["scope"]
        self._print(_place(self._frame))
        self._show_code(2)

    def _move(self, steps: int) -> None:
        index = min(max(self._index + steps, 0), len(self._frames) - 1)
        if steps and index == self._index:
            self._print(f"this is the {'outermost' if steps > 0 else 'innermost'} frame")
        else:
            self._go_to(index)

    def _show_code(self, reach: int) -> None:
        if name := self._frame["file"]:
            lines, at = self._sources.lines(_text(name)), self._frame["line"]
            for number in range(max(at - reach, 1), min(at + reach, len(lines)) + 1):
                self._print(f"{'->' if number == at else '':2}{number:5}  {lines[number - 1]}")

    def _show_variables(self) -> None:
        for kind, found in zip(("locals", "upvalues"), self._frame["variables"](), strict=True):
            if variables := [tuple(map(_text, pair)) for pair in found]:
                width = max(len(name) for name, _ in variables)
                self._print(f"{kind}:", *(f"  {name:{width}} = {text}" for name, text in variables))

    def _show_stack(self) -> None:
        for index, frame in reversed(list(enumerate(self._frames))):
            self._print(f"{'->' if index == self._index else '':2} {_place(frame)}")

    def _exit(self) -> None:
        raise LuaExit(1)

    def _continue(self) -> None:
        raise Leave

    def _command(self, text: str) -> Callable[[], None] | None:
        if not (match := _COMMAND.fullmatch(text)):
            return super()._command(text)
        steps = int(match[3] or 1)
        return {
            "?": lambda: self._print(_COMMANDS),
            "where": self._show_stack,
            "up": lambda: self._move(steps),
            "down": lambda: self._move(-steps),
            "locals": self._show_variables,
            "list": lambda: self._show_code(8),
            "continue": self._continue,
        }[match[1] or match[2]]


def stop(bridge: Bridge, reason: str | bytes, frames: Any, in_layer: bool) -> None:
    """Opens the prompt in a script that is still running."""
    bridge.module("luatorch.bridge.script")["flush"]()
    print(_text(reason), file=sys.stderr)
    if len(frames):
        converse(_Stopped(bridge, frames, Sources(), in_layer))


def watch(bridge: Bridge, for_nan: bool) -> Callable[[], None]:
    """Returns a function that opens the prompt where the last error was raised, if in Lua code."""
    debugger, sources = bridge.module("luatorch.debugging.debugger"), Sources()
    debugger["watch_errors"]()
    if for_nan:
        bridge.module("luatorch.debugging.nan")["watch"]()

    def examine() -> None:
        if len(frames := debugger["failed_frames"]()):
            converse(_Stopped(bridge, frames, sources, in_layer=False))

    return examine
