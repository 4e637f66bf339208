"""Wrong, empty, huge, negative and NaN arguments give errors, and never end the process."""

from pathlib import Path

import pytest

SUPPORT = Path(__file__).parent.parent / "support"


@pytest.mark.parametrize(("fuzzer", "count"), [("fuzz_calls.lua", 2000), ("fuzz_kernels.lua", 50)])
def test_no_call_crashes_or_hangs(th, fuzzer, count):
    result = th(SUPPORT / fuzzer, 1, count, timeout=120)
    assert result.returncode == 0, result.stderr[-3000:]
    accepted, refused = map(int, result.stdout.split()[-2:])
    assert min(accepted, refused) > 200
