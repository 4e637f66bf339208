"""Times named workloads for a contestant in Python, as timing.lua does in Lua."""

import os
import statistics
import sys
import time
from collections.abc import Callable

Work = Callable[[], object]
SECONDS = float(os.environ.get("TURN_SECONDS", 0.2))


def median_seconds(run: Work) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + SECONDS
    while time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median_low(times)


def serve(set_up: Callable[[str], Work], names: list[str]) -> None:
    current, run = "", None
    for name in map(str.strip, sys.stdin) if names == ["-"] else names:
        if name != current or not run:
            current, run = name, None
            run = set_up(name)
            run()
            run()
        print(f"{name}\t{median_seconds(run):.6g}", flush=True)
