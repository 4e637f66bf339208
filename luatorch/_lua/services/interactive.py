"""Python beneath `help`, the REPL's echo, `repl()` and `breakpoint()`."""

from typing import Any

import numpy as np

from luatorch._debugging import debugger
from luatorch._help import suggestions, topics
from luatorch._lua.bridge import Bridge
from luatorch._repl import conversation
from luatorch._repl.session import Session

OVERVIEW = """\
expression     is evaluated and shown; end it with ; to hide the result
?name          help on a function, class or package, such as ?torch.mm; also help(value)
$ command      runs a shell command
_  _RESULTS    the last result, and all of them
who()          lists your variables
Tab            completes names, methods and file names
Up, Ctrl-R     go through the history, and search it
Ctrl-C         stops what is running, and keeps your variables
exit, Ctrl-D   leave"""


def _corners(value: Any) -> str:
    """The first and last few elements along each dimension."""
    array = value.numpy()
    edge = 3 if array.ndim <= 2 else 2 if array.ndim <= 4 else 1
    return np.array2string(array, precision=4, threshold=0, edgeitems=edge, max_line_width=100)


def exports(bridge: Bridge) -> dict[str, Any]:
    def describe(subject: Any, root: Any) -> str | None:
        subjects = bridge.module("luatorch.repl.subjects")
        is_name = isinstance(subject, str)
        found = subjects["find"](subject, root) if is_name else subjects["describe"](subject)
        return str(topics.of_subject(found)) if found else None

    def help_text(subject: Any, root: Any) -> str:
        if isinstance(subject, str | None) and not subject:
            return OVERVIEW
        return describe(subject, root) or suggestions.reply(subject, dir(root))

    def converse() -> None:
        conversation.converse(Session(bridge))

    def stop(reason: str | bytes, frames: Any, in_layer: bool) -> None:
        debugger.stop(bridge, reason, frames, in_layer)

    return {
        "describe": describe,
        "help": help_text,
        "corners": _corners,
        "converse": converse,
        "stop": stop,
    }
