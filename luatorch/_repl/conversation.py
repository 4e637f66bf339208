"""Feeds a session from the standard input, be that a terminal or a pipe."""

import contextlib
import sys

from luatorch._repl.session import Leave, Session


def converse(session: Session) -> None:
    """Reads and runs input until it ends. `os.exit` and `exit` raise LuaExit."""
    session.flush()
    with contextlib.suppress(Leave):
        if sys.stdin is not None and sys.stdin.isatty():
            from luatorch._repl.terminal import Terminal  # prompt_toolkit is slow to import

            session.guard_loops()
            Terminal(session).converse()
            return
        for text in session.piped_inputs():
            if problem := session.attempt(text):
                print(problem, file=sys.stderr)
