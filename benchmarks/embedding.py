"""What embedding costs: resident memory over many calls and runtimes, call time, and start-up.

Run it from the checkout: `python benchmarks/embedding.py`. It fails if memory is not flat.
"""

import os
import subprocess
import sys
import time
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


def seconds_to_run(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True)
    return time.perf_counter() - start


def measure_start() -> None:
    th = "import sys; from luatorch._cli.th import main; sys.exit(main(['-lnn', '-e', '']))"
    programs = th, "import numpy, lupa.luajit21"
    rounds = [[seconds_to_run("-c", program) for program in programs] for _ in range(10)]
    ours, floor = np.min(rounds, axis=0)
    print(f"th -lnn -e '': {ours:.3f} s, {ours / floor:.2f} times importing NumPy and lupa")


if __name__ == "__main__":
    flat = measure_memory()
    measure_calls()
    measure_start()
    sys.exit(0 if flat else "memory grew")
