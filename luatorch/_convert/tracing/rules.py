"""The stock layers whose kernels do not tell enough, by the class that supplies `updateOutput`.

They act otherwise in training, have a gradient of their own, read an element into Lua, or have a
counterpart that reads better than their kernels. Every other layer is traced.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._convert.graph.builder import Builder
from luatorch._convert.graph.nodes import Node
from luatorch._convert.graph.sizes import Shape
from luatorch._convert.tracing.layer_kernels import softmax_axis
from luatorch._convert.tracing.recording import RANDOM
from luatorch._convert.tracing.tensor_kernels import Untraceable, from_zero
from luatorch._lua.objects import LuaObject
from luatorch._native.handles import TensorHandle


class Fields:
    """A layer's fields as attributes: a tensor is a node, and an absent field is None."""

    def __init__(self, layer: LuaObject, read: Callable[[TensorHandle], Node]) -> None:
        self.layer, self.read = layer, read

    def __getattr__(self, name: str) -> Any:
        value = self.layer[name]
        return self.read(value) if isinstance(value, TensorHandle) else value


# rule(builder, fields, input, the output's shape) gives the output, or None to have it traced.
Rule = Callable[[Builder, Fields, Any, Shape], Node | None]


def _dropout(dims: int) -> Rule:
    def rule(b: Builder, m: Fields, x: Node, shape: Shape) -> Node:
        if m.stochastic_inference or m.train:
            raise Untraceable("it drops values at random in evaluation too")
        batch = b.reshape(x, (1, *shape)) if dims and x.rank == dims + 1 else x
        dropped = b.op(f"dropout{dims}d" if dims else "dropout", batch, p=float(m.p))
        # PyTorch scales up in training, where these scale down in evaluation.
        return dropped if m.v2 and not dims else b.each("mul", dropped, float(f"{1 - m.p:.15g}"))

    return rule


def _noise(b: Builder, m: Fields, x: Node, shape: Shape) -> Node:
    if m.train is not False:
        raise Untraceable(RANDOM)
    return b.each("add", b.op("noise", x, float(m.std)), float(m.mean))


def _lookup(b: Builder, m: Fields, x: Node, shape: Shape) -> Node:
    options: dict[str, Any] = {"padding_idx": int(m.paddingValue) - 1} if m.paddingValue else {}
    if m.maxNorm:
        options |= {"max_norm": float(m.maxNorm), "norm_type": float(m.normType or 2)}
    if m.shouldScaleGradByFreq:
        options["scale_grad_by_freq"] = True
    return b.op(
        "embedding", from_zero(b, x), m.weight, shape=shape, dtype=m.weight.dtype, **options
    )


def _one_hot(b: Builder, m: Fields, x: Node, shape: Shape) -> Node:
    return b.op("one_hot", from_zero(b, x), shape[-1], shape=shape)


def _with_gradient(b: Builder, x: Node, carrier: Node) -> Node:
    """The value of `x` with the gradient of `carrier`."""
    return b.each("add", b.op("detach", x), b.each("sub", carrier, b.op("detach", carrier)))


def _reversal(b: Builder, m: Fields, x: Node, shape: Shape) -> Node:
    strength = 1 if m.layer["lambda"] is None else m.layer["lambda"]
    return _with_gradient(b, x, b.each("mul", x, -float(strength)))


def _pixel_shuffle(b: Builder, m: Fields, x: Node, shape: Shape) -> Node:
    extra = (1,) * (4 - x.rank)
    batch, factor = b.reshape(x, extra + x.shape), int(m.upscaleFactor)
    return b.op("pixel_shuffle", batch, shape=extra + shape, upscale_factor=factor)


_CELLS = {
    "CUDNN_LSTM": "LSTM",
    "CUDNN_GRU": "GRU",
    "CUDNN_RNN_RELU": "relu",
    "CUDNN_RNN_TANH": "tanh",
}


def _recurrent(b: Builder, m: Fields, x: Any, shape: Shape) -> Node:
    if not isinstance(x, Node):
        raise Untraceable("its sequences are packed")
    layout = m.layer._bridge.module("nn.recurrent.layout")
    sweeps = layout["views"](m.layer, m.layer["weight"])
    names = "input", "state", "inputBias", "stateBias"
    weights = [[m.read(views[name]) for name in names] for views in sweeps]
    if m.layer["hiddenInput"] is not None or m.layer["cellInput"] is not None:
        raise Untraceable("it starts from a stored state: call resetStates() first")
    options = {
        "cell": _CELLS[m.mode],
        "bidirectional": layout["directions"](m.layer) == 2,
        "batch_first": bool(m.batchFirst),
        "dropout": float(m.dropout or 0) if m.numLayers > 1 else 0.0,
    }
    return b.several("recurrent", [(shape, x.dtype), ((), np.object_)], x, weights, **options)[0]


RULES: dict[str | None, Rule] = {
    "nn.Dropout": _dropout(0),
    "nn.SpatialDropout": _dropout(2),
    "nn.VolumetricDropout": _dropout(3),
    "nn.WhiteNoise": _noise,
    "nn.GradientReversal": _reversal,
    "nn.ZeroGrad": lambda b, m, x, shape: b.op("detach", x),
    "nn.Mul": lambda b, m, x, shape: b.each("mul", x, m.weight),
    "nn.Add": lambda b, m, x, shape: b.each("add", x, m.bias) if m.scalar else None,
    "nn.LookupTable": _lookup,
    "nn.OneHot": _one_hot,
    "nn.SoftSign": lambda b, m, x, shape: b.op("softsign", x),
    "nn.SoftMin": lambda b, m, x, shape: b.op("softmin", x, dim=softmax_axis(x)),
    "nn.TanhShrink": lambda b, m, x, shape: b.op("tanhshrink", x),
    "nn.PixelShuffle": _pixel_shuffle,
    "nn.Bilinear": lambda b, m, x, shape: b.op(
        "bilinear", x[0], x[1], m.weight, m.bias, shape=shape
    ),
    "cudnn.RNN": _recurrent,
}

# What these read into Lua does not reach their output.
ONLOOKERS = frozenset(("nn.NaN", "nn.L1Penalty", "nn.Kmeans", "nn.PrintSize"))
# Their backward pass is not the derivative of their forward pass.
OWN_GRADIENT = frozenset(("nn.L1Penalty", "nn.Kmeans"))
