"""The generated type stubs, and what mypy makes of a user's program with them."""

import subprocess
import sys
from pathlib import Path

import pytest

from luatorch._help import stubs

ROOT = Path(__file__).parents[2]
PROGRAM = """\
import luatorch as torch
x: torch.Tensor = torch.randn(2, 3, dtype=torch.float64).exp().sum(axis=1) @ torch.ones(2) + 1
with torch.no_grad():
    torch.add(input=x[None].T, other=2, out=torch.FloatTensor([1.0]))
torch.no_such_function(1)  # attr-defined
x.no_such_method()  # attr-defined
torch.exp("text")  # arg-type
x.sum(dimension=1)  # call-arg
count: int = torch.cat([x, x])  # assignment
"""


@pytest.mark.parametrize(("name", "text"), stubs.stubs().items(), ids=["functions", "methods"])
def test_the_stubs_are_current(name, text):
    is_current = (stubs.FOLDER / name).read_text("utf-8") == text
    assert is_current, "run: python -m luatorch._help.stubs"


def test_mypy_refuses_the_wrong_lines_only(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    # Only what the program needs is read: the whole package takes a minute.
    needed = """__init__.py _tensor/__init__.py _tensor/functions.pyi _tensor/methods.pyi
        _tensor/tensor.py _tensor/differentiable.py _autograd/mode.py _native/handles.py""".split()  # noqa: SIM905
    files = [program, *(ROOT / "luatorch" / name for name in needed)]
    options = "--config-file=", "--follow-imports=skip", f"--cache-dir={tmp_path}"
    command = [sys.executable, "-m", "mypy", *options, *files]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = [
        line for line in report.splitlines() if line.startswith("program.py") and "error" in line
    ]
    assert [(int(line.split(":")[1]), line.rpartition("[")[2][:-1]) for line in errors] == [
        (number, line.partition("# ")[2])
        for number, line in enumerate(PROGRAM.splitlines(), 1)
        if "#" in line
    ]
