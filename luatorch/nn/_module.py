"""The base of all layers and models."""

from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any, Self

from luatorch._autograd.mode import no_grad
from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.differentiable import RemovableHandle
from luatorch.nn._hooks import Hook, call_with_hooks
from luatorch.nn._state import Stateful


def clear_gradients(parameters: Iterable[Tensor], set_to_none: bool) -> None:
    for parameter in parameters:
        if set_to_none:
            parameter._grad = None
        elif parameter._grad is not None:
            parameter._grad = parameter._grad.detach() if parameter._grad._node else parameter._grad
            parameter._grad.zero_()


class Module(Stateful):
    """Subclass it, assign parameters and modules to its attributes, and define `forward`."""

    def __init__(self) -> None:
        super().__init__()
        self.training = True
        self._module_hooks: OrderedDict[Any, Any] = OrderedDict()

    def _missing_forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(
            f'Module [{type(self).__name__}] is missing the required "forward" function'
        )

    forward: Callable[..., Any] = _missing_forward

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._module_hooks:
            return call_with_hooks(self, list(self._module_hooks.values()), args, kwargs)
        return self.forward(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        """Hooks are stored as plain tuples, so that a saved model names nothing private."""
        hooks = [(h.moment, h.function, h.with_kwargs) for h in self._module_hooks.values()]
        return vars(self) | {"_module_hooks": hooks}

    def __setstate__(self, state: dict[str, Any]) -> None:
        hooks = OrderedDict((object(), Hook(*fields)) for fields in state["_module_hooks"])
        vars(self).update(state, _module_hooks=hooks)

    def _add_hook(self, hook: Hook, prepend: bool) -> RemovableHandle:
        handle = RemovableHandle(self._module_hooks, hook)
        self._module_hooks.move_to_end(handle._key, last=not prepend)
        return handle

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Calls `hook(module, args)` before `forward`. It may return other arguments."""
        return self._add_hook(Hook("before", hook, with_kwargs), prepend)

    def register_forward_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Calls `hook(module, args, output)` after `forward`. It may return another output."""
        return self._add_hook(Hook("after", hook, with_kwargs), prepend)

    def register_full_backward_hook(
        self, hook: Callable[..., Any], prepend: bool = False
    ) -> RemovableHandle:
        """Calls `hook(module, grad_input, grad_output)`. It may return another `grad_input`."""
        return self._add_hook(Hook("backward", hook), prepend)

    register_backward_hook = register_full_backward_hook

    def train(self, mode: bool = True) -> Self:
        """Puts this module and all that it holds in training mode, or with False in evaluation."""
        if not isinstance(mode, bool):
            raise ValueError("training mode is expected to be boolean")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def apply(self, fn: Callable[["Module"], Any]) -> Self:
        """Calls `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self.parameters(), set_to_none)

    @no_grad()
    def _apply(self, fn: Callable[[Tensor], Tensor]) -> Self:
        """Converts every tensor. Parameters keep their identity, so optimisers stay valid."""
        for child in self.children():
            child._apply(fn)
        for parameter in self.parameters(recurse=False):
            if (values := fn(parameter)) is not parameter:
                parameter.data = values
                parameter._grad = None if parameter._grad is None else fn(parameter._grad)
        self._buffers.update({name: fn(x) for name, x in self._buffers.items() if x is not None})
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Moves all tensors, and converts the floating-point ones, as `Tensor.to` does."""
        # Where no type is asked for, a mask comes back as it went.
        dtype = Tensor._blank(dtypes.boolean).to(*args, **kwargs).dtype
        if not (dtype.is_floating_point or dtype is dtypes.boolean):
            raise TypeError(
                f"nn.Module.to only accepts floating point dtypes, but got desired dtype={dtype}"
            )

        def convert(x: Tensor) -> Tensor:
            if x.is_floating_point():
                return x.to(*args, **kwargs)
            return x.to(x.new_empty(0).to(*args, **kwargs).device)

        return self._apply(convert)

    def type(self, dst_type: Any) -> Self:
        """Converts every tensor, integers too."""
        return self._apply(lambda x: x.type(dst_type))

    def float(self) -> Self:
        return self.to(dtypes.float32)

    def double(self) -> Self:
        return self.to(dtypes.float64)

    def half(self) -> Self:
        return self.to(dtypes.float16)

    def cpu(self) -> Self:
        return self._apply(lambda x: x.cpu())

    def cuda(self, device: Any = None) -> Self:
        """Moves all tensors to that GPU, or by default the current one."""
        Tensor(0).cuda(device)  # so that a module with no tensors has the errors too
        return self._apply(lambda x: x.cuda(device))

    def extra_repr(self) -> str:
        """What `repr` shows between the parentheses, before the children."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        own, children = self.extra_repr().splitlines(), self._child_lines()
        if len(own) <= 1 and not children:
            return f"{type(self).__name__}({''.join(own)})"
        body = "\n".join(own + children).replace("\n", "\n  ")
        return f"{type(self).__name__}(\n  {body}\n)"
