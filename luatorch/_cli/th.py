"""The `th` command."""

import sys
from collections.abc import Sequence

from luatorch._lua.runtime import Runtime


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    steps: list[tuple[str, str]] = []
    position = 0
    while position < len(arguments) and arguments[position].startswith("-"):
        option, value = arguments[position][:2], arguments[position][2:]
        if option not in ("-e", "-l") or (not value and position + 1 == len(arguments)):
            print("usage: th [-l name] [-e statement] [script.lua [arguments]]", file=sys.stderr)
            return 2
        if not value:
            position += 1
            value = arguments[position]
        steps.append((option, value))
        position += 1
    script = Runtime().require("luatorch.script")
    return int(script["main"](steps, arguments[position:]))
