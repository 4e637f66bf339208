"""The REPL in a terminal: editing, highlighting, history and timing."""

import asyncio
import contextlib
import os
import re
import sys
import time
from pathlib import Path

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.output import create_output
from prompt_toolkit.shortcuts import CompleteStyle
from prompt_toolkit.styles import Style
from pygments.lexers.scripting import LuaLexer

from luatorch._lua.errors import report_of
from luatorch._repl.completion import LuaCompleter
from luatorch._repl.session import Session

# The terminal's own palette, which suits its background.
_COLORS = {
    "prompt": "ansiblue bold",
    "aside": "ansibrightblack",
    "error": "ansired",
    "pygments.comment": "ansibrightblack",
    "pygments.keyword": "ansimagenta bold",
    "pygments.literal.number": "ansicyan",
    "pygments.literal.string": "ansigreen",
    "pygments.name.builtin": "ansiyellow",
    "pygments.operator.word": "ansimagenta bold",
}
_LONE_LOCAL = re.compile(r"\s*local\s[^\n;]*\s*")


class _PrivateHistory(FileHistory):
    def store_string(self, string: str) -> None:
        with contextlib.suppress(OSError, UnicodeError):  # a full disk must not end the session
            super().store_string(string)


def _history() -> History:
    path = Path(os.environ.get("LUATORCH_HISTORY") or os.path.expanduser("~/.luatorch_history"))
    try:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError:
        return InMemoryHistory()
    return _PrivateHistory(path)


class Terminal:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_plain = bool(os.environ.get("NO_COLOR"))
        self._style = Style.from_dict({} if self._is_plain else _COLORS)
        self._output = create_output(always_prefer_tty=True)
        self._prompt: PromptSession[str] = PromptSession(
            [("class:prompt", session.prompt)],
            prompt_continuation=[("class:prompt", "..> ".rjust(len(session.prompt)))],
            multiline=True,
            key_bindings=self._keys(),
            lexer=PygmentsLexer(LuaLexer),
            input_processors=[TabsProcessor(char1=" ", char2=" ")],
            style=self._style,
            include_default_pygments_style=False,
            history=_history(),
            enable_history_search=True,
            auto_suggest=None if self._is_plain else AutoSuggestFromHistory(),
            completer=LuaCompleter(session.members),
            complete_while_typing=False,
            complete_style=CompleteStyle.MULTI_COLUMN,
            reserve_space_for_menu=6,
            enable_suspend=True,
            output=self._output,
        )

    def _keys(self) -> KeyBindings:
        keys, editing = KeyBindings(), has_focus("DEFAULT_BUFFER")

        @keys.add("enter", filter=editing)
        def run_or_continue(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            if buffer.complete_state and buffer.complete_state.current_completion:
                buffer.complete_state = None
            elif self._session.is_unfinished(buffer.text):
                buffer.insert_text("\n")
            else:
                buffer.validate_and_handle()

        @keys.add("escape", "enter", filter=editing)
        def break_line(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        @Condition
        def at_line_start() -> bool:
            return not self._prompt.default_buffer.document.current_line_before_cursor.strip()

        @keys.add("tab", filter=editing & at_line_start)
        def indent(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("  ")

        return keys

    def converse(self) -> None:
        self._say("aside", self._session.banner)
        while True:
            try:
                if (text := self._read()).strip():
                    self._run(text)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return

    def _read(self) -> str:
        # Inside a script, our own handler of Ctrl-C is in place. `asyncio.run` would remove it.
        async def ask() -> str:
            try:
                return await self._prompt.prompt_async(handle_sigint=False)
            except KeyboardInterrupt:
                return ""

        with asyncio.Runner() as runner:
            return runner.get_loop().run_until_complete(ask())

    def _run(self, text: str) -> None:
        start = time.perf_counter()
        try:
            problem = self._session.attempt(text)
        except KeyboardInterrupt as interruption:
            problem = report_of(interruption)
        seconds = time.perf_counter() - start
        sys.stdout.flush()
        # A line's worth of spaces wraps only if the output stopped in the middle of a line.
        columns = self._output.get_size().columns
        self._output.write_raw(" " * columns + "\r")
        if problem:
            message, stack, frames = problem.partition("\nstack traceback:")
            self._say("error", message)
            if stack:
                self._say("aside", (stack + frames).lstrip())
        elif _LONE_LOCAL.fullmatch(text):
            self._say("aside", "a local lasts only for this input: leave out `local` to keep it")
        self._say("aside", f"[{seconds:.4f}s]".rjust(columns - 1))

    def _say(self, style: str, text: str) -> None:
        fragments = FormattedText([(f"class:{style}", text)])
        print_formatted_text(fragments, style=self._style, output=self._output)
