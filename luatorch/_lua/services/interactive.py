"""Python beneath `help`, the REPL's echo and `require('trepl')()`."""

from typing import Any

import numpy as np

from luatorch._help import topics
from luatorch._lua.bridge import Bridge

OVERVIEW = """\
expression     is evaluated and shown; end it with ; to hide the result
?name          help on a function, class or package, such as ?torch.mm; also help(value)
$ command      runs a shell command
_  _RESULTS    the last result, and all of them
who()          lists your variables
Tab            completes names, methods and file names
Up, Ctrl-R     go through the history, and search it
Ctrl-C         stops what is running, and keeps your variables
Ctrl-D         leaves"""


def _corners(value: Any) -> str:
    """The first and last few elements along each dimension."""
    array = value.numpy()
    edge = 3 if array.ndim <= 2 else 2 if array.ndim <= 4 else 1
    return np.array2string(array, precision=4, threshold=0, edgeitems=edge, max_line_width=100)


def exports(bridge: Bridge) -> dict[str, Any]:
    def help_text(subject: Any = None) -> str:
        if isinstance(subject, str | None) and not subject:
            return OVERVIEW
        finder = "find" if isinstance(subject, str) else "describe"
        found = bridge.module("luatorch.repl.subjects")[finder](subject)
        return str(topics.of_subject(found)) if found else f"nothing is named {subject}"

    def converse() -> None:
        from luatorch._repl.session import Session

        Session(bridge).converse()

    return {"help": help_text, "corners": _corners, "converse": converse}
