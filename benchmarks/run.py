"""Times luatorch beside PyTorch and Torch7 in one run, checks its results, and prints ratios."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from parallel import ranks, workers
from programs import (
    HERE,
    MODELS,
    PUBLISHED,
    TH,
    Commands,
    print_table,
    run,
    waiting,
    workload_commands,
)
from speed import IN_LUA, published, recorded_checks, speed


def scaling(commands: Commands, rounds: int) -> None:
    lua, rows = commands["Lua"], []
    idle = run([*TH, "-lnn", "-e", ""]).peak_mb

    def ratio(name: str, **setting: Any) -> float:
        with waiting(lua, **setting) as changed, waiting(lua) as usual:
            return statistics.median(changed(name)[0] / usual(name)[0] for _ in range(rounds))

    for name in ("train_lenet", "train_resnet20", "infer_vgg"):
        rows.append([name, f"{ratio(name, threads=1):.2f}", "", ""])
        if name.startswith("train"):
            small, large = (run([*lua, name], BATCH_SCALE=n).peak_mb - idle for n in ("1", "10"))
            rows[-1][2:] = f"{ratio(name, BATCH_SCALE='10'):.1f}", f"{large / small:.1f}"
    header = ["", "speed, 2 threads / 1", "time, batch x 10", "memory above idle, batch x 10"]
    print_table(header, rows)


def memory(commands: Commands, rounds: int) -> None:
    rows = [
        [name, *(f"{run([*command, name]).peak_mb:.0f}" for command in commands.values())]
        for name in MODELS
    ]
    loop = ["-e", "for _ = 1, 2000 do local _ = torch.Tensor(1e6):fill(1) end"]
    peaks = (
        f"{run([*command[:-1], *loop]).peak_mb:.0f}" if who in IN_LUA else ""
        for who, command in commands.items()
    )
    print_table(["peak MB", *commands], [*rows, ["2,000 temporaries of 8 MB", *peaks]])


def published_memory(commands: Commands, rounds: int) -> None:
    contestants = {"Lua": [*TH, str(PUBLISHED)]}
    if "PyTorch" in commands:
        contestants["PyTorch"] = [sys.executable, str(HERE / "peers.py"), "plain"]
    rows = [
        [name, *(f"{run([*command, name]).peak_mb:.0f}" for command in contestants.values())]
        for name in recorded_checks("published/torch7_checks.tsv")
    ]
    print_table(["peak MB", *contestants], rows)


def start_up(commands: Commands, rounds: int) -> None:
    th, baseline = [*TH, "-lnn", "-e", ""], [sys.executable, "-c", "import numpy, lupa.luajit21"]
    run(th, PYTHONDONTWRITEBYTECODE="")  # pip compiles an installed package, but not a checkout
    pairs = [(run(th), run(baseline)) for _ in range(3 * rounds)]
    ratio = statistics.median(ours.seconds / theirs.seconds for ours, theirs in pairs)
    print(f"`th -lnn -e ''` / importing NumPy and lupa: {ratio:.2f}\n")


def loading(commands: Commands, rounds: int) -> None:
    """Compares the best times: a virtual machine can take ten times as long to find the pages."""
    with tempfile.NamedTemporaryFile(suffix=".t7") as file:
        script = [*TH, str(HERE / "loading.lua"), file.name]
        run([*script, "save"])
        pairs = [(run([*script, "load"]), run([*script, "read"])) for _ in range(rounds)]
    load, read = (min(float(pair[i].output) for pair in pairs) for i in (0, 1))
    print(f"Loading a 1 GB .t7 / reading it into new memory: {load / read:.2f}\n")


SECTIONS: dict[str, Callable[[Commands, int], None]] = {
    section.__name__: section
    for section in (
        published,
        speed,
        scaling,
        memory,
        published_memory,
        start_up,
        loading,
        workers,
        ranks,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch7", metavar="TH", help="the real Torch7's th")
    parser.add_argument("--released", metavar="TH", help="the th of an earlier luatorch")
    parser.add_argument("--rounds", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    options = parser.parse_args()
    for name in options.only:
        SECTIONS[name](workload_commands(options.torch7, options.released), options.rounds)


if __name__ == "__main__":
    main()
