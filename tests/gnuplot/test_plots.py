"""What gnuplot and image.display write, and where."""

import re
import sys
import time

import numpy as np
import pytest
from PIL import Image

import luatorch
from luatorch._lua.services.plotting import commands, rendering, styles
from luatorch._lua.services.plotting.plot import Plot


@pytest.fixture
def run(lua, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LUATORCH_PICTURES", str(tmp_path / "shown"))
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    lua.execute("require 'gnuplot' require 'image' x = torch.range(1, 4) m = torch.ger(x, x)")
    yield lua.execute
    lua.execute("gnuplot.closeall()")


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each figure that is saved."""
    saved, save = [], rendering.Figure.savefig

    def spy(figure, *arguments, **options):
        saved.append(figure.axes[0])
        save(figure, *arguments, **options)

    monkeypatch.setattr(rendering.Figure, "savefig", spy)
    return saved


def test_each_format_is_written(run, tmp_path):
    starts = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF", "eps": b"%!PS"}
    for name, start in starts.items():
        run(f"gnuplot.{name}figure('a.out') gnuplot.bar('a', x) gnuplot.plotflush()")
        assert (tmp_path / "a.out").read_bytes().startswith(start)
    run("gnuplot.figprint('b.svg')")
    assert (tmp_path / "b.svg").read_bytes().startswith(b"<?xml")


def test_curves_and_settings_reach_the_axes(run, drawn):
    run("""
        gnuplot.svgfigure('a.svg')
        gnuplot.title('costs $5 or $\\\\bad{')
        gnuplot.plot({'_one', x * 2, '-'}, {'$two$', x * 3, x, '+'}, {x, torch.cmul(x, x), '~'})
        x:zero()
        gnuplot.xlabel(7) gnuplot.logscale(true) gnuplot.axis{0, 20, '', ''} gnuplot.close()
    """)
    axes = drawn[-1]
    first, second, smooth = axes.lines
    assert first.get_xydata().tolist() == [[1, 2], [2, 4], [3, 6], [4, 8]]
    assert (first.get_marker(), second.get_linestyle()) == ("none", "None")
    assert second.get_xdata().tolist() == [3, 6, 9, 12]
    assert np.interp(2.5, *smooth.get_data()) == pytest.approx(6.25, abs=1e-3)
    texts = [*axes.get_legend().get_texts(), axes.title]
    assert [text.get_text() for text in texts] == ["_one", "$two$", "costs $5 or $\\bad{"]
    assert not any(text.get_parse_math() for text in texts)
    assert (axes.get_xlabel(), axes.get_yscale(), axes.get_xlim()) == ("7", "log", (0, 20))


def test_other_charts(run, drawn):
    def axes_of(call):
        run(f"gnuplot.svgfigure('a.svg') gnuplot.{call} gnuplot.close()")
        return drawn[-1]

    bars = axes_of("hist(torch.Tensor{1, 2, 2, 3, 7}, 3)").patches
    assert [(bar.get_x(), bar.get_height()) for bar in bars] == [(1, 3), (3, 1), (5, 1)]
    assert axes_of("imagesc(m, 'color')").images[0].get_array()[1, 2] == 6
    assert axes_of("splot(m)").get_zlim()[1] >= 16
    assert len(axes_of("scatter3({'a', x, x, x}, {'b', x, x, -x})").collections) == 2
    arrows = axes_of("plot(m:narrow(2, 1, 2), m:narrow(2, 3, 2), 'v')").collections[0]
    assert (arrows.X[0], arrows.U[0], arrows.Y[0], arrows.V[0]) == (1, 2, 3, 4)


def test_without_a_file_a_figure_says_where_it_is(run, tmp_path, capfd):
    run("gnuplot.plot(x) gnuplot.plot(-x) gnuplot.raw('set term png size 320,240; set foo')")
    run("gnuplot.plotflush()")
    path = tmp_path / "shown" / "plot-1.png"
    assert capfd.readouterr().err.splitlines() == [
        f"gnuplot figure 1: saved as {path}",
        "gnuplot.raw: ignored `set foo`",
    ]
    with Image.open(path) as picture:
        assert picture.size == (320, 240)


def test_a_figure_is_written_though_the_script_never_flushes(th, tmp_path):
    script = "require 'gnuplot' gnuplot.svgfigure('a.svg') gnuplot.plot(torch.ones(2)) os.exit(3)"
    assert th("-e", script, cwd=tmp_path).returncode == 3
    assert (tmp_path / "a.svg").read_text().rstrip().endswith("</svg>")


def test_a_setting_that_is_repeated_still_undoes_raw(run, drawn):
    run("""
        gnuplot.pngfigure('a.png')
        gnuplot.plot(torch.range(1, 3))
        for _ = 1, 2 do
            gnuplot.raw('set title "other"; unset logscale y')
            gnuplot.title('ours')
            gnuplot.logscale(true)
        end
        gnuplot.plotflush()
    """)
    assert (drawn[-1].get_title(), drawn[-1].get_yscale()) == ("ours", "log")


def test_a_logger_plots(run, tmp_path, drawn):
    run("""
        local logger = require('optim').Logger('log'):setNames{'train', 'test'}:style{'-', '+-'}
        for i = 1, 3 do logger:add{i, 2 * i} end
        logger:display(false):plot()
    """)
    assert (tmp_path / "log.eps").read_bytes().startswith(b"%!PS")
    assert [line.get_ydata().tolist() for line in drawn[-1].lines] == [[1, 2, 3], [2, 4, 6]]
    assert drawn[-1].get_title() == "<Logger::log>"


def test_a_logger_that_plots_in_a_loop_skips_drawings_but_not_the_last(run, drawn):
    run("""
        local logger = require('optim').Logger('log'):setNames{'loss'}:style{'-'}:display(false)
        for i = 1, 100 do logger:add{i} logger:plot() end
        gnuplot.closeall()
    """)
    assert len(drawn) < 50
    assert drawn[-1].lines[0].get_ydata().tolist() == list(range(1, 101))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("plot(x, torch.ones(3))", "got 4 and 3"),
        ("plot(torch.Tensor())", "got an empty tensor"),
        ("imagesc(x)", "expected one matrix, got 4"),
        ("pngfigure('absent/a.png')", "absent/a.png>: its folder does not exist"),
        ("figprint('a.gif')", "<a.gif> is not a .png"),
        ("movelegend('up', 'left')", "got up and left"),
        ("axis('tight')", "expected 'auto'"),
    ],
)
def test_bad_input_is_named(run, call, message):
    with pytest.raises(luatorch.LuaError, match=re.escape(message)):
        run(f"gnuplot.{call}")


def test_without_matplotlib_the_error_names_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "luatorch._lua.services.plotting.rendering", None)
    with pytest.raises(luatorch.LuaError, match=re.escape("pip install 'luatorch[plot]'")):
        run("gnuplot.plot(x)")


def test_raw_commands():
    plot = Plot()
    script = """set title "a; b"; set yrange [*:1e3]; set logscale xy; unset logscale x
        set xtics ("Jan" 1, 'Feb' 2.5); set key bottom left; system 'ls'"""
    assert commands.apply(plot, script) == ["system 'ls'"]
    x, y = plot.axes["x"], plot.axes["y"]
    assert (plot.title, plot.legend, y.limits) == ("a; b", "lower left", (None, 1000))
    assert (x.logarithmic, y.logarithmic, x.ticks) == (False, True, [("Jan", 1), ("Feb", 2.5)])


def test_styles_in_gnuplots_words():
    style = styles.parse("with lines lw 3 dt 2 lc rgb '#ff0000'")
    assert (style.shape, style.width, style.dashed, style.colour) == ("lines", 3, True, "#ff0000")
    assert styles.parse("").shape == "linespoints"


def test_display_saves_and_redraws_a_window(run, tmp_path, capfd):
    run("window = image.display{image = {m, m}, zoom = 2}")
    path = tmp_path / "shown" / "image-1.png"
    pixels = np.asarray(Image.open(path))
    assert (pixels.shape, pixels[0, 0], pixels[7, 15]) == ((8, 16), 0, 255)
    run("image.display{image = m, win = window, legend = 'a'}")
    assert np.asarray(Image.open(path)).shape == (17, 8, 3)
    assert capfd.readouterr().err == f"image.display: saved as {path}\n"


def test_with_a_screen_the_desktop_opens_the_picture(run, tmp_path, monkeypatch):
    (opener := tmp_path / "xdg-open").write_text('#!/bin/sh\n: > "$1.opened"\n')
    opener.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "none")
    run("image.display(m)")
    mark, deadline = tmp_path / "shown" / "image-1.png.opened", time.monotonic() + 60
    while not mark.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert mark.exists()
