"""The `th` command."""

import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from luatorch import __version__
from luatorch._lua.errors import LuaError, LuaExit
from luatorch._lua.runtime import Runtime

USAGE = """\
Usage: th [options] [script.lua [arguments]]

With no script and no -e, th starts the REPL.

Options:
  -l name            require the package `name`
  -e statement       run `statement`
  -i, --interactive  start the REPL afterwards
  -g, --globals      warn when a global is created, or read before it exists
  -gg, --gglobals    make that an error
  -h, --help         print this help
  -v, --version      print the version
  --                 end the options
  -                  run the standard input as the script
"""

# The options that take no value, with the field of Options that each sets.
_SWITCHES = {
    ("-i", "--interactive"): ("interactive", True),
    ("-g", "--globals"): ("globals", "warn"),
    ("-gg", "--gglobals"): ("globals", "error"),
    ("-h", "--help"): ("reply", USAGE),
    ("-v", "--version"): ("reply", f"luatorch {__version__}\n"),
}

_INTERRUPTED = 128 + signal.SIGINT


class UsageError(Exception):
    pass


@dataclass
class Options:
    steps: list[tuple[str, str]] = field(default_factory=list)  # each -l and -e, with its value
    script: str | None = None
    arguments: list[str] = field(default_factory=list)
    interactive: bool = False
    globals: str | None = None
    reply: str | None = None


def parse(argv: Sequence[str]) -> Options:
    options, words = Options(), iter(argv)
    switches = {name: setting for names, setting in _SWITCHES.items() for name in names}
    for word in words:
        if word in switches:
            setattr(options, *switches[word])
        elif word[:2] in ("-e", "-l"):
            value = word[2:] or next(words, None)
            if value is None:
                raise UsageError(f"{word} needs a value")
            options.steps.append((word[:2], value))
        elif word.startswith("-") and word not in ("-", "--"):
            raise UsageError(f"unknown option {word}")
        else:
            options.script = next(words, None) if word == "--" else word
            options.arguments = list(words)
    return options


def _run_command_line(lua: Runtime, options: Options) -> None:
    script = lua.require("luatorch.script")
    script["set_arguments"](options.script, options.arguments)
    for option, value in options.steps:
        if option == "-l":
            lua.require(value)
        else:
            script["execute"](value, "=(command line)")
    if options.script is not None:
        script["start"](None if options.script == "-" else options.script, options.arguments)


def _report(lua: Runtime, error: BaseException) -> int:
    """Prints an error as Lua would, and returns the exit status that it calls for."""
    if isinstance(error, LuaExit):
        return error.status
    interrupted = isinstance(error, KeyboardInterrupt)
    if isinstance(error, LuaError):
        text = str(error)
    else:
        fallback = "interrupted!" if interrupted else f"{type(error).__name__}: {error}"
        text = getattr(error, "_lua_report", fallback)
    lua.execute("io.stdout:flush()")
    print(f"th: {text}", file=sys.stderr)
    return _INTERRUPTED if interrupted else 1


def run(options: Options) -> int:
    with Runtime(direct_output=True) as lua:
        try:
            _run_command_line(lua, options)
        except (Exception, KeyboardInterrupt) as error:
            return _report(lua, error)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    try:
        options = parse(sys.argv[1:] if argv is None else argv)
    except UsageError as error:
        print(f"th: {error}\n{USAGE}", end="", file=sys.stderr)
        return 2
    # Python ignores this signal, and Lua ignores failed writes: `th ... | head` would never end.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if options.reply:
        print(options.reply, end="")
        return 0
    try:
        return run(options)
    except KeyboardInterrupt:
        return _INTERRUPTED
