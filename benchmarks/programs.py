"""Starts the programs that the benchmarks compare, and measures each as a whole process."""

import contextlib
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PUBLISHED = HERE / "published" / "networks.lua"
TH = [sys.executable, "-c", "import sys; from luatorch._cli.th import main; sys.exit(main())"]
MODELS = ("train_mlp", "train_lenet", "train_resnet20", "train_lstm", "train_online", "infer_vgg")
Commands = dict[str, list[str]]
Measure = Callable[[str], list[float]]


class Run(NamedTuple):
    output: str
    seconds: float
    peak_mb: float


def _environment(threads: int, variables: dict[str, str]) -> dict[str, str]:
    return os.environ | {"OMP_NUM_THREADS": str(threads)} | variables


def run(command: list[str], threads: int = 2, **variables: str) -> Run:
    environment = _environment(threads, variables)
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"this failed: {' '.join(command)}")
    return Run(output, time.perf_counter() - start, usage.ru_maxrss / 1024)


@contextlib.contextmanager
def waiting(command: list[str], threads: int = 2, **variables: str) -> Iterator[Measure]:
    """Keeps a contestant running, so that it can take its turn straight after another's.

    Gives a function from a workload's name to its seconds and, from Lua, its check value and
    operation count.
    """
    pipe, environment = subprocess.PIPE, _environment(threads, variables)
    with subprocess.Popen(
        [*command, "-"], stdin=pipe, stdout=pipe, text=True, env=environment
    ) as process:

        def measure(name: str) -> list[float]:
            assert process.stdin and process.stdout
            print(name, file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise SystemExit(f"this failed: {' '.join(command)} {name}")
            return [float(value) for value in line.split()[1:]]

        yield measure


def workload_commands(torch7: str | None, released: str | None) -> Commands:
    """How each contestant that is installed runs the workloads, whose names may be appended."""
    lua, python = str(HERE / "workloads.lua"), [sys.executable, str(HERE / "workloads.py")]
    commands = {"Lua": [*TH, lua], "Python": [*python, "luatorch"]}
    if released:
        commands["released"] = [released, lua]
    if torch7:
        commands["Torch7"] = [torch7, lua]
    if importlib.util.find_spec("torch"):
        commands["PyTorch"] = [*python, "torch"]
    return commands


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
