"""A Lua module or criterion as a graph node; lua/luatorch/bridge/nodes.lua is the other half."""

import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from luatorch._lua.objects import LuaObject
from luatorch._tensor import Tensor
from luatorch._tensor.factories import tensor
from luatorch._tensor.random import default_generator
from luatorch.autograd._function import Function, once_differentiable

# A module keeps the state of one forward call. This is the call that it belongs to.
_latest: "weakref.WeakKeyDictionary[LuaObject, weakref.ref[Any]]" = weakref.WeakKeyDictionary()


def _nodes(module: LuaObject) -> Any:
    return module._bridge.module("luatorch.bridge.nodes")


def _take_apart(value: Any, tensors: list[Tensor]) -> Any:
    """Moves the tensors of nested lists to `tensors`, and returns the lists with None for each."""
    if isinstance(value, list | tuple | LuaObject):
        return [_take_apart(item, tensors) for item in value]
    if not isinstance(value, Tensor):
        raise TypeError(f"a Lua module takes and gives tensors or lists of them, not {value!r}")
    tensors.append(value)
    return None


def _put_together(outline: Any, tensors: Iterator[Any]) -> Any:
    return next(tensors) if outline is None else [_put_together(part, tensors) for part in outline]


def _matching(outline: Any, value: Any) -> Iterator[Any]:
    """What a Lua table has in the place of each tensor of the outline, or None."""
    if outline is None:
        yield value
    else:
        for position, part in enumerate(outline, 1):
            yield from _matching(part, value[position] if isinstance(value, LuaObject) else None)


def place_of(x: Tensor) -> tuple[int, int]:
    """The same for a parameter on either side, since Lua and Python each have their own header."""
    return x.data_ptr(), x.numel()


def _gradients_by_parameter(module: LuaObject) -> dict[Any, dict[Any, Tensor]]:
    """Layers that share a parameter may or may not share its gradient."""
    found: dict[Any, dict[Any, Tensor]] = {}
    for parameter, gradient in zip(*_nodes(module)["parameters"](module), strict=True):
        found.setdefault(place_of(parameter), {})[place_of(gradient)] = gradient.data
    return found


class _Call:
    """The arguments of one call that are not tensors, and what its backward needs."""

    def __init__(self, module: LuaObject, input: Any, target: tuple[Any, ...]) -> None:
        self.module, self.target = module, target
        self.inputs: list[Tensor] = []
        self.input_outline = _take_apart(input, self.inputs)
        self.output_outline: Any = None
        self.modes: Any = None
        self.input_count = len(self.inputs)
        self.owns_gradients = False

    def invoke(self, method: str, *arguments: Any) -> Any:
        return _nodes(self.module)["call_as_before"](self.module, self.modes, method, *arguments)


def _keep_state_for_backward(module: LuaObject) -> None:
    """Before the module is run again, a call that still awaits backward gets a copy of it."""
    reference = _latest.pop(module, None)
    earlier = None if reference is None else reference()
    if earlier is not None and earlier._saved:
        earlier.call.module = _nodes(module)["snapshot"](module)


class LuaModule(Function):
    @staticmethod
    def forward(ctx: Any, call: _Call, *tensors: Tensor) -> Any:
        for module in _nodes(call.module)["claim_layers"](call.module):
            _keep_state_for_backward(module)
        # Modules may work in place, and reuse their results, so only copies cross.
        inputs = [x.clone() for x in tensors[: call.input_count]]
        nested = _put_together(call.input_outline, iter(inputs))
        # A part of a Python model draws from Python's generator, so that one seed covers the model.
        generator = default_generator if call.owns_gradients else None
        forward = _nodes(call.module)["forward_drawing_from"]
        output, call.modes = forward(generator, call.module, nested, *call.target)
        ctx.call = call
        ctx.save_for_backward(*inputs, *tensors[call.input_count :])
        _latest[call.module] = weakref.ref(ctx)
        if call.target:
            return (tensor(output, dtype=inputs[0].dtype),)
        outputs: list[Tensor] = []
        call.output_outline = _take_apart(output, outputs)
        return tuple(outputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        with ctx.call.module._bridge.lock:
            return LuaModule._gradients(ctx, gradients)

    @staticmethod
    def _gradients(ctx: Any, gradients: Sequence[Tensor]) -> Any:
        call, saved = ctx.call, ctx.saved_tensors
        inputs, parameters = saved[: call.input_count], saved[call.input_count :]
        learning = any(ctx.needs_input_grad[1 + call.input_count :])
        own = _gradients_by_parameter(call.module) if learning and call.owns_gradients else {}
        if len(own) > len(parameters):
            raise RuntimeError(
                "the Lua module has gained parameters since it was wrapped: wrap it again"
            )
        for shared in own.values():
            for gradient in shared.values():
                gradient.zero_()
        outer = call.target or [_put_together(call.output_outline, (g.clone() for g in gradients))]
        nested = _put_together(call.input_outline, iter(inputs))
        result = call.invoke("backward" if learning else "updateGradInput", nested, *outer)
        scale = gradients[0] if call.target else 1
        found = zip(inputs, _matching(call.input_outline, result), strict=True)
        return (
            None,
            *[
                _input_gradient(x, gradient) * scale if wanted else None
                for (x, gradient), wanted in zip(found, ctx.needs_input_grad[1:], strict=False)
            ],
            *[_total(own, x) if own else None for x in parameters],
        )


def _input_gradient(x: Tensor, gradient: Any) -> Tensor:
    if not isinstance(gradient, Tensor) or gradient.numel() != x.numel():
        raise RuntimeError(f"the Lua module gave no gradInput for an input of size {list(x.shape)}")
    return gradient.reshape(x._shape)


def _total(own: dict[Any, dict[Any, Tensor]], parameter: Tensor) -> Tensor | None:
    if not parameter.requires_grad:
        return None
    if place_of(parameter) not in own:
        raise RuntimeError(
            f"a parameter of size {list(parameter.shape)} no longer shares the memory of one of "
            "the Lua module's; wrap the module again after converting or flattening it"
        )
    parts = own[place_of(parameter)].values()
    return sum((x.reshape(parameter._shape) for x in parts), parameter.new_zeros(()))


def call_module(module: LuaObject, input: Any, parameters: Sequence[Tensor] | None = None) -> Any:
    """The module's output for a tensor, or for nested lists of them.

    `parameters` are tensors over the memory of the module's own. Backward gives them gradients,
    and overwrites the module's. Without them, it adds to the module's, as `module:backward` does.
    """
    call = _Call(module, input, ())
    call.owns_gradients = parameters is not None
    if parameters is None:
        # One leaf stands for them all, so that the call is recorded even if the input is constant.
        learns = len(_nodes(module)["parameters"](module)[0]) > 0
        parameters = [tensor(0.0, requires_grad=learns)]
    return _run(call, parameters)


def call_criterion(criterion: LuaObject, input: Any, target: Any) -> Tensor:
    """The criterion's loss, as a 0-d tensor."""
    kept = target.detach().clone() if isinstance(target, Tensor) else target
    loss: Tensor = _run(_Call(criterion, input, (kept,)), ())
    return loss


def _run(call: _Call, parameters: Sequence[Tensor]) -> Any:
    inputs, call.inputs = call.inputs, []
    with call.module._bridge.lock:
        outputs = LuaModule.apply(call, *inputs, *parameters)
    return _put_together(call.output_outline, iter(outputs))
