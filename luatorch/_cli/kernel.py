"""`luatorch kernel`, which registers the Jupyter kernel and runs it."""

import argparse
import importlib.util
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from luatorch._device import MODES


def _require_ipykernel(options: argparse.Namespace) -> None:
    if not importlib.util.find_spec("ipykernel"):
        options.refuse("the kernel needs ipykernel: run `pip install 'luatorch[notebook]'`")


def _install(options: argparse.Namespace) -> None:
    _require_ipykernel(options)
    from jupyter_client.kernelspec import KernelSpecManager

    cuda = [f"--cuda={options.cuda}"] if options.cuda else []
    spec = {
        "argv": [sys.executable, "-m", "luatorch", "kernel", "run", *cuda, "{connection_file}"],
        "display_name": " ".join([f"Lua ({options.name})", *cuda]),
        "language": "lua",
    }
    with tempfile.TemporaryDirectory() as scratch:
        # The folder is copied with its permissions, and a temporary one is private.
        (folder := Path(scratch, "spec")).mkdir()
        (folder / "kernel.json").write_text(json.dumps(spec, indent=2))
        try:
            place = KernelSpecManager().install_kernel_spec(
                str(folder), options.name, user=not options.prefix, prefix=options.prefix
            )
        except (OSError, ValueError) as error:
            options.refuse(f"cannot install the kernel: {error}")
    print(f"installed the kernel {options.name} in {place}")


def _run(options: argparse.Namespace) -> None:
    _require_ipykernel(options)
    from luatorch._notebook.kernel import run

    run(options.connection_file, options.cuda)


def add_command(commands: Any) -> None:
    about = "set up Lua notebooks in Jupyter"
    kernel = commands.add_parser("kernel", help=about, description=about)
    actions = kernel.add_subparsers(title="actions", dest="action", required=True)

    install = actions.add_parser("install", help="register the kernel, for this user")
    install.add_argument("--name", default="luatorch", help="the name that notebooks ask for")
    place = install.add_mutually_exclusive_group()
    place.add_argument("--prefix", metavar="FOLDER", help="register it under this prefix instead")
    place.add_argument(
        "--sys-prefix",
        action="store_const",
        const=sys.prefix,
        dest="prefix",
        help="register it in this Python environment instead",
    )
    run = actions.add_parser("run", help="run the kernel, as Jupyter does")
    run.add_argument("connection_file")
    for action, work in ((install, _install), (run, _run)):
        action.add_argument("--cuda", choices=MODES, help="where GPU code runs, as for th")
        action.set_defaults(run=work, refuse=action.error)
