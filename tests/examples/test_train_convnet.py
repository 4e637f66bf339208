import gzip
import re
import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
SCRIPT = EXAMPLES / "train_convnet.lua"


@pytest.fixture
def data(tmp_path):
    """The shipped digits in a folder with an awkward name, half of the files unzipped."""
    folder = tmp_path / "it's $(my) données"
    shutil.copytree(EXAMPLES / "data" / "digits", folder)
    for path in folder.glob("train-*.gz"):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    return folder


def test_it_learns_the_digits_and_saves_a_model_that_runs(th, lua, tmp_path):
    result = th(SCRIPT, cwd=tmp_path)
    accuracy = re.fullmatch(r"test accuracy: (\d\.\d{4})", result.stdout.splitlines()[-1])
    assert float(accuracy[1]) > 0.96
    lua.require("nn")
    saved = "torch.load(...).net:forward(torch.FloatTensor(2, 1, 8, 8):zero())"
    assert lua.eval(saved, str(tmp_path / "convnet.t7")).numpy().shape == (2, 10)


def test_it_follows_the_loss_of_torch7_on_a_given_folder(th, data):
    result = th(SCRIPT, "-data", data, "-epochs", 1, cwd=data)
    loss = float(re.search(r"training loss (\S+)", result.stdout)[1])
    assert loss == pytest.approx(1.9576, abs=2e-3)  # recorded from Torch7


def test_a_file_that_is_cut_off_is_named(th, data):
    path = data / "train-images-idx3-ubyte"
    path.write_bytes(path.read_bytes()[:-5])
    result = th(SCRIPT, "-data", data, cwd=data)
    assert result.returncode == 1
    assert f"{path} declares 92032 bytes of data, but holds 92027" in result.stderr


def test_no_training_step_enters_python(lua, tmp_path):
    crossings = []
    lua.globals["note"] = lambda: crossings.append(lua._bridge.crossings)
    lua.execute("""
        local adam = require('optim').adam
        function optim.adam(...)
          note()
          return adam(...)
        end
        function xlua.progress() end  -- it would write through sys.stdout here, though not under th
    """)
    lua.run_file(SCRIPT, ["-epochs", "1", "-save", str(tmp_path / "model.t7")])
    # The first step generates the wrappers that it uses. After it, `note` is the only crossing.
    assert crossings[1:] == list(range(crossings[1], crossings[1] + 22))
