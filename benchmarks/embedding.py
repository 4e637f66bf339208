"""What embedding costs: resident memory over many calls and runtimes, and the time of a call.

Run it from the checkout: `python benchmarks/embedding.py`. It fails if memory is not flat.
"""

import os
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import luatorch

MOST_GROWTH_MB = 10


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def is_flat(title: str, step: Callable[[], object], count: int) -> bool:
    """Compares the peak of the last tenth of the steps with that of the second tenth."""
    peaks = []
    for _ in range(10):
        peaks.append(0.0)
        for _ in range(50):
            for _ in range(count // 500):
                step()
            peaks[-1] = max(peaks[-1], resident_mb())
    print(f"{count:,} {title}: {peaks[1]:.1f} MB after a fifth, {peaks[-1]:.1f} MB at the end")
    return peaks[-1] - peaks[1] < MOST_GROWTH_MB


def open_and_close() -> None:
    with luatorch.Runtime() as lua:
        lua.execute("require 'nn' kept = (...):clone()", np.ones(100_000))


def measure_memory() -> bool:
    lua = luatorch.Runtime()
    scale = lua.eval("function(x, f) return {f(x * 2)} end")

    def call() -> None:
        scale(np.ones(1000), lambda x: x.numpy() + 1)[1].numpy()

    return all(
        [is_flat("calls with arrays", call, 100_000), is_flat("runtimes", open_and_close, 500)]
    )


def measure_calls() -> None:
    echo = luatorch.Runtime().eval("function(x) return x end")
    values = {"a number": 1, "10 elements": np.ones(10), "10,000,000 elements": np.ones(10**7)}
    for title, value in values.items():
        seconds = min(timeit.repeat(lambda value=value: echo(value), number=1000, repeat=5))
        print(f"{title} to Lua and back: {seconds * 1000:.1f} microseconds")


if __name__ == "__main__":
    flat = measure_memory()
    measure_calls()
    sys.exit(0 if flat else "memory grew")
