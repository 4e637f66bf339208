import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

from luatorch import Runtime
from luatorch._help import examples


@pytest.fixture
def ask(lua, capsys):
    def run(subject):
        lua.execute(f"help({subject})")
        return capsys.readouterr().out

    return run


def test_an_op_has_one_text_by_any_route(ask):
    text = ask("'torch.add'")
    assert "torch.add([out], x, value: number)\n" in text
    assert "x:add(value: number)\nout:add(x, value: number)\n" in text
    assert text.endswith("x + value, or x + scale * y.\n")
    assert ask("'add'") == ask("torch.add") == ask("torch.FloatTensor().add") == text


def test_a_layer_and_an_optimiser_are_found_before_they_are_loaded(ask):
    text = ask("'nn.Sequential'")
    assert text.startswith("nn.Sequential()\n\nFeeds the output")
    assert "Inherits from nn.Container." in text
    assert ask("nn.Sequential") == ask("nn.Sequential()") == text
    assert ask("'optim.sgd'").startswith("optim.sgd(opfunc, x [, config [, state]])\n\nTakes one")


def test_python_docstrings(lua, ask):
    def peak(x, axis=None):
        """The largest element."""

    lua.register("torch.DoubleTensor", {"peak": peak})
    assert ask("torch.Tensor().peak").endswith("peak(x, axis)\n\nThe largest element.\n")
    assert ask("torch.Timer().stop").startswith("torch.Timer:stop()\n\nPauses the timer")


def test_the_users_own_comments(lua, ask, tmp_path):
    (tmp_path / "mine.lua").write_text("x = 1\n-- Doubles n.\nfunction twice(n, ...) end\n")
    lua.run_file(tmp_path / "mine.lua")
    assert ask("twice") == "twice(n, ...)\n\nDoubles n.\n"


def test_other_subjects(ask):
    assert "basename, concat" in ask("paths")
    assert ask("'absent.thing'") == "nothing is named absent.thing\n"
    assert "who()" in ask("")
    assert ask("5") == "That is a number.\n"


def test_help_loads_the_package_that_it_is_asked_about(th):
    assert "gnuplot.plot([name,] [x,] y" in th("-e", "help('gnuplot.plot')").stdout


def test_misspelt_and_partial_names_get_suggestions(lua, ask):
    lua.execute("image, learning_rate = 5, 1")
    assert ask("'nn.Lineer'") == "nothing is named nn.Lineer. Did you mean:\n  nn.Linear\n"
    assert {"torch.conv2,", "nn.SpatialConvolution,"} <= set(ask("'conv'").split())
    assert "Tensor:narrow" in ask("'x:narow'")
    assert ask("'lerning_rate'").endswith("  learning_rate\n")
    assert lua.eval("image") == 5


def test_signatures_are_in_plain_words(ask):
    assert "torch.mv([out], a: matrix, b: vector)" in ask("torch.mv")
    for page in (Path(__file__).parents[2] / "docs" / "reference").iterdir():
        assert not re.findall(r"~\dD|: (?:accreal|real|long|int|Any\w+|\w\|\w)\b", page.read_text())


@pytest.fixture(scope="module")
def loaded():
    with Runtime() as runtime:
        runtime.execute("require 'nngraph' require 'optim' require 'image'")
        yield runtime


@pytest.mark.parametrize("name", examples.BY_NAME)
def test_an_example_is_shown_and_gives_what_it_says(loaded, name, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LUATORCH_PICTURES", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "")
    monkeypatch.setenv("WAYLAND_DISPLAY", "")
    usage, checked = examples.BY_NAME[name], []

    def check(value, claim):
        checked.append(claim)
        if claim.startswith("size "):
            assert "x".join(map(str, value.shape)) == claim[5:]
        else:
            expected = np.array(json.loads(claim.replace("{", "[").replace("}", "]")), float)
            np.testing.assert_allclose(np.array(value, float), expected, atol=1e-4, strict=True)

    code = re.sub(r"^((\w+) = .*) --> (.*)", r"\1; (...)(\2, '\3');", usage.example, flags=re.M)
    loaded.execute(code, check)
    assert len(checked) == usage.example.count("-->") > 0
    loaded.execute("help(...)", name)
    assert textwrap.indent(usage.example, "  ") in capsys.readouterr().out
