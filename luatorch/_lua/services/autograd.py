"""What lua/torch/autograd.lua needs of the engine."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from luatorch._autograd import engine, mode
from luatorch._lua.autograd import declared, ops
from luatorch._lua.autograd.module import call_criterion, call_module
from luatorch._lua.autograd.variable import (
    Variable,
    gradient_for,
    plain,
    tensor_of,
    variable_of,
)
from luatorch._lua.bridge import Bridge
from luatorch._lua.classes import register_class
from luatorch._lua.errors import PlainError
from luatorch._lua.objects import LuaObject
from luatorch._tensor import Tensor
from luatorch.autograd._function import Function, once_differentiable
from luatorch.autograd._gradcheck import gradcheck

_OPERATORS = {"+": operator.add, "-": operator.sub, "/": operator.truediv, "%": operator.mod}


def _operate(symbol: str, left: Any, right: Any) -> Variable:
    a, b = tensor_of(left), tensor_of(right)
    if not (isinstance(a, Tensor | int | float) and isinstance(b, Tensor | int | float)):
        raise PlainError(f"{symbol} needs Variables, tensors or numbers")
    single = [not isinstance(value, Tensor) or value._shape == (1,) for value in (a, b)]
    if symbol == "*" and not any(single):
        return variable_of(a @ b)  # type: ignore[operator]
    function = _OPERATORS.get(symbol) or (operator.mul if symbol == "*" else operator.pow)
    return variable_of(function(*ops.aligned([a, b])))


def _nested(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, LuaObject | list | tuple):
        return [_nested(convert, item) for item in value]
    return convert(value)


def _tensors(value: Any) -> list[Any]:
    """One Variable, or a list of them."""
    values = list(value) if isinstance(value, LuaObject) else [value]
    if not all(isinstance(item, Variable) for item in values):
        raise PlainError("expected a Variable or a list of Variables")
    return [tensor_of(item) for item in values]


def _grad(outputs: Any, inputs: Any, grad_outputs: Any = None, options: Any = None) -> Any:
    results, settings, seeds = _tensors(outputs), dict(options.items()) if options else {}, None
    if grad_outputs is not None:
        given = grad_outputs if isinstance(grad_outputs, LuaObject) else [grad_outputs]
        seeds = [gradient_for(*pair) for pair in zip(results, given, strict=True)]
    gradients = engine.grad(results, _tensors(inputs), seeds, **settings)
    convert = variable_of if settings.get("create_graph") else lambda x: plain(x.clone())
    return tuple(None if gradient is None else convert(gradient) for gradient in gradients)


def _gradcheck(function: LuaObject, inputs: Any, options: Any = None) -> bool:
    def call(*tensors: Tensor) -> list[Any]:
        results = function(*map(variable_of, tensors))
        return [tensor_of(v) for v in (results if isinstance(results, tuple) else (results,))]

    return gradcheck(call, _tensors(inputs), **(dict(options.items()) if options else {}))


def _apply(module: LuaObject, input: Any, *target: Any) -> Any:
    if not isinstance(module, LuaObject) or "forward" not in module:
        raise PlainError("apply expects an nn module or a criterion as its first argument")
    tensors = _nested(tensor_of, input)
    if target:
        return variable_of(call_criterion(module, tensors, _nested(tensor_of, target[0])))
    return _nested(variable_of, call_module(module, tensors))


def _results(returned: Any) -> tuple[Any, ...]:
    return tuple(map(tensor_of, returned if isinstance(returned, tuple) else (returned,)))


class LuaFunction(Function):
    """Two Lua functions on plain tensors. Their `state` is a Lua table."""

    @staticmethod
    def forward(ctx: Any, definition: LuaObject, state: LuaObject, *arguments: Any) -> Any:
        ctx.definition, ctx.state, ctx.count = definition, state, len(arguments)
        ctx.save_for_backward(*[value for value in arguments if isinstance(value, Tensor)])
        given = [plain(value) if isinstance(value, Tensor) else value for value in arguments]
        return _results(definition["forward"](state, *given))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        _ = ctx.saved_tensors  # `state` may hold any input, so none may have changed
        results = _results(ctx.definition["backward"](ctx.state, *[g.clone() for g in gradients]))
        return None, None, *results, *[None] * (ctx.count - len(results))


def _call_function(definition: LuaObject, state: LuaObject, *arguments: Any) -> Any:
    results = LuaFunction.apply(definition, state, *map(tensor_of, arguments))
    return tuple(variable_of(x) if isinstance(x, Tensor) else x for x in results)


def _set_grad_enabled(enabled: bool) -> bool:
    before = mode.is_grad_enabled()
    mode.set_grad_enabled(enabled)
    return before


def exports(bridge: Bridge) -> dict[str, Any]:
    return {
        "register": functools.partial(register_class, bridge, declared.CLASS_NAME, Variable),
        "declared": declared.names,
        "generate": declared.generate,
        "operate": _operate,
        "grad": _grad,
        "gradcheck": _gradcheck,
        "apply": _apply,
        "call_function": _call_function,
        "is_grad_enabled": mode.is_grad_enabled,
        "set_grad_enabled": _set_grad_enabled,
    }
