import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/embedding.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("code", BLOCKS, ids=range(len(BLOCKS)))
def test_the_manuals_examples_run(code):
    exec(code, {})


def test_the_example_learns(capsys):
    runpy.run_path(str(ROOT / "examples/embed.py"), run_name="__main__")
    *steps, last = capsys.readouterr().out.splitlines()
    assert len(steps) == 4
    assert float(last.removeprefix("test accuracy: ")) > 0.95
