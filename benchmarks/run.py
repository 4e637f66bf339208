"""Times luatorch beside PyTorch and Torch7 in one run, checks its results, and prints ratios."""

import argparse
import math
import statistics
import sys
import tempfile
from collections.abc import Callable

from parallel import ranks, workers
from programs import HERE, TH, print_table, run, workload_commands

MODELS = ("train_mlp", "train_lenet", "train_resnet20", "train_lstm", "train_online", "infer_vgg")
PEERS = ("Torch7", "PyTorch")
Commands = dict[str, list[str]]


def recorded_checks() -> dict[str, float]:
    """What Torch7 prints for each workload, for runs without it."""
    lines = (HERE / "torch7_checks.tsv").read_text().splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def speed(commands: Commands, rounds: int) -> None:
    # Contestants take turns, so that a slow minute of the machine costs them all.
    turns = [{who: run(command).rows() for who, command in commands.items()} for _ in range(rounds)]
    checks = recorded_checks() | {name: row[1] for name, row in turns[0].get("Torch7", {}).items()}
    rows, ratios = [], {}
    for name, (_, value) in turns[0]["Lua"].items():
        if not math.isclose(value, checks[name], rel_tol=1e-4):
            raise SystemExit(f"{name} gives {value}, and Torch7 {checks[name]}")
        present = [who for who in commands if name in turns[0][who]]
        times = {who: statistics.median(turn[who][name][0] for turn in turns) for who in present}
        peer = min((times[who] for who in PEERS if who in times), default=math.nan)
        ratios[name] = peer / times["Lua"]
        shown = [f"{1e3 * times[who]:.3g}" if who in times else "" for who in commands]
        python = times.get("PyTorch", math.nan) / times.get("Python", math.nan)
        rows.append([name, *shown, *(f"{r:.2f}" if r > 0 else "" for r in (ratios[name], python))])
    print_table(["ms per call", *commands, "faster peer / Lua", "PyTorch / Python"], rows)
    mean = math.prod(ratios[name] for name in MODELS) ** (1 / len(MODELS))
    print(f"Geometric mean of the first six, faster peer / Lua: {mean:.2f}\n")


def scaling(commands: Commands, rounds: int) -> None:
    rows = []
    for name in ("train_lenet", "train_resnet20", "infer_vgg"):
        command = [*commands["Lua"], name]
        pairs = [(run(command, threads=1), run(command)) for _ in range(rounds)]
        gain = statistics.median(one.rows()[name][0] / two.rows()[name][0] for one, two in pairs)
        rows.append([name, f"{gain:.2f}", "", ""])
        if name.startswith("train"):
            usual, large = pairs[0][1], run(command, BATCH_SCALE="10")
            idle = run([*TH, "-lnn", "-e", ""]).peak_mb
            rows[-1][2] = f"{large.rows()[name][0] / usual.rows()[name][0]:.1f}"
            rows[-1][3] = f"{(large.peak_mb - idle) / (usual.peak_mb - idle):.1f}"
    header = ["", "speed, 2 threads / 1", "time, batch x 10", "memory above idle, batch x 10"]
    print_table(header, rows)


def memory(commands: Commands, rounds: int) -> None:
    rows = [
        [name, *(f"{run([*command, name]).peak_mb:.0f}" for command in commands.values())]
        for name in MODELS
    ]
    print_table(["peak MB", *commands], rows)
    loop = "for _ = 1, 2000 do local _ = torch.Tensor(1e6):fill(1) end"
    print(f"2,000 temporary tensors of 8 MB: {run([*TH, '-e', loop]).peak_mb:.0f} MB at the peak\n")


def start_up(commands: Commands, rounds: int) -> None:
    baseline = [sys.executable, "-c", "import numpy, lupa.luajit21"]
    pairs = [(run([*TH, "-lnn", "-e", ""]), run(baseline)) for _ in range(5 * rounds)]
    ratio = statistics.median(ours.seconds / theirs.seconds for ours, theirs in pairs)
    print(f"`th -lnn -e ''` / importing NumPy and lupa: {ratio:.2f}\n")


def loading(commands: Commands, rounds: int) -> None:
    with tempfile.NamedTemporaryFile(suffix=".t7") as file:
        script = [*TH, str(HERE / "loading.lua"), file.name]
        run([*script, "save"])
        pairs = [(run([*script, "load"]), run([*script, "read"])) for _ in range(rounds)]
    ratio = statistics.median(float(load.output) / float(read.output) for load, read in pairs)
    print(f"Loading a 1 GB .t7 / reading it into new memory: {ratio:.2f}\n")


SECTIONS: dict[str, Callable[[Commands, int], None]] = {
    section.__name__: section
    for section in (speed, scaling, memory, start_up, loading, workers, ranks)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch7", metavar="TH", help="the real Torch7's th")
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    options = parser.parse_args()
    for name in options.only:
        SECTIONS[name](workload_commands(options.torch7), options.rounds)


if __name__ == "__main__":
    main()
