import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_learns(capsys):
    runpy.run_path(str(ROOT / "examples/embed.py"), run_name="__main__")
    *steps, last = capsys.readouterr().out.splitlines()
    assert len(steps) == 4
    assert float(last.removeprefix("test accuracy: ")) > 0.95
