"""An ONNX graph under construction."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from luatorch._convert.graph.nodes import Node
from luatorch._convert.graph.sizes import varies
from luatorch._convert.source import ConversionError

_MOST_BYTES = 2**31 - 2**24  # of weights: a protocol buffer holds less than 2 GiB in all


class Unsupported(Exception):
    """An operation has no counterpart as it is used."""


def type_code(dtype: Any) -> int:
    return int(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class Draft:
    """A value is a tensor's name, or an array that is known already. A size is a vector."""

    def __init__(self) -> None:
        self.place = ""  # of the layer that is being written
        self.count = 0  # of nodes, with those inside loops
        self.values: dict[Node, Any] = {}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        # An array is kept with its name, so that no other gets its address.
        self._shared: dict[tuple[Any, ...], tuple[str, NDArray[Any]]] = {}
        self._bytes = 0

    def known(self, node: Node) -> NDArray[Any] | None:
        value = self.values[node]
        return value if isinstance(value, np.ndarray) else None

    def _constant(self, array: NDArray[Any]) -> str:
        where = array.tobytes() if array.size <= 8 else (array.ctypes.data, array.strides)
        identity = where, array.shape, array.dtype
        if identity not in self._shared:
            self._bytes += array.nbytes
            if self._bytes > _MOST_BYTES:
                raise ConversionError("an ONNX file holds less than 2 GiB of weights")
            name = f"{self.place}/constant_{len(self.constants)}"
            self.constants.append(onnx.numpy_helper.from_array(array, name))
            self._shared[identity] = name, array
        return self._shared[identity][0]

    def _integers(self, items: Sequence[Any]) -> str:
        if all(isinstance(item, int) for item in items):
            return self._constant(np.array(items, np.int64))
        parts = [[item] if isinstance(item, int) else item for item in items]
        return self.op("Concat", *parts, axis=0) if parts[1:] else self.name(parts[0])

    def name(self, operand: Any) -> str:
        operand = self.values[operand] if isinstance(operand, Node) else operand
        if isinstance(operand, str):
            return operand
        if isinstance(operand, list | tuple):
            return self._integers(operand)
        return self._constant(np.asarray(operand, getattr(operand, "dtype", np.float32)))

    def several(self, kind: str, count: int, *operands: Any, **attributes: Any) -> list[str]:
        names = ["" if operand is None else self.name(operand) for operand in operands]
        while not names[-1]:
            names.pop()
        name, self.count = f"{self.place}/{kind}_{self.count}", self.count + 1
        outputs = [name, *(f"{name}_{position}" for position in range(1, count))]
        self.nodes.append(onnx.helper.make_node(kind, names, outputs, name, **attributes))
        return outputs

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        """Adds a node, and returns the name of its result.

        An operand is a node, a value, a number (a float), a list of sizes, or None.
        """
        return self.several(kind, 1, *operands, **attributes)[0]

    def scalar(self, value: Any, dtype: Any) -> Any:
        """A number or a size as an operand of that type. A tensor stays as it is."""
        if not isinstance(value, Node):
            return np.array(value, dtype)
        if not value.is_size:
            return value
        if (known := self.known(value)) is not None:
            return known.astype(dtype).reshape(())
        return self.op("Cast", self.op("Squeeze", value, [0]), to=type_code(dtype))

    def size(self, x: Node, axis: int) -> Any:
        """For a list of sizes."""
        return (
            self.op("Gather", self.op("Shape", x), [axis])
            if varies(x.shape[axis])
            else x.shape[axis]
        )


def fixed(*values: Any) -> Any:
    """The values, which ONNX takes only as constants."""
    if varies(*values) or any(isinstance(value, Node) for value in values):
        raise Unsupported("ONNX needs a fixed size here")
    return list(values)


# translation(draft, node, *its arguments, **its options) returns the node's value, or a list.
Translation = Callable[..., Any]
