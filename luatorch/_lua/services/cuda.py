"""What cutorch asks of the process under `--cuda=cpu`."""

import os
import sys
import threading

# Never released: of all the runtimes in a process, the one that takes it speaks.
_first = threading.Lock()


def announce() -> None:
    if _first.acquire(blocking=False):
        print("luatorch: --cuda=cpu: this script's CUDA work runs on the CPU", file=sys.stderr)


def memory() -> tuple[int, int]:
    """Free and total bytes."""
    page = os.sysconf("SC_PAGE_SIZE")
    return page * os.sysconf("SC_AVPHYS_PAGES"), page * os.sysconf("SC_PHYS_PAGES")


EXPORTS = {"announce": announce, "memory": memory}
