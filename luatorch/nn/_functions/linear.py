"""Affine maps and table look-ups."""

import functools
import math
from typing import Any

from luatorch._autograd.engine import running_sum
from luatorch._autograd.graph import Gradients, record, tracks
from luatorch._autograd.mode import state
from luatorch._native.library import kernels, thnn
from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.export import require_tensor
from luatorch._tensor.selecting import with_index_errors
from luatorch.nn._functions.dropout import dropout
from luatorch.nn._functions.nodes import Fused, Wanted, linear_map


class LinearBackward0(Fused):
    def _differentiate(self, gradients: Any, wanted: Wanted, x: Any, weight: Any) -> Gradients:
        (g,), (to_x, to_weight, to_bias) = gradients, wanted
        grad_x = grad_weight = None
        if to_x and state.enabled:
            grad_x = g @ weight
        elif to_x:
            grad_x = Tensor._allocate(to_x.shape, g.dtype, g._device)
            # The kernel reads only the sizes of its first argument.
            thnn.Linear_updateGradInput(grad_x, g, grad_x, weight)
        if to_weight and not state.enabled:
            weights, biases = running_sum(to_weight, g), to_bias and running_sum(to_bias, g)
            thnn.Linear_accGradParameters(x, g, None, None, biases, weights, biases, None, 1)
            return grad_x, None, None
        if to_weight:
            grad_weight = g.reshape(-1, g.size(-1)).T @ x.reshape(-1, x.size(-1))
        return grad_x, grad_weight, g


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias, along the last dimension."""
    require_tensor("linear", "input", input)
    shape, sizes, dtype = input._shape, weight._shape, weight.dtype
    if not (
        input.dtype is dtype
        and dtype in dtypes.NATIVE_FLOATS
        and len(sizes) == 2
        and shape[-1:] == sizes[1:]
        and 0 not in shape + sizes
        and (bias is None or (bias.dtype is dtype and bias._shape == sizes[:1]))
    ):
        product = input @ weight.t()
        return product if bias is None else product + bias
    if len(shape) > 2:
        return linear(input.reshape(-1, sizes[1]), weight, bias).view(*shape[:-1], sizes[0])
    out = Tensor._blank(dtype)
    thnn.Linear_updateOutput(input, out, weight, bias, None)
    if tracks(weight, input, bias):
        needed = input if weight.requires_grad else None, weight if input.requires_grad else None
        out._attach(LinearBackward0((input, weight, bias), *needed))
    return out


def _rows(weight: Tensor, indices: Tensor) -> Tensor:
    rows = Tensor._blank(weight.dtype)
    with_index_errors(kernels.embedding, rows, weight, indices, 0)
    return rows.resize_(*indices._shape, weight.size(1))


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` that `input` names. The row `padding_idx` gets no gradient.

    Rows longer than `max_norm` are first shortened in place. Gradients are always dense.
    """
    require_tensor("embedding", "indices", input)
    if input.dtype not in (dtypes.int64, dtypes.int32):
        raise RuntimeError(
            "Expected tensor for argument #1 'indices' to have one of the following scalar types: "
            f"Long, Int; but got {input.type()} instead"
        )
    shape = weight._shape
    padding = -1 if padding_idx is None else padding_row(padding_idx, shape[0])
    if max_norm is not None:
        kernels.embedding_renorm(weight, input, max_norm, norm_type, 0)
        weight._count_write()

    def scatter(gradient: Tensor, indices: Tensor) -> Tensor:
        total = gradient.new_zeros(shape)
        kernels.embedding_backward(total, gradient, indices, padding, scale_grad_by_freq, 1, 0)
        return total

    def gather(table: Tensor, indices: Tensor) -> Tensor:
        rows = _rows(table, indices) * (indices != padding).unsqueeze(-1)
        if scale_grad_by_freq:
            return rows / indices.reshape(-1).bincount()[indices].unsqueeze(-1)
        return rows

    rule = functools.partial(linear_map, "EmbeddingDense", scatter, gather)
    return record(_rows(weight, input), "Embedding", (weight, rule, input))


def padding_row(padding_idx: int, count: int) -> int:
    if not -count <= padding_idx < count:
        raise AssertionError("Padding_idx must be within num_embeddings")
    return padding_idx % count


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """Adds a last dimension that is 1 at each class and 0 elsewhere."""
    if tensor.dtype is not dtypes.int64:
        raise RuntimeError("one_hot is only applicable to index tensor of type LongTensor.")
    count = int(tensor.max()) + 1 if num_classes == -1 else num_classes
    if tensor.numel() and int(tensor.min()) < 0:
        raise RuntimeError("Class values must be non-negative.")
    if tensor.numel() and int(tensor.max()) >= count:
        raise RuntimeError("Class values must be smaller than num_classes.")
    return tensor.new_zeros(*tensor._shape, count).scatter_(-1, tensor.unsqueeze(-1), 1)


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """softmax(scale * query @ key.mT + mask) @ value. A Boolean mask is true where it allows."""
    scores = query @ key.mT * (1 / math.sqrt(query.size(-1)) if scale is None else scale)
    if is_causal:
        scores = scores.masked_fill(scores.new_ones(scores._shape[-2:]).tril() == 0, -math.inf)
    if attn_mask is not None and attn_mask.dtype is dtypes.boolean:
        scores = scores.masked_fill(~attn_mask, -math.inf)
    elif attn_mask is not None:
        scores = scores + attn_mask
    # A query that may see nothing gets zeros.
    blind = (scores == -math.inf).all(-1, keepdim=True)
    weights = scores.masked_fill(blind, 0).softmax(-1).masked_fill(blind, 0)
    return dropout(weights, dropout_p) @ value
