"""Tab completion. It reads tables as they are, and never runs Lua code of the user's."""

import os
import re
from collections.abc import Callable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

_KEYWORDS = (
    "and break do else elseif end false for function goto if in local nil not or repeat return "
    "then true until while"
)
_STRING_OR_COMMENT = re.compile(r"""--.*|(["'])(?P<text>(?:\\.|(?!\1)[^\\])*)(?P<closed>\1)?""")
_KEY = re.compile(r"""\[(\d+)\]|\[["']([^"'\\]*)["']\]|(\w+)""")
# `a.b[1]:c` at the end of a line, unless it goes on from something that would have to be run.
_NAME = re.compile(
    r"""(?<![\w)\]:])(?<!(?<!\.)\.)"""
    r"""(?:(?P<base>[A-Za-z_]\w*(?:\.\w+|\[\d+\]|\[["'][^"'\\]*["']\])*)(?P<separator>[.:]))?"""
    r"""(?P<stem>[A-Za-z_]\w*)?$"""
)


def _file_names(typed: str) -> Iterator[Completion]:
    folder, stem = os.path.split(typed)
    try:
        names = sorted(os.listdir(folder or "."))
    except (OSError, ValueError):
        return
    for name in names:
        if name.startswith(stem) and (stem or not name.startswith(".")):
            slash = "/" if os.path.isdir(os.path.join(folder, name)) else ""
            yield Completion(name + slash, -len(stem))


class LuaCompleter(Completer):
    def __init__(self, members: Callable[[list[str | int], bool], list[str]]) -> None:
        self._members = members

    def get_completions(self, document: Document, _event: CompleteEvent) -> Iterator[Completion]:
        line = document.current_line_before_cursor
        if line.lstrip().startswith("$"):
            return _file_names(re.split(r"[\s$]", line)[-1])
        *_, last = None, *_STRING_OR_COMMENT.finditer(line)
        if last and not last["closed"]:
            return iter(()) if last["text"] is None else _file_names(last["text"])
        return self._names(line)

    def _names(self, line: str) -> Iterator[Completion]:
        if not (match := _NAME.search(line)):
            return
        stem = match["stem"] or ""
        keys = [
            int(n) if n else text or name for n, text, name in _KEY.findall(match["base"] or "")
        ]
        names = self._members(keys, match["separator"] == ":")
        for name in names if keys else sorted([*names, *_KEYWORDS.split()]):
            if name.startswith(stem) and (stem or not name.startswith("_")):
                yield Completion(name, -len(stem))
