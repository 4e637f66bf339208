"""Operations, and the calls of layers in which they happen.

An operation has the name, the arguments and the meaning of PyTorch's function, except that one name
serves any number of spatial dimensions. These are not PyTorch's:

    input, tensor   an input; a parameter or a constant, whose elements are `array`
    item            one result of an operation that has several, and no shape of its own
    size, sizes     of one dimension, or from that one on. Sizes do arithmetic like tensors
    noise           x plus normal noise of that deviation, in training
    index           x[key], with a whole number or a slice for each dimension
    cast            x in the node's type
    loop            (count, first states, what else it reads): the slices of a `Body`, stacked
    layer           a Lua layer that could not be traced, for a `reason`
    flaw            a value that could not be traced, for a `reason`
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._convert.graph.sizes import Shape


@dataclass(eq=False)
class Scope:
    """One call of a layer."""

    parent: "Scope | None"
    kind: str  # the layer's class
    stock: str | None = None  # the class of luatorch's whose forward pass it has
    key: int | str | None = None  # its place in its parent
    name: str | None = None
    arguments: list["Node"] = field(default_factory=list)
    results: list["Node"] = field(default_factory=list)

    def lineage(self) -> list["Scope"]:
        """From this scope up to the model's."""
        return [self, *(self.parent.lineage() if self.parent else ())]

    @property
    def position(self) -> str:
        return ".".join(str(scope.key or "?") for scope in reversed(self.lineage()[:-1]))

    @property
    def title(self) -> str:
        return f"layer {self.position} ({self.kind})" if self.parent else f"the model ({self.kind})"


@dataclass(eq=False, repr=False)
class Node:
    op: str
    arguments: tuple[Any, ...]  # nodes, numbers, and lists and slices of them
    options: dict[str, Any]
    shape: Shape
    dtype: np.dtype[Any]
    scope: Scope
    order: float
    name: str | None = None
    array: NDArray[Any] | None = None
    flaw: "Node | None" = None  # the latest flaw that it depends on
    is_size: bool = False

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def operands(self) -> list["Node"]:
        return list(nodes_in([self.arguments, self.options]))


@dataclass(eq=False)
class Body:
    """One round of a loop. The `counter` and the `states` are its inputs."""

    counter: Node
    states: list[Node]
    nodes: list[Node]
    updates: list[Node]  # the states of the next round
    piece: Node  # its slice of the result


def leaves(structure: Any) -> Iterator[Any]:
    if isinstance(structure, slice):
        structure = structure.start, structure.stop, structure.step
    if isinstance(structure, dict):
        structure = list(structure.values())
    if type(structure) in (list, tuple):
        for item in structure:
            yield from leaves(item)
    else:
        yield structure


def mapped(action: Callable[[Any], Any], structure: Any) -> Any:
    """The same lists, tuples, dicts and slices, with `action` of each leaf."""
    if isinstance(structure, slice):
        return slice(*mapped(action, (structure.start, structure.stop, structure.step)))
    if isinstance(structure, dict):
        return {key: mapped(action, item) for key, item in structure.items()}
    if type(structure) in (list, tuple):
        return type(structure)(mapped(action, item) for item in structure)
    return action(structure)


def nodes_in(structure: Any) -> Iterator[Node]:
    return (leaf for leaf in leaves(structure) if isinstance(leaf, Node))


def needed(roots: Iterable[Node]) -> list[Node]:
    """The nodes and all that they depend on, in the order in which they ran."""
    found = dict.fromkeys(roots)
    waiting = list(found)
    while waiting:
        for operand in waiting.pop().operands:
            if operand not in found:
                found[operand] = None
                waiting.append(operand)
    return sorted(found, key=lambda node: node.order)


@dataclass
class Graph:
    root: Scope
    inputs: list[Any]  # for each argument of the model a node, or lists and dicts of nodes
    output: Any
    nodes: list[Node]
    notes: list[str] = field(default_factory=list)  # what its user should know
    own_gradients: list[str] = field(default_factory=list)  # classes with their own backward pass
    # The sizes of inputs that Lua could change but the graph cannot, as (input, dimension).
    pinned: list[tuple[Node, int]] = field(default_factory=list)
    # Inputs, and the dimension in which they must be equal.
    agreeing: list[tuple[list[Node], int]] = field(default_factory=list)
