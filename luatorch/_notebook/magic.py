"""`%load_ext luatorch`: Lua cells for IPython and Jupyter, which share one runtime."""

from typing import Any

from IPython.core.error import UsageError

from luatorch._device import chosen_mode
from luatorch._lua.errors import LuaError, report_of
from luatorch._lua.runtime import Runtime
from luatorch._notebook.cells import Bundle, Cells


def _options(line: str) -> dict[str, list[str]]:
    words = iter(line.replace("--cuda=", "--cuda ").split())
    options: dict[str, list[str]] = {"-i": [], "-o": [], "--cuda": []}
    for option in words:
        if option not in options or not (value := next(words, "")):
            raise UsageError("usage: %%lua [-i name,...] [-o name,...] [--cuda=MODE]")
        options[option] += value.split(",")
    return options


class _Magic:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._cells: Cells | None = None

    def _publish(self, bundle: Bundle, display_id: str | None, is_update: bool) -> None:
        transient = {"display_id": display_id} if display_id else {}
        self._shell.display_pub.publish(bundle, transient=transient, update=is_update)

    def _started(self, cuda: str | None = None) -> Cells:
        try:
            chosen_mode(cuda)
        except ValueError as error:
            raise UsageError(error) from None
        self._cells = self._cells or Cells(Runtime.shared(cuda=cuda), self._publish)
        if cuda not in (None, mode := self._cells.runtime._bridge.options["cuda"]):
            raise UsageError(
                f"Lua is already running with --cuda={mode}: restart the kernel, and give "
                f"--cuda={cuda} to the first Lua cell"
            )
        return self._cells

    def _run_cell(self, line: str, cell: str) -> None:
        options, variables = _options(line), self._shell.user_ns
        cells = self._started(*options["--cuda"][-1:])
        for name in options["-i"]:
            if name not in variables:
                raise UsageError(f"there is no Python variable named {name}")
            cells.runtime.globals[name] = variables[name]
        with cells.running():
            cells.session.run(cell, "cell")
        variables.update({name: cells.runtime.globals[name] for name in options["-o"]})

    def lua(self, line: str, cell: str | None = None) -> Any:
        """Runs a cell of Lua, or gives the value of one Lua expression.

        %%lua [-i name,...] [-o name,...]   passes variables in before, and out afterwards
        %%lua --cuda=MODE                   in the first cell, says where GPU code runs
        %lua expression
        """
        try:
            if cell is not None:
                return self._run_cell(line, cell)
            cells = self._started()
            with cells.running():
                return cells.runtime.eval(line)
        except (LuaError, KeyboardInterrupt) as error:
            # IPython shows these lines in place of Python's traceback.
            error._render_traceback_ = report_of(error).splitlines  # type: ignore[union-attr]
            raise


def install(shell: Any) -> None:
    shell.register_magic_function(_Magic(shell).lua, "line_cell")
