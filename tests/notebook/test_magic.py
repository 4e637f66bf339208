import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from PIL import Image
from traitlets.config import Config


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("ipython"))
    config = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell.instance(ipython_dir=folder, config=config)
    shell.display_formatter.active_types = shell.display_formatter.format_types
    shell.run_line_magic("load_ext", "luatorch")
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def test_cells_share_a_runtime_and_variables(shell):
    shell.user_ns["a"] = np.arange(3.0)
    with capture_output() as captured:
        shell.run_cell("%%lua -i a -o b\nlocal twice = a * 2\nb = twice\nb:sum()").raise_error()
    assert captured.stdout.strip() == "6"
    assert shell.user_ns["b"].numpy().tolist() == [0, 2, 4]
    assert shell.run_line_magic("lua", "b[3]") == 4


def test_an_error_shows_only_luas_stack(shell):
    with capture_output() as captured:
        assert not shell.run_cell("%%lua\nx = 1\nerror('boom')").success
    assert captured.stdout.startswith("cell:2: boom\nstack traceback:")
    assert ".py" not in captured.stdout


def test_pictures_show_inline(shell, lua, tmp_path):
    Image.new("L", (2, 2)).save(tmp_path / "p.png")
    shell.user_ns["path"] = tmp_path / "p.png"
    with capture_output() as captured:
        shell.run_cell("%%lua -i path\nrequire('luatorch.bridge.pictures').show_inline(path)")
    assert ["image/png" in output.data for output in captured.outputs] == [True]
    assert lua.require("luatorch.bridge.pictures")["show_inline"] is None


def test_a_plot_shows_once_when_its_cell_ends(shell):
    cell = "%%lua\nrequire 'gnuplot' gnuplot.plot(torch.ones(2)) gnuplot.title('a')"
    for source in (cell, "%%lua\nlocal _ = require('image').display(torch.eye(2))"):
        with capture_output() as captured:
            shell.run_cell(source).raise_error()
        assert ["image/png" in output.data for output in captured.outputs] == [True]


def test_the_first_cell_chooses_the_cuda_mode(shell):
    shell.extension_manager.reload_extension("luatorch")
    with capture_output() as captured:
        assert not shell.run_cell("%%lua --cuda=fast\nx = 1").success
        shell.run_cell("%%lua --cuda=cpu\nrequire 'cutorch';").raise_error()
        shell.run_cell("%%lua\ntorch.ones(2):cuda():type()").raise_error()
        assert not shell.run_cell("%%lua --cuda=gpu\nx = 1").success
    assert captured.stdout.strip() == "torch.CudaTensor"
    assert "must be one of" in captured.stderr
    assert "already running with --cuda=cpu" in captured.stderr
