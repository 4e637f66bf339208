"""`%load_ext luatorch`: Lua cells for IPython and Jupyter, which share one runtime."""

from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.display import SVG, Image, display

from luatorch._lua.errors import LuaError, report_of
from luatorch._lua.runtime import Runtime
from luatorch._repl.session import Session


def _show_picture(path: str) -> None:
    data = Path(path).read_bytes()
    picture: Any = SVG if path.lower().endswith(".svg") else Image
    display(picture(data=data))  # type: ignore[no-untyped-call]


def _names(line: str) -> dict[str, list[str]]:
    words, names = iter(line.split()), {"-i": list[str](), "-o": list[str]()}
    for option in words:
        if option not in names or not (value := next(words, "")):
            raise UsageError("usage: %%lua [-i name,...] [-o name,...]")
        names[option] += value.split(",")
    return names


def install(shell: Any) -> None:
    runtime = Runtime()
    pictures = runtime.require("luatorch.bridge.pictures")
    pictures["show_inline"] = _show_picture
    session = Session(runtime._bridge)
    session.guard_loops()

    def run_cell(line: str, cell: str) -> None:
        names = _names(line)
        for name in names["-i"]:
            if name not in shell.user_ns:
                raise UsageError(f"there is no Python variable named {name}")
            runtime.globals[name] = shell.user_ns[name]
        session.run(cell, "cell")
        shell.user_ns.update({name: runtime.globals[name] for name in names["-o"]})

    def lua(line: str, cell: str | None = None) -> Any:
        """Runs a cell of Lua, or gives the value of one Lua expression.

        %%lua [-i name,...] [-o name,...]   passes variables in before, and out afterwards
        %lua expression
        """
        try:
            value = None
            if cell is None:
                value = runtime.eval(line)
            else:
                run_cell(line, cell)
            pictures["finish_cell"]()
            return value
        except (LuaError, KeyboardInterrupt) as error:
            # IPython shows these lines in place of Python's traceback.
            error._render_traceback_ = report_of(error).splitlines  # type: ignore[union-attr]
            raise

    shell.register_magic_function(lua, "line_cell")
