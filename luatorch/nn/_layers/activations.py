"""Activations and dropout."""

from typing import Any

from luatorch._tensor import Tensor
from luatorch.nn import functional as F
from luatorch.nn._functions.dropout import require_probability
from luatorch.nn._layers.wrapping import FunctionLayer
from luatorch.nn._module import Module
from luatorch.nn._parameter import uninitialised
from luatorch.nn.init import constant_


class ReLU(FunctionLayer, function=F.relu): ...


class ReLU6(FunctionLayer, function=F.relu6): ...


class LeakyReLU(FunctionLayer, function=F.leaky_relu, shown="negative_slope"): ...


class Threshold(FunctionLayer, function=F.threshold): ...


class ELU(FunctionLayer, function=F.elu, shown="alpha"): ...


class SELU(FunctionLayer, function=F.selu): ...


class GELU(FunctionLayer, function=F.gelu, shown="approximate"): ...


class SiLU(FunctionLayer, function=F.silu): ...


class Mish(FunctionLayer, function=F.mish): ...


class GLU(FunctionLayer, function=F.glu, shown="dim"): ...


class Sigmoid(FunctionLayer, function=F.sigmoid): ...


class LogSigmoid(FunctionLayer, function=F.logsigmoid): ...


class Tanh(FunctionLayer, function=F.tanh): ...


class Hardtanh(FunctionLayer, function=F.hardtanh, shown="min_val max_val"): ...


class Hardsigmoid(FunctionLayer, function=F.hardsigmoid): ...


class Hardswish(FunctionLayer, function=F.hardswish): ...


class Softplus(FunctionLayer, function=F.softplus, shown="beta threshold"): ...


class Softsign(FunctionLayer, function=F.softsign): ...


class Softmax(FunctionLayer, function=F.softmax, shown="dim"): ...


class LogSoftmax(FunctionLayer, function=F.log_softmax, shown="dim"): ...


class PReLU(Module):
    """A leaky ReLU that learns one slope, or one for each channel."""

    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = uninitialised(num_parameters, device=device, dtype=dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        constant_(self.weight, self.init)

    def forward(self, input: Tensor) -> Tensor:
        return F.prelu(input, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"


class _Dropout(FunctionLayer):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        require_probability(p)
        super().__init__(p, inplace)

    def extra_repr(self) -> str:
        return f"p={self.p}, inplace={self.inplace}"


class Dropout(_Dropout, function=F.dropout): ...


class Dropout1d(_Dropout, function=F.dropout1d): ...


class Dropout2d(_Dropout, function=F.dropout2d): ...


class Dropout3d(_Dropout, function=F.dropout3d): ...
