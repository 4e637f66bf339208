"""The `luatorch` command."""

import argparse
import json
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence

from luatorch import __version__
from luatorch._cli import kernel
from luatorch._convert import writers
from luatorch._convert.inspection import lines_of, printable, tree_of
from luatorch._convert.source import ConversionError, Source, open_source
from luatorch._lua.errors import LuaError
from luatorch._rocks import commands as rocks

_WRITERS = {
    ".t7": writers.write_t7,
    ".npz": writers.write_npz,
    ".safetensors": writers.write_checkpoint,
    ".pth": writers.write_checkpoint,
    ".pt": writers.write_checkpoint,
}

_FORMATS = """\
formats, by the extension of DST:
  .t7                         for the real Torch7 without a GPU
  .npz .safetensors .pth .pt  the tensors by name; a model's have PyTorch's keys
  .onnx                       the model, ready to run; needs --input-shape

examples:
  luatorch convert resnet-18.t7 resnet-18.safetensors
  luatorch convert checkpoint.t7 net.onnx --key model --input-shape 1x3x224x224
"""


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[1-9][0-9]{0,8}(x[1-9][0-9]{0,8})*", text):
        raise argparse.ArgumentTypeError(f"expected sizes such as 1x3x224x224, got {text!r}")
    return tuple(map(int, text.split("x")))


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", text):
        raise argparse.ArgumentTypeError(f"expected a whole number, got {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    versioned = argparse.ArgumentParser(add_help=False)
    versioned.add_argument("--version", action="version", version=f"luatorch {__version__}")
    reading = argparse.ArgumentParser(add_help=False, parents=[versioned])
    reading.add_argument(
        "--key", default="", help="use only this part, such as protos.rnn or model.2"
    )
    reading.add_argument(
        "--bytecode", action="store_true", help="load stored Lua functions: for files you trust"
    )
    parser = argparse.ArgumentParser(
        prog="luatorch",
        description="Inspects and converts Torch7 files. `th` runs scripts.",
        epilog="`luatorch COMMAND --help` lists a command's options.",
        parents=[versioned],
    )
    commands = parser.add_subparsers(title="commands", dest="command", required=True)

    about = "show a file's layers or keys, with shapes, types and parameter counts"
    inspect = commands.add_parser("inspect", parents=[reading], help=about, description=about)
    inspect.add_argument("source", metavar="FILE", help="a Torch7 file")
    inspect.add_argument("--json", action="store_true", help="print the tree as JSON")
    inspect.add_argument(
        "--limit", type=_count, default=50, metavar="N", help="entries per table (50); 0 for all"
    )
    inspect.set_defaults(run=_inspect)

    about = "write a file in another format"
    convert = commands.add_parser(
        "convert",
        parents=[reading],
        help=about,
        description=about,
        epilog=_FORMATS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    convert.add_argument("source", metavar="SRC", help="a Torch7 file")
    convert.add_argument("destination", metavar="DST", help="the file to write")
    convert.add_argument(
        "--input-shape",
        type=_shape,
        action="append",
        metavar="SIZES",
        help="for .onnx: such as 1x3x224x224, the batch first; once for each input",
    )
    convert.add_argument(
        "--fixed-batch", action="store_true", help="for .onnx: do not leave the first size free"
    )
    convert.set_defaults(run=_convert, refuse=convert.error)

    for name, about in rocks.COMMANDS.items():
        commands.add_parser(name, help=about, description=about)
    kernel.add_command(commands)
    return parser


def _open(options: argparse.Namespace) -> Source:
    return open_source(options.source, key=options.key, bytecode=options.bytecode)


def _inspect(options: argparse.Namespace) -> None:
    tree = tree_of(_open(options), options.limit)
    print(json.dumps(tree, indent=2) if options.json else "\n".join(lines_of(tree)))


def _onnx_writer(options: argparse.Namespace) -> Callable[[Source, str], None]:
    if not options.input_shape:
        options.refuse(".onnx needs --input-shape, such as 1x3x224x224")
    try:
        from luatorch._convert.onnx.export import write_onnx
    except ImportError as error:
        raise ConversionError(f"{error}: run `pip install 'luatorch[onnx]'`") from None
    return lambda source, path: write_onnx(source, path, options.input_shape, options.fixed_batch)


def _writer(options: argparse.Namespace) -> Callable[[Source, str], None]:
    extension = os.path.splitext(options.destination)[1].lower()
    if extension == ".onnx":
        return _onnx_writer(options)
    if extension not in _WRITERS:
        options.refuse(f"DST must end in {', '.join(_WRITERS)} or .onnx: {options.destination}")
    if options.input_shape or options.fixed_batch:
        options.refuse("--input-shape and --fixed-batch are only for .onnx")
    return _WRITERS[extension]


def _convert(options: argparse.Namespace) -> None:
    write, source = _writer(options), _open(options)
    try:
        write(source, options.destination)
    except OSError as error:
        raise ConversionError(f"cannot write {options.destination}: {error.strerror}") from None
    if source.warning:
        _say(source.warning)


def _say(message: str) -> None:
    print("luatorch:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv and argv[0] == "rocks":  # its options are LuaRocks'
        return rocks.main("rocks", argv[1:])
    options = _parser().parse_args(argv)
    if options.command == "activate":
        return rocks.main("activate", ())
    if options.command == "kernel":
        options.run(options)
        return 0
    try:
        options.run(options)
        sys.stdout.flush()
    except (LuaError, ConversionError, ValueError, MemoryError) as error:
        cause = error.message if isinstance(error, LuaError) else str(error) or "not enough memory"
        _say(cause if options.source in cause else f"{options.source}: {cause}")
        return 1
    except BrokenPipeError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
