"""The part of a tensor that autograd keeps: its history, its gradient and its version."""

import warnings
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from luatorch._autograd import engine
from luatorch._autograd.aliasing import Aliases
from luatorch._autograd.graph import (
    AccumulateGrad,
    Edge,
    Hooks,
    Node,
    make_node,
    next_serial,
    tracks,
)
from luatorch._autograd.mode import state
from luatorch._native.core import TensorBase

if TYPE_CHECKING:
    from luatorch._tensor.tensor import Tensor

_new = object.__new__


class RemovableHandle:
    """Takes a hook off again, by `remove()` or at the end of a `with` block."""

    def __init__(self, hooks: Hooks, hook: Callable[..., Any]) -> None:
        self._hooks, self._key = hooks, object()
        hooks[self._key] = hook

    def remove(self) -> None:
        self._hooks.pop(self._key, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


class Differentiable(TensorBase):
    """The base of Tensor. The fields with no value here lie in the native base."""

    _node: Node | None
    _grad: "Tensor | None" = None
    _retains_grad = False
    _accumulator: "weakref.ref[AccumulateGrad] | None"
    _leaf_hooks: dict[int, Hooks] | None = None
    # The number of in-place changes, in a list that views and detached tensors share.
    _counter: list[int] | None
    # A view points to the tensor that all its ancestors view. `_epoch` counts the recorded
    # in-place changes of that root; a view whose own count lags has an outdated history.
    _root: "Tensor | None"

    def _shared_counter(self) -> list[int]:
        if self._counter is None:
            self._counter = [0]
        return self._counter

    def _count_write(self) -> None:
        """Every change in place is counted, so that backward can refuse a value that has gone."""
        (self._counter or self._shared_counter())[0] += 1

    def _is_tracked(self) -> bool:
        return tracks(self)

    def _attach(self, node: Node, output: int = 0) -> None:
        if self._retains_grad:
            if self._node and self._node._retained:
                self._node._retained.pop(self._output, None)
            node._retained = (node._retained or {}) | {output: weakref.ref(self)}
        self._node, self._output, self._requires_grad = node, output, True

    def _mark_view_of(self, source: "Tensor") -> None:
        self._root = root = source if source._root is None else source._root
        self._counter = root._counter or root._shared_counter()
        self._epoch = root._epoch
        if source._made_without_grad or not state.enabled:
            self._made_without_grad = True

    def _refresh(self: Any) -> None:
        root = self._root
        if root is not None and self._epoch != root._epoch and not self._made_without_grad:
            self._epoch = root._epoch
            if root._requires_grad:
                self._attach(make_node("AsStrided", None, [(root, Aliases(self, root).to_base)]))

    def _edge(self: Any) -> Edge | None:
        if self._root is not None:
            self._refresh()
        if not self._requires_grad:
            return None
        node = self._node or (self._accumulator and self._accumulator())
        # Every tracked op comes here, and calls of `__init__` would add a tenth to a small one.
        if node is None:
            node = _new(AccumulateGrad)
            node.variable, node._hooks, node._serial = self, self._leaf_hooks, next_serial()
            self._accumulator = weakref.ref(node)
        edge = _new(Edge)
        edge.node, edge.output, edge.shape = node, self._output, self._shape
        edge.dtype, edge.device = self.dtype, self._device
        return edge

    def _before_write(self: Any, *sources: Any, repeats: bool = False) -> bool:
        """Refuses an in-place op that cannot be done, and says whether it must be recorded.

        With `repeats`, the op may write one element many times.
        """
        if not repeats and 0 in self._steps:
            layout = list(zip(self._shape, self._steps, strict=True))
            if self.numel() and any(size > 1 and step == 0 for size, step in layout):
                raise RuntimeError(
                    "unsupported operation: more than one element of the written-to tensor refers "
                    "to a single memory location. Please clone() the tensor before performing "
                    "the operation."
                )
        if not tracks(self, self._root, *sources):
            return False
        self._require_rewritable()
        return True

    def _require_rewritable(self: Any) -> None:
        root = self._root
        if self._made_without_grad:
            raise RuntimeError(
                "A view was created in no_grad mode, or inside a Function, and is being modified "
                "inplace with grad mode enabled. Clone it first."
            )
        owner = self if root is None else root
        if owner._requires_grad and owner._node is None:
            leaf = "a leaf Variable" if root is None else "a view of a leaf Variable"
            raise RuntimeError(f"{leaf} that requires grad is being used in an in-place operation.")

    def _rewrite(self: Any, node: Node, output: int = 0) -> None:
        """Makes `node` the history of the elements, which have been changed in place."""
        owner = self
        if self._root is not None:
            owner, aliases = self._root, Aliases(self, self._root)
            written = Edge(node, output, self._shape, self.dtype, self._device)
            inputs = [(owner, aliases.outside), (written, aliases.inside)]
            node, output = make_node("CopySlices", None, inputs), 0
        owner._attach(node, output)
        owner._epoch += 1

    def _accumulate(self, gradient: "Tensor", is_spare: bool = False) -> None:
        """Rules may pass one tensor to several inputs, so `.grad` copies any that is not spare."""
        if self._grad is None:
            self._grad = gradient if is_spare else gradient.clone()
        elif state.enabled or self._node is not None:
            self._grad = self._grad + gradient
        else:
            self._grad.add_(gradient)

    @property
    def _version(self) -> int:
        return self._shared_counter()[0]

    @property
    def _base(self) -> "Tensor | None":
        return self._root

    @property
    def grad_fn(self) -> Node | None:
        """The op that made this tensor, or None for a leaf."""
        self._refresh()
        return self._node

    @property
    def is_leaf(self) -> bool:
        return self.grad_fn is None

    @property
    def retains_grad(self) -> bool:
        return self._retains_grad

    @property
    def requires_grad(self) -> bool:
        self._refresh()
        return self._requires_grad

    @requires_grad.setter
    def requires_grad(self: Any, wanted: bool) -> None:
        if not isinstance(wanted, bool):
            raise RuntimeError("requires_grad must be a bool")
        if not self.is_leaf:
            raise RuntimeError(
                "you can only change requires_grad flags of leaf variables. If you want to use a "
                "computed variable in a subgraph that doesn't require differentiation use "
                "var_no_grad = var.detach()."
            )
        if wanted:
            if not self.dtype.is_floating_point:
                raise RuntimeError("only Tensors of floating point dtype can require gradients")
            # Gradients end here, so this is the root of the views that are made from it.
            self._root, self._made_without_grad = None, False
        self._requires_grad = wanted

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        if self.requires_grad is not requires_grad:
            self.requires_grad = requires_grad
        return self

    @property
    def grad(self) -> "Tensor | None":
        """The gradient that `backward` has accumulated."""
        if self._grad is None and self._node is not None and not self._retains_grad:
            warnings.warn(
                "The .grad attribute of a Tensor that is not a leaf Tensor is being accessed. "
                "backward() fills it only after .retain_grad().",
                stacklevel=2,
            )
        return self._grad

    @grad.setter
    def grad(self: Any, gradient: "Tensor | None") -> None:
        if gradient is not None:
            if not isinstance(gradient, Differentiable):
                raise TypeError(
                    "assigned grad expected to be a Tensor or None but got grad of type "
                    f"{type(gradient).__name__}"
                )
            if gradient is self:
                raise RuntimeError("can't assign Variable as its own grad")
            if gradient._device != self._device:
                raise RuntimeError(
                    f"cannot assign a gradient on {gradient.device} to a tensor on {self.device}"
                )
            if gradient.dtype is not self.dtype or gradient._shape != self._shape:
                raise RuntimeError(
                    f"attempting to assign a gradient of size {list(gradient._shape)} and type "
                    f"{gradient.dtype} to a tensor of size {list(self._shape)} and type "
                    f"{self.dtype}"
                )
        self._grad = gradient

    @grad.deleter
    def grad(self) -> None:
        self._grad = None

    @property
    def data(self: Any) -> "Tensor":
        """The same elements, with no history. Autograd does not see changes made through it."""
        alias: Tensor = self._alias()
        return alias

    @data.setter
    def data(self: Any, values: "Tensor") -> None:
        if not isinstance(values, Differentiable):
            raise TypeError(f"Variable data has to be a tensor, but got {type(values).__name__}")
        if self._requires_grad and not values.dtype.is_floating_point:
            raise RuntimeError(
                "data set to a tensor that requires gradients must be floating point"
            )
        self._become(values)
        self._root, self._made_without_grad = None, False

    def detach(self: Any) -> "Tensor":
        """The same elements, with no history. Changes made through it are still noticed."""
        alias: Tensor = self._alias()
        alias._counter = self._shared_counter()
        return alias

    def detach_(self) -> Self:
        """Makes this a leaf from now on. Graphs already built from it stay as they are."""
        if self._root is not None:
            raise RuntimeError("Can't detach views in-place. Use detach() instead.")
        if self._node and self._node._retained:
            self._node._retained.pop(self._output, None)
        self._node, self._output = None, 0
        self._requires_grad = self._retains_grad = False
        return self

    def retain_grad(self) -> None:
        """Makes `backward` fill `.grad` although this is not a leaf."""
        if not self.requires_grad:
            raise RuntimeError("can't retain_grad on Tensor that has requires_grad=False")
        if self._node is not None:
            self._retains_grad = True
            self._attach(self._node, self._output)

    def register_hook(self, hook: Callable[["Tensor"], "Tensor | None"]) -> RemovableHandle:
        """Calls `hook` with this tensor's gradient, which it may return a replacement for."""
        if (edge := self._edge()) is None:
            raise RuntimeError("cannot register a hook on a tensor that doesn't require gradient")
        hooks = edge.node._hooks = edge.node._hooks or {}
        if self._node is None:
            self._leaf_hooks = hooks
        return RemovableHandle(hooks.setdefault(edge.output, {}), hook)

    def backward(
        self: Any,
        gradient: "Tensor | None" = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Any = None,
    ) -> None:
        """Adds the gradient of this tensor to `.grad` of every leaf that it depends on."""
        engine.backward(self, gradient, retain_graph, create_graph, inputs=inputs)
