"""Wrong, empty, huge, negative and NaN arguments give errors, and never end the process."""

from pathlib import Path

FUZZER = Path(__file__).parent.parent / "support" / "fuzz_calls.lua"


def test_no_call_crashes_or_hangs(th):
    result = th(FUZZER, 1, 2000, timeout=120)
    assert result.returncode == 0, result.stderr[-500:]
    accepted, refused = map(int, result.stdout.split()[-2:])
    assert min(accepted, refused) > 200
