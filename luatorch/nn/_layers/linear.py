"""Affine maps and tables of vectors."""

import math
from typing import Any, Self

from luatorch._tensor import Tensor
from luatorch.nn import functional as F
from luatorch.nn import init
from luatorch.nn._functions.linear import padding_row
from luatorch.nn._module import Module
from luatorch.nn._parameter import Parameter, uninitialised


class Weighted(Module):
    """A weight and an optional bias, which start uniform within 1 / sqrt(fan-in)."""

    weight: Parameter
    bias: Any

    def _allocate(self, sizes: tuple[int, ...], biases: int | None, **placement: Any) -> None:
        self.weight = uninitialised(*sizes, **placement)
        self.register_parameter(
            "bias", None if biases is None else uninitialised(biases, **placement)
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        fan_in = math.prod(self.weight._shape[1:])
        bound = 1 / math.sqrt(fan_in) if fan_in else 0
        init.uniform_(self.weight, -bound, bound)
        if self.bias is not None:
            init.uniform_(self.bias, -bound, bound)


class Linear(Weighted):
    """input @ weight.T + bias"""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features
        biases = out_features if bias else None
        self._allocate((out_features, in_features), biases, device=device, dtype=dtype)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"


def changed_options(module: Module, **defaults: Any) -> list[str]:
    """For `extra_repr`: the attributes that differ from these values."""
    values = {name: getattr(module, name) for name in defaults}
    return [f"{name}={value}" for name, value in values.items() if value != defaults[name]]


class Embedding(Module):
    """A learnt vector for each index. The one at `padding_idx` starts as zeros, and stays put."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        *,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.padding_idx = None if padding_idx is None else padding_row(padding_idx, num_embeddings)
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        self.weight = uninitialised(num_embeddings, embedding_dim, device=device, dtype=dtype)
        self.reset_parameters()

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, *args: Any, **kwargs: Any
    ) -> Self:
        """A layer over the memory of a matrix. The other options are the constructor's."""
        if embeddings.ndim != 2:
            raise AssertionError("Embeddings parameter is expected to be 2-dimensional")
        layer = cls(len(embeddings), 0, *args, **kwargs)
        layer.embedding_dim, layer.weight = embeddings.size(1), Parameter(embeddings, not freeze)
        return layer

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx] = 0

    def forward(self, input: Tensor) -> Tensor:
        options = self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq
        return F.embedding(input, self.weight, *options)

    def extra_repr(self) -> str:
        options = changed_options(
            self,
            padding_idx=None,
            max_norm=None,
            norm_type=2,
            scale_grad_by_freq=False,
            sparse=False,
        )
        return ", ".join([f"{self.num_embeddings}, {self.embedding_dim}", *options])
