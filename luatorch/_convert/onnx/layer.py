"""What an exporting rule sees of an nn layer."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._convert.onnx.graph import Graph, Unsupported, Value, flattened, mapped
from luatorch._lua.objects import LuaObject
from luatorch._native.handles import TensorHandle


def _arrays(output: Any) -> list[NDArray[Any]]:
    if isinstance(output, LuaObject):
        return [array for item in output for array in _arrays(item)]
    return [np.array(output.numpy(), np.float32)]


class Layer:
    """A layer's fields as attributes: tensors are NumPy arrays, and an absent field is None."""

    def __init__(self, module: LuaObject) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = self._module[name]
        return TensorHandle.numpy(value) if isinstance(value, TensorHandle) else value

    def each(self, prefix: str, axes: str, default: int = 0) -> list[int]:
        """The fields such as kH and kW."""
        return [self._module[prefix + axis] or default for axis in axes]

    def forward(self, x: Any, trial: int) -> list[NDArray[Any]]:
        """Runs the layer on one trial's samples, and copies out its output's tensors."""
        given = mapped(lambda value: value.samples[trial].copy(), x)
        return _arrays(self._module["forward"](self._module, given))

    def samples_for(self, x: Any) -> list[NDArray[Any]]:
        return [self.forward(x, trial)[0] for trial in range(len(flattened(x)[0].samples))]


def axis_of(x: Value, dim: int, sample_dims: int | None = None) -> int:
    """The axis that nn means by `dim`, as `dimension` in lua/nn/support.lua finds it."""
    if dim < 0:
        return x.rank + dim
    return dim if sample_dims is not None and x.rank == sample_dims + 1 else dim - 1


def require_batch(x: Value, rank: int) -> None:
    if x.rank != rank:
        raise Unsupported(f"it needs a batch, with {rank} dimensions, and gets {x.rank}")


# rule(graph, layer, input, output) adds the layer's nodes, and returns the name of its result. The
# input is a Value or a list of them. The output has only its samples so far.
Rule = Callable[[Graph, Layer, Any, Value], str]
