"""The benchmark's sections in which contestants take turns on each workload."""

import contextlib
import importlib.util
import math
import statistics
import sys
import time
from collections.abc import Iterable

from programs import HERE, MODELS, PUBLISHED, Commands, Measure, print_table, waiting

PEERS = ("Torch7", "PyTorch", "channels last", "ONNX Runtime")
IN_LUA = ("Lua", "released", "Torch7")
TINY_IN_PYTHON = ("py_add", "py_view", "py_tracked_mul", "py_backward")
GEMM_OPERATIONS = 2 * 1024**3
Turns = list[dict[str, float]]


def recorded_checks(file: str) -> dict[str, float]:
    """What Torch7 prints for each workload, for runs without it."""
    lines = (HERE / file).read_text().splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def take_turns(
    running: dict[str, Measure], name: str, rounds: int, check: float | None
) -> tuple[Turns, float]:
    """Each round's seconds, and the operation count. A slow moment costs every contestant alike.

    Torch7 sits out once it has twice been three times slower than another.
    """
    turns: Turns = []
    operations = 0.0
    for _ in range(rounds):
        results = {}
        for who, measure in running.items():
            if (
                len(turns) < 2
                or who != "Torch7"
                or any(t[who] < 3 * min(t.values()) for t in turns[:2])
            ):
                results[who] = measure(name)
                time.sleep(0.02)  # for its threads to stop spinning
        if check is not None:
            _, value, operations = results["Lua"]
            expected = results["Torch7"][1] if "Torch7" in results else check
            if not math.isclose(value, expected, rel_tol=1e-3 if operations else 1e-4):
                raise SystemExit(f"{name} gives {value}, and Torch7 {expected}")
        turns.append({who: result[0] for who, result in results.items()})
    return turns, operations


def seconds(turns: Turns, who: str) -> float:
    return statistics.median([turn[who] for turn in turns if who in turn] or [math.nan])


def advantage(turns: Turns, ours: str, peers: Iterable[str]) -> float:
    """The lowest, over the peers, of the median ratio of their time to ours. NaN if none."""
    present = [peer for peer in peers if peer in turns[0] and ours in turns[0]]
    ratios = ([turn[peer] / turn[ours] for turn in turns if peer in turn] for peer in present)
    return min(map(statistics.median, ratios), default=math.nan)


def cells(form: str, values: Iterable[float]) -> list[str]:
    return ["" if math.isnan(value) else f"{value:{form}}" for value in values]


def row(name: str, turns: Turns, contestants: Iterable[str], ratios: list[float]) -> list[str]:
    times = (float(f"{1e3 * seconds(turns, who):.3g}") for who in contestants)
    return [name, *cells("g", times), *cells(".2f", ratios)]


def start(stack: contextlib.ExitStack, commands: Commands) -> dict[str, Measure]:
    return {who: stack.enter_context(waiting(command)) for who, command in commands.items()}


def gemm_rate(commands: Commands) -> float:
    """Operations a second in a large matrix product: the best that any contestant reaches."""
    with contextlib.ExitStack() as stack:
        turns, _ = take_turns(start(stack, commands), "op_gemm", 3, None)
    return GEMM_OPERATIONS / min(seconds(turns, who) for who in commands)


def published(commands: Commands, rounds: int) -> None:
    rate = gemm_rate(commands)
    contestants = {who: [*commands[who][:-1], str(PUBLISHED)] for who in IN_LUA if who in commands}
    if "PyTorch" in commands:
        ways = {"PyTorch": "plain", "channels last": "channels_last", "ONNX Runtime": "onnx"}
        if not importlib.util.find_spec("onnxruntime"):
            del ways["ONNX Runtime"]
        contestants |= {
            who: [sys.executable, str(HERE / "peers.py"), way] for who, way in ways.items()
        }
    rows, ratios = [], []
    with contextlib.ExitStack() as stack:
        running = start(stack, contestants)
        for name, check in recorded_checks("published/torch7_checks.tsv").items():
            absent = [] if name.startswith("infer_") else ["ONNX Runtime"]
            if name == "train_crepe" or not name.startswith(("infer_", "train_")):
                absent.append("channels last")  # sequences have one layout
            able = {who: measure for who, measure in running.items() if who not in absent}
            turns, operations = take_turns(able, name, rounds, check)
            ratios.append(advantage(turns, "Lua", PEERS))
            to_limit = seconds(turns, "Lua") * rate / operations
            rows.append(
                row(
                    name,
                    turns,
                    contestants,
                    [ratios[-1], advantage(turns, "Lua", ["released"]), to_limit],
                )
            )
    print_table(
        ["ms per call", *contestants, "fastest peer / Lua", "released / Lua", "Lua / at GEMM rate"],
        rows,
    )
    print(f"GEMM rate: {rate / 1e9:.0f} GFLOP/s")
    mean = math.prod(ratios) ** (1 / len(ratios))
    spread = f"from {min(ratios):.2f} to {max(ratios):.2f}"
    print(f"Fastest peer / Lua: geometric mean {mean:.2f}, {spread}\n")


def speed(commands: Commands, rounds: int) -> None:
    checks: dict[str, float | None] = {
        **recorded_checks("torch7_checks.tsv"),
        **dict.fromkeys(TINY_IN_PYTHON),
    }
    rows, ratios = [], {}
    with contextlib.ExitStack() as stack:
        running = start(stack, commands)
        for name, check in checks.items():
            able = {
                who: measure
                for who, measure in running.items()
                if not name.startswith("py_" if who in IN_LUA else "lua_")
            }
            turns, _ = take_turns(able, name, rounds, check)
            ratios[name] = advantage(turns, "Lua", PEERS)
            others = advantage(turns, "Lua", ["released"]), advantage(turns, "Python", ["PyTorch"])
            rows.append(row(name, turns, commands, [ratios[name], *others]))
    print_table(
        ["ms per call", *commands, "faster peer / Lua", "released / Lua", "PyTorch / Python"], rows
    )
    mean = math.prod(ratios[name] for name in MODELS) ** (1 / len(MODELS))
    print(f"Geometric mean of the first six, faster peer / Lua: {mean:.2f}\n")
