"""Starts the programs that the benchmarks compare, and measures each as a whole process."""

import importlib.util
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
TH = [sys.executable, "-c", "import sys; from luatorch._cli.th import main; sys.exit(main())"]


class Run(NamedTuple):
    output: str
    seconds: float
    peak_mb: float

    def rows(self) -> dict[str, list[float]]:
        """The numbers on each line of tab-separated output, by the line's first field."""
        fields = (line.split("\t") for line in self.output.splitlines())
        return {name: [float(value) for value in values] for name, *values in fields}


def run(command: list[str], threads: int = 2, **variables: str) -> Run:
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)} | variables
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"this failed: {' '.join(command)}")
    return Run(output, time.perf_counter() - start, usage.ru_maxrss / 1024)


def workload_commands(torch7: str | None) -> dict[str, list[str]]:
    """How each contestant that is installed runs the workloads, whose names may be appended."""
    lua, python = str(HERE / "workloads.lua"), [sys.executable, str(HERE / "workloads.py")]
    commands = {"Lua": [*TH, lua], "Python": [*python, "luatorch"]}
    if torch7:
        commands["Torch7"] = [torch7, lua]
    if importlib.util.find_spec("torch"):
        commands["PyTorch"] = [*python, "torch"]
    return commands


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
