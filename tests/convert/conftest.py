import pytest
from model_records import PRELUDE

import luatorch
from luatorch._cli.tool import main


@pytest.fixture(scope="package")
def author():
    """Makes the files that the command reads."""
    runtime = luatorch.Runtime(cuda="cpu")
    runtime.execute("require 'nngraph' require 'cudnn'")
    runtime.execute(PRELUDE)
    return runtime


@pytest.fixture
def saved(author, tmp_path):
    """Saves what a Lua chunk returns, and gives the file's path."""

    def save(code):
        path = tmp_path / "source.t7"
        author.execute(f"torch.manualSeed(1) torch.save(..., (function() {code} end)())", str(path))
        return path

    return save


@pytest.fixture
def command(capsys):
    """Runs `luatorch`, and gives its status, its output and its errors."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([*map(str, arguments)])
        except SystemExit as ending:
            status = ending.code
        return status, *capsys.readouterr()

    return run
