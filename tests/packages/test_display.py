import sys

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def folder(lua, tmp_path, monkeypatch):
    monkeypatch.setenv("LUATORCH_PICTURES", str(tmp_path))
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    lua.execute("display = require 'display' display.configure{hostname = 'nowhere.invalid'}")
    return tmp_path


def test_a_pane_is_one_file_that_is_redrawn(lua, folder, capsys):
    lua.execute("""local win = display.image(torch.rand(3, 5, 5))
        local pictures = {torch.Tensor{{2, 4}}, torch.FloatTensor{{{0}}, {{4}}, {{0}}}}
        assert(display.images(pictures, {win = win}) == win)""")
    (path,) = folder.iterdir()
    pixels = np.asarray(Image.open(path)).tolist()
    assert pixels == [[[127] * 3, [255] * 3, [0, 255, 0], [31] * 3]]
    assert capsys.readouterr().err.count(str(path)) == 1
    assert lua.eval("package.loaded.socket") is None


def test_a_batch_with_labels_and_a_title(lua, folder):
    lua.execute("display.image(torch.zeros(5, 1, 20, 30), {labels = {'a'}, title = 't', win = 1})")
    (path,) = folder.iterdir()
    pixels = np.asarray(Image.open(path))[13:]
    assert pixels.shape == (40, 90, 3)
    assert (pixels[:20, :30].any(), pixels[:20, 30:].any()) == (True, False)


def test_text_and_plots(lua, folder):
    lua.execute("""display.text('<b>one</b>', {win = 'log'})
        display.text('two', {win = 'log', title = 'T'})
        display.plot({{1, 2, 3}, {2, nil, 5}}, {labels = {'epoch', '$a', 'b'}, ylabel = 'loss'})""")
    assert (folder / "display-1.txt").read_text() == "T\n\ntwo\n"
    (plot,) = folder.glob("*.png")
    assert np.asarray(Image.open(plot).convert("RGB")).std(2).any()


def test_a_plot_without_matplotlib_keeps_its_numbers(lua, folder, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "luatorch._lua.services.plotting.rendering", None)
    lua.execute(
        "for i = 1, 2 do display.plot(torch.Tensor{{i, 0.5}}, {win = 1, labels = {'x', 'y'}}) end"
    )
    (path,) = folder.iterdir()
    assert path.read_text() == "x\ty\n2\t0.5\n"
    assert capsys.readouterr().err.count("pip install 'luatorch[plot]'") == 1
