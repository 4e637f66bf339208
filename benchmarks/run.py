"""Times luatorch beside PyTorch and Torch7 in one run, checks its results, and prints ratios."""

import argparse
import contextlib
import math
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable
from typing import Any

from parallel import ranks, workers
from programs import HERE, TH, print_table, run, waiting, workload_commands

MODELS = ("train_mlp", "train_lenet", "train_resnet20", "train_lstm", "train_online", "infer_vgg")
PEERS = ("Torch7", "PyTorch")
IN_LUA = ("Lua", "Torch7")
Commands = dict[str, list[str]]
Times = dict[str, float]


def recorded_checks() -> dict[str, float]:
    """What Torch7 prints for each workload, for runs without it."""
    lines = (HERE / "torch7_checks.tsv").read_text().splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def take_turns(commands: Commands, names: Iterable[str]) -> dict[str, Times]:
    """Each workload's seconds. The turns are close, so that a slow minute costs everyone."""
    times: dict[str, Times] = {}
    with contextlib.ExitStack() as stack:
        running = {who: stack.enter_context(waiting(command)) for who, command in commands.items()}
        for measure in running.values():
            measure("op_sort")  # waits until all have started
        for name in names:
            able = [who for who in running if who in IN_LUA or not name.startswith("lua_")]
            results = {who: running[who](name) for who in able}
            value = results["Lua"][1]
            expected = results["Torch7"][1] if "Torch7" in results else recorded_checks()[name]
            if not math.isclose(value, expected, rel_tol=1e-4):
                raise SystemExit(f"{name} gives {value}, and Torch7 {expected}")
            times[name] = {who: result[0] for who, result in results.items()}
    return times


def advantage(turns: list[Times], ours: str, peers: Iterable[str]) -> float:
    """The lowest, over the peers, of the median ratio of their time to ours. NaN if none."""
    present = [peer for peer in peers if peer in turns[0] and ours in turns[0]]
    ratios = (statistics.median(turn[peer] / turn[ours] for turn in turns) for peer in present)
    return min(ratios, default=math.nan)


def speed(commands: Commands, rounds: int) -> None:
    measured = [take_turns(commands, recorded_checks()) for _ in range(rounds)]
    rows, ratios = [], {}
    for name in measured[0]:
        turns = [times[name] for times in measured]
        shown = [
            f"{1e3 * statistics.median(turn[who] for turn in turns):.3g}" if who in turns[0] else ""
            for who in commands
        ]
        ratios[name], python = (
            advantage(turns, "Lua", PEERS),
            advantage(turns, "Python", ["PyTorch"]),
        )
        rows.append([name, *shown, *(f"{r:.2f}" if r > 0 else "" for r in (ratios[name], python))])
    print_table(["ms per call", *commands, "faster peer / Lua", "PyTorch / Python"], rows)
    mean = math.prod(ratios[name] for name in MODELS) ** (1 / len(MODELS))
    print(f"Geometric mean of the first six, faster peer / Lua: {mean:.2f}\n")


def scaling(commands: Commands, rounds: int) -> None:
    lua, rows = commands["Lua"], []
    idle = run([*TH, "-lnn", "-e", ""]).peak_mb

    def ratio(name: str, **setting: Any) -> float:
        with waiting(lua, **setting) as changed, waiting(lua) as usual:
            return statistics.median(changed(name)[0] / usual(name)[0] for _ in range(2 * rounds))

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


def start_up(commands: Commands, rounds: int) -> None:
    th, baseline = [*TH, "-lnn", "-e", ""], [sys.executable, "-c", "import numpy, lupa.luajit21"]
    run(th, PYTHONDONTWRITEBYTECODE="")  # pip compiles an installed package, but not a checkout
    pairs = [(run(th), run(baseline)) for _ in range(5 * rounds)]
    ratio = statistics.median(ours.seconds / theirs.seconds for ours, theirs in pairs)
    print(f"`th -lnn -e ''` / importing NumPy and lupa: {ratio:.2f}\n")


def loading(commands: Commands, rounds: int) -> None:
    """Compares the best times: a virtual machine can take ten times as long to find the pages."""
    with tempfile.NamedTemporaryFile(suffix=".t7") as file:
        script = [*TH, str(HERE / "loading.lua"), file.name]
        run([*script, "save"])
        pairs = [(run([*script, "load"]), run([*script, "read"])) for _ in range(4 * rounds)]
    load, read = (min(float(pair[i].output) for pair in pairs) for i in (0, 1))
    print(f"Loading a 1 GB .t7 / reading it into new memory: {load / read:.2f}\n")


SECTIONS: dict[str, Callable[[Commands, int], None]] = {
    section.__name__: section
    for section in (speed, scaling, memory, start_up, loading, workers, ranks)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch7", metavar="TH", help="the real Torch7's th")
    parser.add_argument("--rounds", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    options = parser.parse_args()
    for name in options.only:
        SECTIONS[name](workload_commands(options.torch7), options.rounds)


if __name__ == "__main__":
    main()
