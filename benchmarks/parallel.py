"""The benchmark's sections on worker threads and MPI ranks."""

import statistics
import sys
import tempfile
from pathlib import Path

from programs import HERE, TH, run


def workers(commands: dict[str, list[str]], rounds: int) -> None:
    script = [*TH, str(HERE / "workers.lua")]
    with tempfile.TemporaryDirectory() as folder:
        decode = [*script, "decode", folder]
        pairs = [(run([*decode, "1"], 1), run([*decode, "2"], 1)) for _ in range(rounds)]
    gain = statistics.median(float(one.output) / float(two.output) for one, two in pairs)
    print(f"Decoding and scaling JPEG images, speed of 2 workers / 1: {gain:.2f}\n")
    few, many = (run([*script, "jobs", str(count)]).peak_mb for count in (20_000, 100_000))
    print(f"Peak memory, 100,000 jobs / 20,000: {many / few:.2f} ({many:.0f} MB)\n")


def ranks(commands: dict[str, list[str]], rounds: int) -> None:
    launcher = Path(sys.executable).with_name("mpiexec")
    if not launcher.exists():
        print("The ranks' benchmark needs luatorch[mpi].\n")
        return

    def seconds(count: int) -> float:
        command = [str(launcher), "-iface", "lo", "-n", str(count), *TH, str(HERE / "ranks.lua")]
        return float(run(command, threads=1).output)

    gain = statistics.median(seconds(1) / seconds(2) for _ in range(rounds))
    print(f"ResNet-20 training, batch 64, speed of 2 single-threaded ranks / 1: {gain:.2f}\n")
