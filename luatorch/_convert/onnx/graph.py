"""An ONNX graph under construction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from luatorch import __version__
from luatorch._convert.source import ConversionError

_OPSET, _IR_VERSION = 13, 7
_MOST_BYTES = 2**31 - 2**24  # of weights: a protocol buffer holds less than 2 GiB in all


class Unsupported(Exception):
    """A layer cannot be exported as it is used. The exporter adds which layer it is."""


@dataclass
class Value:
    """A tensor of the graph, with what the model computed for it at each trial batch size."""

    name: str
    samples: list[NDArray[Any]]

    @property
    def shape(self) -> list[int]:
        """The sizes, with -1 for those that change with the batch."""
        shapes = [sample.shape for sample in self.samples]
        return [sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*shapes, strict=True)]

    @property
    def rank(self) -> int:
        return self.samples[0].ndim

    def size(self, axis: int) -> int:
        if self.shape[axis] < 0:
            raise Unsupported("it works along the batch dimension; try --fixed-batch")
        return self.shape[axis]


def flattened(x: Any) -> list[Value]:
    return [x] if isinstance(x, Value) else [value for item in x for value in flattened(item)]


def mapped(action: Callable[[Value], Any], x: Any) -> Any:
    return action(x) if isinstance(x, Value) else [mapped(action, item) for item in x]


class Graph:
    def __init__(self) -> None:
        self.scope = ""  # the position of the layer that is being exported
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        # An array is kept with its name, so that no other gets its address.
        self._shared: dict[tuple[Any, ...], tuple[str, NDArray[Any]]] = {}
        self._bytes = 0

    def _constant(self, array: NDArray[Any]) -> str:
        identity = array.ctypes.data, array.shape, array.strides, array.dtype
        if identity not in self._shared:
            self._bytes += array.nbytes
            if self._bytes > _MOST_BYTES:
                raise ConversionError("an ONNX file holds less than 2 GiB of weights")
            name = f"{self.scope}/constant_{len(self._constants)}"
            self._constants.append(onnx.numpy_helper.from_array(array, name))
            self._shared[identity] = name, array
        return self._shared[identity][0]

    def _name_of(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        if isinstance(operand, Value):
            return operand.name
        if isinstance(operand, list):
            return self._constant(np.array(operand, np.int64))
        return self._constant(np.asarray(operand, getattr(operand, "dtype", np.float32)))

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        """Adds a node, and returns the name of its result.

        An operand is a Value, a name, an array, a number (a float) or a list (of integers). Those
        that are None are left out.
        """
        names = [self._name_of(operand) for operand in operands if operand is not None]
        output = f"{self.scope}/{kind}_{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(kind, names, [output], output, **attributes))
        return output

    def expose(self, value: Value, name: str) -> Value:
        """The same value under a name of the caller's choice."""
        self._nodes.append(onnx.helper.make_node("Identity", [value.name], [name], name))
        return Value(name, value.samples)

    def reshape(self, operand: Any, shape: list[int]) -> str:
        if shape.count(-1) > 1:
            raise Unsupported("two of its sizes depend on the batch; try --fixed-batch")
        return self.op("Reshape", operand, shape)

    def model(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> onnx.ModelProto:
        batches = [len(sample) for sample in inputs[0].samples]

        def declare(value: Value) -> onnx.ValueInfoProto:
            sizes: list[int | str | None] = list(value.shape)
            for axis in (axis for axis, size in enumerate(value.shape) if size < 0):
                is_batch = [sample.shape[axis] for sample in value.samples] == batches
                sizes[axis] = "batch" if is_batch else None
            return onnx.helper.make_tensor_value_info(value.name, onnx.TensorProto.FLOAT, sizes)

        graph = onnx.helper.make_graph(
            self._nodes, "model", [*map(declare, inputs)], [*map(declare, outputs)], self._constants
        )
        return onnx.helper.make_model(
            graph,
            ir_version=_IR_VERSION,
            opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
            producer_name="luatorch",
            producer_version=__version__,
        )
