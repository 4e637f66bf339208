"""Makes a program a module of the real PyTorch, which only this file imports."""

import itertools
import linecache
import sys
import types
from typing import Any

import numpy as np
import torch

from luatorch._convert.graph.nodes import Node, leaves, mapped, nodes_in
from luatorch._convert.pytorch.program import Program
from luatorch._convert.tracing.recording import plain
from luatorch._convert.tracing.trace import Trace
from luatorch._native.handles import TensorHandle

_numbers = itertools.count(1)


def _for_lua(x: torch.Tensor) -> TensorHandle:
    return TensorHandle._from_array(x.detach().cpu().numpy().copy())


def _from_lua(x: TensorHandle, like: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(TensorHandle.numpy(x).copy()).to(like.device)


def _filled(structure: Any, values: Any) -> Any:
    """The structure, with the values in the places of its nodes or tensors."""
    remaining = iter(values)
    return mapped(lambda x: next(remaining) if isinstance(x, Node | TensorHandle) else x, structure)


def _tensors(structure: Any) -> list[TensorHandle]:
    return [leaf for leaf in leaves(plain(structure)) if isinstance(leaf, TensorHandle)]


def _parameters(layer: Any, which: int) -> list[TensorHandle]:
    listed = layer.parameters()
    return list(listed[which]) if isinstance(listed, tuple) and listed[which] else []


class _Passes(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, wrapper: "LuaLayer", *operands: torch.Tensor) -> Any:
        layer, tool, count = wrapper.lua, wrapper.tool, len(list(nodes_in(wrapper.form)))
        for own, given in zip(_parameters(layer, 0), operands[count:], strict=True):
            np.copyto(TensorHandle.numpy(own), given.detach().cpu().numpy())
        (layer.training if wrapper.training else layer.evaluate)()
        given = _filled(wrapper.form, map(_for_lua, operands[:count]))
        output = tool["run"](layer, given, wrapper.type_name)
        if any(context.needs_input_grad):
            # The layer keeps what its backward pass needs, and may run again before that.
            context.kept = tool["copy"]([layer, given, output])[0]
            context.operands = [(x.shape, x.new_empty(0)) for x in operands]
        return tuple(_from_lua(x, operands[0]) for x in _tensors(output) if x._sizes)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, *gradients: torch.Tensor) -> Any:
        layer, given, output = (context.kept[position] for position in (1, 2, 3))
        layer.zeroGradParameters()
        result = layer.backward(given, _filled(plain(output), map(_for_lua, gradients)))
        count = len(_tensors(given))
        found = (_tensors(layer["gradInput"] if result is None else result) + [None] * count)[
            :count
        ]
        pairs = zip(
            found + _parameters(layer, 1),
            context.operands,
            context.needs_input_grad[1:],
            strict=True,
        )
        return None, *(
            _from_lua(x, like).reshape(shape) if needed and x is not None and x._sizes else None
            for x, (shape, like), needed in pairs
        )


class LuaLayer(torch.nn.Module):
    """Runs a Lua layer, on the CPU. It takes the layer's inputs and then its parameters."""

    def __init__(self, trace: Trace, node: Node) -> None:
        super().__init__()
        self.lua, self.form = trace.layers[node.scope], node.arguments[0]
        self.tool, self.type_name = trace.subject.tool, trace.subject.type
        self.kind = node.scope.kind

    def forward(self, *operands: torch.Tensor) -> Any:
        return _Passes.apply(self, *operands)  # type: ignore[no-untyped-call]

    def extra_repr(self) -> str:
        return self.kind


def instance(program: Program, trace: Trace) -> torch.nn.Module:
    """The program's `Net` with its weights. Tracebacks and `inspect.getsource` show its code."""
    module = types.ModuleType(f"luatorch_net_{next(_numbers)}")
    module.__file__ = path = f"{module.__name__}.py"
    vars(module)["LuaLayer"] = lambda number: LuaLayer(trace, program.lua_layers[number])
    linecache.cache[path] = len(program.source), None, program.source.splitlines(True), path
    exec(compile(program.source, path, "exec"), vars(module))
    sys.modules[module.__name__] = module
    with torch.random.fork_rng(devices=[]):  # its first weights are not the caller's business
        net: torch.nn.Module = module.Net()
    net = net.double() if trace.subject.type == "torch.DoubleTensor" else net.float()
    net.load_state_dict({key: torch.tensor(array) for key, array in program.weights.items()})
    del vars(module)["LuaLayer"]  # it holds the whole trace
    return net.eval()


def outputs(net: torch.nn.Module, inputs: list[Any]) -> list[Any]:
    with torch.no_grad():
        return [x.numpy() for x in leaves(net(*mapped(torch.tensor, inputs)))]
