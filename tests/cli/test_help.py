import pytest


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
    assert ask("'absent.name'") == "nothing is named absent.name\n"
    assert "who()" in ask("")
    assert ask("5") == "That is a number.\n"


def test_help_loads_the_package_that_it_is_asked_about(th):
    assert "gnuplot.plot([name,] [x,] y" in th("-e", "help('gnuplot.plot')").stdout
