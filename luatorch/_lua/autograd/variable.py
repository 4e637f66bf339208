"""The Variable of Lua's torch.autograd: a tensor with a history, in Torch7's voice."""

from collections.abc import Callable
from typing import Any, Self

from luatorch._lua.autograd import ops
from luatorch._lua.errors import PlainError
from luatorch._lua.objects import LuaObject
from luatorch._native.handles import TensorHandle
from luatorch._tensor import Tensor


def plain(x: Tensor | None) -> TensorHandle | None:
    """The same header, in a form that Lua takes as an ordinary tensor."""
    return None if x is None else TensorHandle._share(x._address)


def tensor_of(value: Any) -> Any:
    """A Variable's tensor. Lua can change a plain tensor unnoticed, so that is copied."""
    if isinstance(value, Variable):
        return value._tensor
    return value.clone() if isinstance(value, Tensor) else value


def variable_of(x: Tensor) -> "Variable":
    variable = Variable.__new__(Variable)
    variable._tensor = x if x.ndim else x.unsqueeze(0)
    return variable


def gradient_for(x: Tensor, value: Any) -> Any:
    """A gradient from Lua, which may be a number, in the shape of `x`."""
    if isinstance(value, int | float):
        return x.new_full(x._shape, value)
    return ops.paired(x, tensor_of(value))


class Variable:
    """Variable(x, {requires_grad = true}) shares the tensor x, and records what is done with it."""

    _tensor: Tensor

    def __init__(self, data: Any = None, options: Any = None) -> None:
        if not isinstance(data, Tensor):
            raise PlainError(f"Variable expects a tensor, got {_kind(data)}")
        if options is not None and not isinstance(options, LuaObject):
            raise PlainError("Variable expects its options in a table: {requires_grad = true}")
        settings = dict(options.items()) if options else {}
        self._tensor = Tensor._share(data._address)
        self.requires_grad = settings.pop("requires_grad", False)
        if settings:
            raise PlainError(f"Variable has no option named {next(iter(settings))}")

    @property
    def data(self) -> Any:
        return plain(self._tensor)

    @data.setter
    def data(self, values: Any) -> None:
        self._tensor.data = values

    @property
    def grad(self) -> Any:
        return plain(self._tensor._grad)

    @grad.setter
    def grad(self, gradient: Any) -> None:
        self._tensor.grad = gradient

    @property
    def requires_grad(self) -> bool:
        return self._tensor.requires_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        self._tensor.requires_grad = wanted

    @property
    def grad_fn(self) -> str | None:
        node = self._tensor.grad_fn
        if node is not None and node.name() == "UnsqueezeBackward0":  # of `variable_of`
            node = node.next_functions[0][0]
        return None if node is None else node.name()

    @property
    def is_leaf(self) -> bool:
        return self._tensor.is_leaf

    def backward(self, gradient: Any = None, retain_graph: bool | None = None) -> None:
        """Adds the gradient of this Variable to `.grad` of every leaf that it depends on."""
        self._tensor.backward(gradient_for(self._tensor, gradient), retain_graph)

    def requires_grad_(self, wanted: bool = True) -> Self:
        self._tensor.requires_grad_(wanted)
        return self

    def retain_grad(self) -> None:
        """Makes `backward` fill `.grad` although this is not a leaf."""
        self._tensor.retain_grad()

    def register_hook(self, hook: Callable[..., Any]) -> dict[str, Any]:
        """Calls `hook` with the gradient, to change or replace. The result has `remove`."""

        def call(gradient: Tensor) -> Any:
            own = gradient.clone()
            replacement = hook(plain(own))
            return own if replacement is None else gradient_for(own, replacement)

        handle = self._tensor.register_hook(call)
        return {"remove": lambda *_: handle.remove()}

    def detach(self) -> "Variable":
        """The same elements, with no history."""
        return variable_of(self._tensor.detach())

    def detach_(self) -> Self:
        """Makes this a leaf from now on. Graphs already built from it stay as they are."""
        if self._tensor._root is None:
            self._tensor.detach_()
        else:
            self._tensor = self._tensor.detach()
        return self

    def item(self) -> Any:
        """The only element, as a number."""
        return self._tensor.item()

    def type(self, name: str | None = None) -> Any:
        """The name of the tensor type. Given one: this Variable, or a converted copy."""
        if name is None:
            return self._tensor.type()
        converted = self._tensor.type(name)
        return self if converted is self._tensor else variable_of(converted)

    def __getitem__(self, key: Any) -> "Variable":
        if isinstance(key, str):
            raise KeyError(key)
        if isinstance(key, Tensor):
            return variable_of(self._tensor[ops.mask_for(self._tensor, key)])
        return variable_of(ops.part(self._tensor, _keys(key)))

    def __setitem__(self, key: Any, value: Any) -> None:
        x, value = self._tensor, tensor_of(value)
        if not isinstance(key, Tensor):
            target = ops.part(x, _keys(key))
            target.copy_(ops.paired(target, value))
        elif isinstance(value, Tensor) and value.numel() != 1:
            x.masked_scatter_(ops.mask_for(x, key), value)
        else:
            x[ops.mask_for(x, key)] = value


def _keys(key: Any) -> list[Any]:
    if not isinstance(key, LuaObject | int | float):
        raise PlainError(f"a Variable is indexed by a number, a table or a mask, not {_kind(key)}")
    return list(key) if isinstance(key, LuaObject) else [key]


def _kind(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{value.dtype._title}Tensor"
    names = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "nil"}
    return "Variable" if isinstance(value, Variable) else names.get(type(value), "table")
