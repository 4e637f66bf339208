"""itorch.Plot outside a notebook. test_kernel.py draws inside one."""

import base64
import io
import re

import pytest
from PIL import Image

from luatorch import LuaError


@pytest.fixture
def plot(lua):
    lua.execute("Plot = require 'itorch.Plot'; x = torch.range(1, 3)")
    return lambda calls: lua.eval(f"Plot(){calls}")


def picture(page):
    return Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', page)[1])))


@pytest.mark.parametrize(
    "calls",
    [
        ":circle(x, x:long(), 'blue')",
        ":triangle({1, 2}, {3, 0/0}, {'#0000ff', 'red'})",
        ":line(x, x, 'blue', '_a $b'):legend(true):title('$^'):xaxis('\\255')",
        ":segment(x, x, x + 1, x, 'blue')",
        ":quiver(torch.ones(2, 3):float(), torch.ones(3, 2):t(), 'blue', '', 2)",
        ":histogram(torch.ones(4, 2):int(), 3, nil, nil, 'blue')",
        ":text(x, x, {'a', 'b', 3}, x, 'blue', '20pt', 'center', 'middle')",
        ":gscatter(x, x, torch.LongTensor{7, 9, 7})",
    ],
)
def test_each_kind_of_mark_is_drawn(plot, calls):
    colors = picture(plot(f"{calls}:toHTML()")).convert("RGB").getcolors(1 << 24)
    assert sum(count for count, (red, _, blue) in colors if blue > red + 100) > 10


def test_a_histograms_bars_cover_its_bins(plot):
    left, _, right, top = plot(":histogram({0, 1, 1, 4}, 2).marks[1].columns").to_python()
    assert [left.tolist(), right.tolist(), top.tolist()] == [[0, 2], [2, 4], [3, 1]]


def test_tooltips_sit_on_their_points_and_stay_text(plot, tmp_path):
    calls = ":circle({1, 2}, {5, 6.5}, 'blue', nil, {tag = {'a', '\"><b>'}})"
    plot(f"{calls}:hover_tool{{{{'at', '@x @y'}}, {{'tag', '@tag'}}}}").save(
        str(tmp_path / "p.html")
    )
    page = (tmp_path / "p.html").read_text()
    areas = re.findall(r'coords="(\d+),(\d+),6" title="(.*?)">', page, re.S)
    assert [area[2] for area in areas] == ["at: 1 5\ntag: a", "at: 2 6.5\ntag: &quot;&gt;&lt;b&gt;"]
    for left, top, _ in areas:
        red, _, blue = picture(page).convert("RGB").getpixel((int(left), int(top)))
        assert blue > red + 100


def test_with_no_notebook_a_plot_is_one_file(plot, tmp_path, monkeypatch):
    monkeypatch.setenv("LUATORCH_PICTURES", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "")
    monkeypatch.setenv("WAYLAND_DISPLAY", "")
    plot(":draw():line(x, x):redraw()")
    assert [Image.open(path).size for path in tmp_path.iterdir()] == [(640, 480)]


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        (":line(x, {1})", "argument 2 has 1 elements, and the first has 3"),
        (":circle(torch.eye(2), x)", "argument 1 must be a vector"),
        (":line(x, x, 'no colour'):toHTML()", "itorch.Plot: .*no colour"),
        (":histogram({1, 1/0})", "must be finite"),
        (":save('/absent/p.html')", "cannot write /absent/p.html"),
    ],
)
def test_bad_input_is_named(plot, calls, message):
    with pytest.raises(LuaError, match=message):
        plot(calls)
