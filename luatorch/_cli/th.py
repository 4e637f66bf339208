"""The `th` command."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from luatorch import __version__
from luatorch._device import chosen_mode
from luatorch._distributed import launch
from luatorch._lua.errors import LuaExit, report_of
from luatorch._lua.runtime import Runtime

USAGE = """\
Usage: th [options] [script.lua [arguments]]

Runs Torch7 scripts. With no script and no -e, th starts the REPL.

Options:
  -l name            require the package `name`
  -e statement       run `statement`
  -i, --interactive  start the REPL afterwards
  -g, --globals      warn when a global is created, or read before it exists
  -gg, --gglobals    make that an error
  --cuda=MODE        where cutorch, cunn and cudnn work: auto (a GPU if there is one), gpu,
                     cpu, or simulate (the GPU back end and its rules, on the CPU)
  --profile          print where the time went: by layer, by kernel and by line
  --debug            after an error or Ctrl-C, start the REPL in the failing frame
  --debug=nan        also stop at the first layer that produces a NaN
  --trust            let the functions in loaded files do all that a script can
  -h, --help         print this help
  -v, --version      print the version
  --                 end the options
  -                  run the standard input as the script

Environment:
  OMP_NUM_THREADS    the size of the thread pool; by default, one thread per core
  LUATORCH_CUDA      the default for --cuda

`luatorch --help` shows how to inspect and convert .t7 files.
"""

# The options that take no value, with the field of Options that each sets.
_SWITCHES = {
    ("-i", "--interactive"): ("interactive", True),
    ("-g", "--globals"): ("globals", "warn"),
    ("-gg", "--gglobals"): ("globals", "error"),
    ("--profile",): ("profile", True),
    ("--debug",): ("debug", "errors"),
    ("--debug=nan",): ("debug", "nan"),
    ("--trust",): ("trust", True),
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
    cuda: str | None = None
    profile: bool = False
    debug: str | None = None
    trust: bool = False
    reply: str | None = None

    @property
    def has_program(self) -> bool:
        return self.script is not None or any(option == "-e" for option, _ in self.steps)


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
        elif word.partition("=")[0] == "--cuda":
            options.cuda = word.partition("=")[2]
        elif word.startswith("--debug="):
            raise UsageError(f"{word}: the choices are --debug and --debug=nan")
        elif word.startswith("-") and word not in ("-", "--"):
            raise UsageError(f"unknown option {word}")
        else:
            options.script = next(words, None) if word == "--" else word
            options.arguments = list(words)
    try:
        chosen_mode(options.cuda)
    except ValueError as error:
        raise UsageError(f"{'' if options.cuda is None else '--'}{error}") from None
    if (options.profile or options.debug) and not (options.has_program or options.reply):
        raise UsageError(f"{'--profile' if options.profile else '--debug'} needs a script or -e")
    return options


def _run_command_line(lua: Runtime, options: Options) -> None:
    script = lua.require("luatorch.bridge.script")
    # As under Torch7, arg[0] is this command, and a script gets nothing in `...`.
    script["set_arguments"](sys.argv[0], options.arguments)
    if options.trust:
        lua.require("torch.t7.functions")["trust_files"]()
    if options.globals:
        script["monitor_globals"](options.globals == "error")
    for option, value in options.steps:
        if option == "-l":
            lua.require(value)
        else:
            script["execute"](value, "=(command line)")
    if options.script is not None:
        script["start"](None if options.script == "-" else options.script, ())


def _converse(lua: Runtime) -> None:
    from luatorch._repl.conversation import converse
    from luatorch._repl.session import Session

    converse(Session(lua._bridge))


def _profiling(lua: Runtime) -> contextlib.AbstractContextManager[None]:
    from luatorch._debugging.profiler import profiling

    return profiling(lua._bridge)


def _debugger(lua: Runtime, options: Options) -> Callable[[], None]:
    from luatorch._debugging.debugger import watch

    return watch(lua._bridge, for_nan=options.debug == "nan")


def _status_of(lua: Runtime, work: Callable[[], None]) -> int:
    """Does the work, and prints its error as Lua would."""
    try:
        work()
    except LuaExit:
        raise
    except (Exception, KeyboardInterrupt) as error:
        lua.require("luatorch.bridge.script")["flush"]()
        print(f"th: {report_of(error)}", file=sys.stderr)
        return _INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
    return 0


def run(options: Options) -> int:
    with Runtime(direct_output=True, cuda=options.cuda) as lua:
        lua._bridge.own_process()
        if options.interactive:
            lua.require("luatorch.bridge.interrupt")["guard_loops"]()
        examine = _debugger(lua, options) if options.debug else None
        with _profiling(lua) if options.profile else contextlib.nullcontext():
            status = _status_of(lua, lambda: _run_command_line(lua, options))
        if status and examine:
            _status_of(lua, examine)
        # After a failure, -i is the way to look at what the script left behind.
        if options.interactive or not (options.has_program or status):
            status = _status_of(lua, lambda: _converse(lua)) or status
        lua._bridge.close(orderly=not status)
        return status


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Lua gets text as UTF-8, and must get these words' own bytes whatever the locale.
        argv = [os.fsencode(word).decode(errors="surrogateescape") for word in sys.argv[1:]]
    try:
        options = parse(argv)
    except UsageError as error:
        print(f"th: {error}\n{USAGE}", end="", file=sys.stderr)
        return 2
    # Python ignores this signal, and Lua ignores failed writes: `th ... | head` would never end.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if options.reply:
        print(options.reply, end="")
        return 0
    try:
        status = run(options)
    except LuaExit as ending:
        status = ending.status
    except KeyboardInterrupt:
        status = _INTERRUPTED
    if status:
        launch.note_failure()
    return status
