import re
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "examples" / "char_lstm.lua"
SENTENCE = "the naïve fox jumps over the lazy dog. "
TINY = ("-hidden", 16, "-unroll", 8, "-batch", 4)


def test_it_follows_the_losses_of_torch7_and_writes_what_it_read(th, tmp_path):
    path = tmp_path / "fox.txt"
    path.write_text(SENTENCE * 20)
    result = th(SCRIPT, "-text", path, *TINY, "-steps", 200, "-rate", 0.03, "-temperature", 0.1)
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", result.stdout)]
    assert losses == pytest.approx([0.3523, 0.1367, 0.1148, 0.0271], abs=2e-3)  # from Torch7
    sample = result.stdout.splitlines()[-1]
    assert len(sample) == 400
    assert set(sample.split()[1:-1]) <= set(SENTENCE.split())


def test_it_reads_the_manual_by_default(th, tmp_path):
    result = th(SCRIPT, *TINY, "-steps", 50, "-length", 30, cwd=tmp_path)
    report, sample = result.stdout.split("\n\n", 1)
    assert float(re.fullmatch(r"step 50: loss (\S+)", report)[1]) < 4.2  # guessing gives above 4.5
    assert len(sample) == 31


def test_a_text_that_is_too_short_is_refused(th, tmp_path):
    path = tmp_path / "short.txt"
    path.write_text("naïve")
    result = th(SCRIPT, "-text", path, *TINY)
    assert result.returncode == 1
    assert "the text has 5 characters, but -batch and -unroll need 36" in result.stderr
