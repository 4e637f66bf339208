"""Converts a model to PyTorch or ONNX: the steps that the command and the functions share."""

import functools
import importlib.util
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from luatorch._convert.checking import check, unchecked
from luatorch._convert.graph.nodes import Scope, leaves
from luatorch._convert.pytorch.program import Program, program
from luatorch._convert.source import ConversionError
from luatorch._convert.tracing.trace import Trace, add_notes, refusal, traced, untraced
from luatorch._convert.tracing.trials import Request
from luatorch._files.atomic import replacing
from luatorch._lua.objects import LuaObject

_FLOAT, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


def request_for(shapes: Sequence[Sequence[int]], free: Sequence[int], fixed_batch: bool) -> Request:
    examples = [np.broadcast_to(np.float32(1), shape) for shape in shapes]
    return Request(examples, free, fixed_batch, made_up=True)


def _require_whole(trace: Trace, blocked: list[tuple[Scope, str]]) -> None:
    if blocked or trace.subject.undefined:
        raise refusal(trace.subject, trace.request, blocked)


def _program(trace: Trace, origin: str, *, wrap: bool = False, loads: bool = True) -> Program:
    _require_whole(trace, untraced(trace.graph, "flaw", *(() if wrap else ("layer",))))
    add_notes(trace, pin=True)
    return program(trace.graph, origin, trace.index_limits(), loads)


def _checked_net(written: Program, trace: Trace) -> tuple[Any, str]:
    from luatorch._convert.pytorch import running

    net = running.instance(written, trace)
    return net, check(trace, "PyTorch", lambda inputs: running.outputs(net, inputs))


def write_pytorch(model: LuaObject, request: Request, path: str, origin: str) -> list[str]:
    """Writes the source, and the weights beside it. Returns what to tell the user."""
    from luatorch._files.checkpoint import save
    from luatorch._tensor import NAMESPACE

    trace = traced(model, request, _FLOAT)
    written = _program(trace, origin)
    has_engine = importlib.util.find_spec("torch")
    verdict = _checked_net(written, trace)[1] if has_engine else unchecked(trace, "PyTorch")
    tensors = {id(array): NAMESPACE["tensor"](array) for array in written.weights.values()}
    with replacing(path) as source, replacing(os.path.splitext(path)[0] + ".pth") as weights:
        source.write(written.source.encode())
        source.flush()
        save({key: tensors[id(array)] for key, array in written.weights.items()}, weights)
    return [*trace.graph.notes, verdict]


def _check_onnx(trace: Trace, data: bytes) -> str:
    if not importlib.util.find_spec("onnxruntime"):
        return unchecked(trace, "onnxruntime")
    onnxruntime = importlib.import_module("onnxruntime")

    @functools.cache
    def opened() -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        return onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])

    def run(inputs: list[Any]) -> list[Any]:
        session = opened()
        names = [declared.name for declared in session.get_inputs()]
        return list(session.run(None, dict(zip(names, leaves(inputs), strict=True))))

    return check(trace, "onnxruntime", run)


def write_onnx(model: LuaObject, request: Request, path: str | os.PathLike[str]) -> list[str]:
    """Returns what to tell the user."""
    try:
        from luatorch._convert.onnx.model import model_of
    except ImportError as error:
        raise ConversionError(f"{error}: run `pip install 'luatorch[onnx]'`") from None
    trace = traced(model, request, _FLOAT)
    add_notes(trace, pin=False)
    converted, blocked = model_of(trace.graph)
    _require_whole(trace, untraced(trace.graph, "flaw", "layer") + blocked)
    data = converted.SerializeToString()
    verdict = _check_onnx(trace, data)
    with replacing(path) as file:
        file.write(data)
    return [*trace.graph.notes, verdict]


def _lua_model(model: Any) -> LuaObject:
    model = model if isinstance(model, LuaObject) else getattr(model, "lua", model)
    if not (
        isinstance(model, LuaObject) and model._bridge.module("nn.children")["is_layer"](model)
    ):
        raise TypeError(f"expected a Lua nn module or a LuaModule, got {model!r}")
    return model


def _arrays(example: Any, real: Any) -> Any:
    """Tensors of any library as arrays, with floats in the type `real` if that is given."""
    if isinstance(example, Mapping):
        return {key: _arrays(example[key], real) for key in sorted(example, key=str)}
    if isinstance(example, list | tuple):
        return [_arrays(item, real) for item in example]
    if not hasattr(example, "shape"):
        raise TypeError(f"an example is a tensor, an array or a list of them, got {example!r}")
    array = np.asarray(example.detach().cpu().numpy() if hasattr(example, "detach") else example)
    if array.dtype == bool:
        return array.astype(np.uint8)
    return array.astype(real) if real and array.dtype.kind == "f" else array


def to_pytorch(
    model: Any,
    *examples: Any,
    free: Sequence[int] = (),
    fixed_batch: bool = False,
    wrap: bool = False,
) -> Any:
    """A Lua model as a module of the real PyTorch, in evaluation mode, with a copy of its weights.

    It takes arguments like the `examples`, in float64 if they have that type and otherwise in
    float32. Their first size stays free unless `fixed_batch`, and so do the dimensions in `free`,
    counted from 1. With `wrap`, a layer that cannot be converted goes on running in Lua. Any other
    obstacle raises ConversionError.
    """
    if not importlib.util.find_spec("torch"):
        raise ConversionError("to_pytorch needs PyTorch: run `pip install torch`")
    is_double = any(array.dtype == _DOUBLE for array in leaves(_arrays(examples, None)))
    real = _DOUBLE if is_double else _FLOAT
    trace = traced(_lua_model(model), Request(_arrays(examples, real), free, fixed_batch), real)
    net, verdict = _checked_net(_program(trace, "A Lua model", wrap=wrap, loads=False), trace)
    print(*trace.graph.notes, verdict, sep="\n")
    return net


def to_onnx(
    model: Any,
    path: str | os.PathLike[str],
    *examples: Any,
    free: Sequence[int] = (),
    fixed_batch: bool = False,
) -> None:
    """Writes a Lua model as an ONNX file, in float32. The arguments are those of `to_pytorch`."""
    request = Request(_arrays(examples, _FLOAT), free, fixed_batch)
    print(*write_onnx(_lua_model(model), request, path), sep="\n")
