"""Follows a model layer by layer, and adds each layer's nodes by the rule for its class.

nn layers choose dimensions by the input that they get. So each layer is also run, on two trial
batches: that gives the rules its real sizes, and shows which of them follow the batch.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._convert.onnx import arithmetic, shapes, spatial
from luatorch._convert.onnx.containers import CONTAINERS
from luatorch._convert.onnx.graph import Graph, Unsupported, Value, flattened, mapped
from luatorch._convert.onnx.layer import Layer
from luatorch._convert.source import ConversionError, Source, text_of
from luatorch._files.atomic import replacing
from luatorch._lua.errors import LuaError
from luatorch._lua.objects import LuaObject

RULES = arithmetic.RULES | shapes.RULES | spatial.RULES

_TRIAL_BATCHES = (2, 3)  # not 1, at which nn.View and nn.Squeeze drop the batch dimension
_MOST_LEVELS = 100


def _sizes(x: Any) -> str:
    shapes = (["N" if size < 0 else str(size) for size in value.shape] for value in flattened(x))
    return " and ".join(map("x".join, shapes))


class _Exporter:
    def __init__(self, source: Source) -> None:
        self.graph = Graph()
        self._type_of = source.lua.require("torch")["type"]

    def export(self, module: Any, x: Any, position: tuple[int | str, ...] = ()) -> Any:
        name, place = text_of(self._type_of(module)), ".".join(map(str, position))
        title = f"layer {place} ({name})" if position else f"the model ({name})"
        kind = name.removeprefix("nn.") if name.startswith("nn.") else None
        if len(position) > _MOST_LEVELS:
            raise ConversionError(f"its layers are nested more than {_MOST_LEVELS} levels deep")

        def run(key: int | str, value: Any) -> Any:
            holder = module["modules"] if isinstance(key, int) else module
            result = self.export(holder[key], value, (*position, key))
            self.graph.scope = place
            return result

        self.graph.scope = place
        try:
            if kind in CONTAINERS:
                return CONTAINERS[kind](self.graph, Layer(module), x, run)
            if kind in RULES:
                return self._leaf(kind, module, x)
        # The fields come from a file, and the input's structure from the user.
        except (Unsupported, LuaError, ValueError, TypeError, LookupError, AttributeError) as error:
            cause = error.message if isinstance(error, LuaError) else error
            raise ConversionError(f"cannot export {title}, given {_sizes(x)}: {cause}") from None
        raise ConversionError(f"cannot export {title}: that class has no ONNX counterpart here")

    def _leaf(self, kind: str, module: LuaObject, x: Any) -> Value:
        module["train"] = False
        y = Value("", Layer(module).samples_for(x))
        if len({sample.ndim for sample in y.samples}) > 1:
            raise Unsupported("its output's dimensions change with the batch; try --fixed-batch")
        y.name = RULES[kind](self.graph, Layer(module), x, y)
        if not module["inplace"]:
            return y
        # Whatever else uses the input from here on gets the result too, as in Torch.
        first = flattened(x)[0]
        first.name, first.samples = y.name, y.samples
        return first


def _names(stem: str, count: int) -> list[str]:
    return [stem] if count == 1 else [f"{stem}_{i + 1}" for i in range(count)]


def _inputs(input_shapes: Sequence[Sequence[int]], fixed_batch: bool) -> list[Value]:
    random = np.random.default_rng(0)

    def samples(shape: Sequence[int]) -> list[NDArray[Any]]:
        batches = shape[:1] if fixed_batch else _TRIAL_BATCHES
        # 1 and 2, since an input may be indices.
        return [random.integers(1, 3, (n, *shape[1:])).astype(np.float32) for n in batches]

    return list(map(Value, _names("input", len(input_shapes)), map(samples, input_shapes)))


def _require_same_results(model: LuaObject, x: Any, outputs: list[Value]) -> None:
    for whole, value in zip(Layer(model).forward(x, 0), outputs, strict=True):
        if not np.allclose(whole, value.samples[0], rtol=1e-4, atol=1e-5, equal_nan=True):
            raise ConversionError(
                "the model's output differs from that of its layers one by one: a layer that is "
                "used twice, or works in place on a view, overwrites a result that is still needed"
            )


def write_onnx(
    source: Source, path: str, input_shapes: Sequence[Sequence[int]], fixed_batch: bool
) -> None:
    model, exporter = source.value, _Exporter(source)
    source.tool("walk")["require_model"](model)
    model["float"](model)
    inputs = _inputs(input_shapes, fixed_batch)
    x = inputs[0] if len(inputs) == 1 else inputs
    results = flattened(exporter.export(model, mapped(lambda v: Value(v.name, v.samples), x)))
    _require_same_results(model, x, results)
    outputs = list(map(exporter.graph.expose, results, _names("output", len(results))))
    with replacing(path) as file:
        file.write(exporter.graph.model(inputs, outputs).SerializeToString())
