"""Kernels that compute constants, which a graph has only the results of.

A constant that is equal in all trials may still follow from a free size, as `fill(n):gt(8)` does.
So such a kernel must get the same arguments in every trial, unless its result shows any change in
them.
"""

from collections.abc import Hashable
from typing import Any

from luatorch._convert.graph.nodes import leaves
from luatorch._convert.tracing.tensor_kernels import ELEMENTWISE
from luatorch._native import library
from luatorch._native.door import Operand
from luatorch._native.elements import ALL
from luatorch._native.handles import TensorHandle

_MOVING = ("fill", "filled", "copy", "assign", "reshape", "repeat")
_LINEAR = frozenset((*_MOVING, "add_scalar", "sub_scalar", "mul_scalar", "div_scalar"))
_SIZELESS = ELEMENTWISE | _LINEAR


def _contents(operand: Operand) -> bytes:
    """One element, if all are alike."""
    array = TensorHandle._share(operand.address).numpy()
    is_uniform = array.size and (array == array.flat[0]).all()
    return bytes((array.flat[0] if is_uniform else array).tobytes())


def aside(name: str, arguments: tuple[Any, ...]) -> Hashable:
    """What must be the same in every trial, for a kernel that is about to run."""
    operands = [leaf for leaf in leaves(arguments) if isinstance(leaf, Operand)]
    if name in _LINEAR and all(ALL[x.type].dtype.kind == "f" for x in operands):
        return None
    codes, written = library.signature(name)[0], library.written(name)
    facts: list[Hashable] = [name]
    for position, argument in enumerate(arguments):
        if codes[position] in "TOL":
            for operand in filter(None, leaves([argument])):
                is_read = position not in written
                facts += [_contents(operand)] if is_read else []
                facts += [] if name in _SIZELESS or not is_read else [operand.sizes]
        elif name not in _SIZELESS or not isinstance(argument, tuple):
            facts.append(repr(argument))
    return tuple(facts)
