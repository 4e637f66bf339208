"""The `luatorch` command."""

import argparse
import functools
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
  .py                         the model as PyTorch source, with its weights in a .pth file
  .onnx                       the model, ready to run
Both of these need --input-shape, and are checked against the Lua model.

examples:
  luatorch convert resnet-18.t7 resnet-18.safetensors
  luatorch convert style.t7 net.py -l MyLayer --input-shape 1x3x256x256 --free 3,4
  luatorch convert checkpoint.t7 net.onnx --key model --input-shape 1x3x224x224
"""


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[1-9][0-9]{0,8}(x[1-9][0-9]{0,8})*", text):
        raise argparse.ArgumentTypeError(f"expected sizes such as 1x3x224x224, got {text!r}")
    return tuple(map(int, text.split("x")))


def _dimensions(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[1-9][0-9]?(,[1-9][0-9]?)*", text):
        raise argparse.ArgumentTypeError(f"expected dimensions from 1, such as 3,4, got {text!r}")
    return tuple(map(int, text.split(",")))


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
    reading.add_argument(
        "-l",
        dest="packages",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="first run a Lua package or file that defines classes; may be repeated",
    )
    reading.add_argument("--prototxt", metavar="FILE", help="the definition of a Caffe model")
    reading.add_argument(
        "--input-shape",
        type=_shape,
        action="append",
        metavar="SIZES",
        help="such as 1x3x224x224, the batch first; once for each input of a model",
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
    inspect.add_argument("source", metavar="FILE", help="a Torch7, Caffe or PyTorch file")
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
    convert.add_argument("source", metavar="SRC", help="a Torch7, Caffe or PyTorch file")
    convert.add_argument("destination", metavar="DST", help="the file to write")
    convert.add_argument(
        "--free", type=_dimensions, default=(), metavar="3,4", help="dimensions of any size, from 1"
    )
    convert.add_argument("--fixed-batch", action="store_true", help="keep the first size as it is")
    convert.set_defaults(run=_convert, refuse=convert.error)

    for name, about in rocks.COMMANDS.items():
        commands.add_parser(name, help=about, description=about)
    kernel.add_command(commands)
    return parser


def _open(options: argparse.Namespace) -> Source:
    return open_source(
        options.source,
        key=options.key,
        bytecode=options.bytecode,
        packages=options.packages,
        prototxt=options.prototxt,
    )


def _inspect(options: argparse.Namespace) -> None:
    source = _open(options)
    tree = tree_of(source, options.limit, options.input_shape or ())
    print(json.dumps(tree, indent=2) if options.json else "\n".join(lines_of(tree)))
    if source.unread:
        raise ConversionError(source.unread)


def _write_model(options: argparse.Namespace, source: Source, path: str) -> None:
    from luatorch._convert import models  # with the tracer, which the other formats do without

    source.tool("walk")["require_model"](source.value)
    request = models.request_for(options.input_shape, options.free, options.fixed_batch)
    if path.lower().endswith(".onnx"):
        remarks = models.write_onnx(source.value, request, path)
    else:
        origin = " ".join(
            filter(None, (options.key and f"{options.key} of", os.path.basename(options.source)))
        )
        remarks = models.write_pytorch(source.value, request, path, origin)
    print(*remarks, sep="\n")


def _writer(options: argparse.Namespace) -> Callable[[Source, str], None]:
    extension = os.path.splitext(options.destination)[1].lower()
    if extension in (".py", ".onnx"):
        if not options.input_shape:
            options.refuse(f"{extension} needs --input-shape, such as 1x3x224x224")
        return functools.partial(_write_model, options)
    if extension not in _WRITERS:
        known = ", ".join(_WRITERS)
        options.refuse(f"DST must end in {known}, .py or .onnx: {options.destination}")
    if options.input_shape or options.free or options.fixed_batch:
        options.refuse("--input-shape, --free and --fixed-batch are only for .onnx and .py")
    return _WRITERS[extension]


def _convert(options: argparse.Namespace) -> None:
    write, source = _writer(options), _open(options)
    if source.unread:
        raise ConversionError(f"{source.unread}, and would be lost")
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
