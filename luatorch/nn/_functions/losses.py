"""Loss functions. `reduction` is "mean", "sum" or "none"; older code passes two flags instead."""

import warnings
from typing import Any

from luatorch._autograd.graph import record
from luatorch._native.library import kernels, thnn
from luatorch._tensor import NAMESPACE, Tensor, dtypes
from luatorch._tensor.export import require_tensor
from luatorch._tensor.placement import engine_arrays
from luatorch._tensor.selecting import with_index_errors
from luatorch.nn._functions.activations import logsigmoid
from luatorch.nn._functions.nodes import linear_map, require_same_type, result_of

Legacy = bool | None


def chosen_reduction(reduction: str, size_average: Legacy = None, reduce: Legacy = None) -> str:
    if size_average is not None or reduce is not None:
        return "none" if reduce is False else "sum" if size_average is False else "mean"
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"{reduction} is not a valid value for reduction")
    return reduction


def _reduced(losses: Tensor, reduction: str, *legacy: Legacy) -> Tensor:
    reduction = chosen_reduction(reduction, *legacy)
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()


def _difference(x: Tensor, target: Tensor) -> Tensor:
    require_tensor("loss", "target", target)
    if x._shape != target._shape:
        warnings.warn(
            f"Using a target size ({target.shape}) that is different to the input size "
            f"({x.shape}). This will likely lead to incorrect results due to broadcasting.",
            stacklevel=3,
        )
    return x - target


def _squared_error_rule(g: Tensor, x: Tensor, other: Tensor, scale: float) -> Tensor:
    return (x - other) * (g * scale if g._requires_grad or g._device else g.item() * scale)


def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: Legacy = None,
    reduce: Legacy = None,
    reduction: str = "mean",
) -> Tensor:
    """(input - target)^2"""
    reduction, count = chosen_reduction(reduction, size_average, reduce), input.numel()
    alike = isinstance(target, Tensor) and (input._shape, input.dtype) == (
        target._shape,
        target.dtype,
    )
    if reduction == "none" or not (alike and count and input.dtype in dtypes.NATIVE_FLOATS):
        return _reduced(_difference(input, target).square(), reduction)
    out, scale = Tensor._blank(input.dtype, True), 2 / count if reduction == "mean" else 2
    thnn.MSECriterion_updateOutput(input, target, out, reduction == "mean")
    to_target = (target, _squared_error_rule, target, input, scale)
    return record(out, "MseLoss", (input, _squared_error_rule, input, target, scale), to_target)


def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Legacy = None,
    reduce: Legacy = None,
    reduction: str = "mean",
) -> Tensor:
    """|input - target|"""
    return _reduced(_difference(input, target).abs(), reduction, size_average, reduce)


def _huber(difference: Tensor, delta: float) -> Tensor:
    distance = difference.abs()
    return (difference.square() / 2).where(distance < delta, (distance - delta / 2) * delta)


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Legacy = None,
    reduce: Legacy = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """d^2 / (2 beta) for a distance d below `beta`, and d - beta / 2 beyond it."""
    if beta < 0:
        raise RuntimeError("smooth_l1_loss does not support negative values for beta.")
    difference = _difference(input, target)
    losses = _huber(difference, beta) / beta if beta else difference.abs()
    return _reduced(losses, reduction, size_average, reduce)


def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0
) -> Tensor:
    """d^2 / 2 for a distance d below `delta`, and delta * (d - delta / 2) beyond it."""
    if delta <= 0:
        raise RuntimeError("huber_loss does not support non-positive values for delta.")
    return _reduced(_huber(_difference(input, target), delta), reduction)


def _require_labels(x: Tensor, target: Tensor) -> None:
    require_tensor("nll_loss", "target", target)
    shape, given = x._shape, target._shape
    if target.dtype not in (dtypes.int64, dtypes.uint8):
        raise RuntimeError(f"expected scalar type Long but found {target.dtype._title}")
    if len(shape) > 1 and given[:1] != shape[:1]:
        raise ValueError(
            f"Expected input batch_size ({shape[0]}) to match target batch_size "
            f"({given[0] if given else 0})."
        )
    if given != (expected := shape[:1] + shape[2:] if len(shape) > 1 else ()):
        raise RuntimeError(f"Expected target size {list(expected)}, got {list(given)}")


def _composed_label_losses(
    x: Tensor, target: Tensor, weight: Tensor | None, ignored: int, reduction: str
) -> tuple[Tensor, Tensor]:
    """On a GPU, where the kernel's total weight would be a number to wait for."""
    d, kept = int(x.ndim > 1), target != ignored
    classes = target.long() * kept
    weights = kept.to(x.dtype) if weight is None else weight.take(classes) * kept
    losses = (x.gather(d, classes.unsqueeze(d)).squeeze(d) * -weights).where(kept, 0)
    total = weights.sum()
    return losses.sum() / total if reduction == "mean" else _reduced(losses, reduction), total


def _label_losses(
    x: Tensor, target: Tensor, weight: Tensor | None, ignored: int, reduction: str
) -> tuple[Tensor, Any]:
    """The reduced loss, and the total weight of the labels."""
    _require_labels(x, target)
    require_same_type(x, weight=weight)
    if x._device:
        return _composed_label_losses(x, target, weight, ignored, reduction)
    shape, total = x._shape, 0.0

    def forward(x: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
        nonlocal total
        losses = Tensor._blank(x.dtype, target._scalar)
        total = with_index_errors(kernels.nll_loss, losses, x, target, weight, ignored, 0)
        return losses.sum() / total if reduction == "mean" else _reduced(losses, reduction)

    def adjoint(g: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
        g = g / total if reduction == "mean" else g
        like = Tensor._allocate(shape, g.dtype)
        return result_of(kernels.nll_loss_backward, g, g, like, target, weight, ignored, 0)

    return linear_map("NllLoss", forward, adjoint, x, target, weight), total


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Legacy = None,
    ignore_index: int = -100,
    reduce: Legacy = None,
    reduction: str = "mean",
) -> Tensor:
    """-weight[target] * input[target], for log-probabilities. A mean divides by those weights."""
    reduction = chosen_reduction(reduction, size_average, reduce)
    return _label_losses(input, target, weight, ignore_index, reduction)[0]


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Legacy = None,
    ignore_index: int = -100,
    reduce: Legacy = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`nll_loss` of `log_softmax`. The target holds classes, or a probability for each."""
    if not 0 <= label_smoothing <= 1:
        raise RuntimeError(f"label_smoothing must be between 0.0 and 1.0. Got: {label_smoothing}")
    require_tensor("cross_entropy", "target", target)
    reduction, dim = chosen_reduction(reduction, size_average, reduce), int(input.ndim > 1)
    logs, spread = input.log_softmax(dim), label_smoothing / max(input.size(dim), 1)

    def weighted() -> Tensor:
        return logs if weight is None else logs * weight.view(-1, *[1] * (input.ndim - 2))

    if target.is_floating_point() and target._shape == input._shape:
        return _reduced(
            -(weighted() * (target * (1 - label_smoothing) + spread)).sum(dim), reduction
        )
    loss, total = _label_losses(logs, target, weight, ignore_index, reduction)
    if not label_smoothing:
        return loss
    uniform = -weighted().sum(dim).masked_fill(target == ignore_index, 0)
    uniform = uniform.sum() / total if reduction == "mean" else _reduced(uniform, reduction)
    return loss * (1 - label_smoothing) + uniform * spread


def _require_same_size(x: Tensor, target: Tensor) -> None:
    require_tensor("binary_cross_entropy", "target", target)
    if x._shape != target._shape:
        raise ValueError(f"Target size ({target.shape}) must be the same as input size ({x.shape})")


def _floored_logs(p: Tensor) -> tuple[Tensor, Tensor]:
    return p.log().clamp_min(-100), (-p).log1p().clamp_min(-100)


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Legacy = None,
    reduce: Legacy = None,
    reduction: str = "mean",
) -> Tensor:
    """-(target log(input) + (1 - target) log(1 - input)), with logarithms kept above -100."""
    _require_same_size(input, target)
    require_same_type(input, target=target)
    for name, values in (("input", input), ("target", target)):
        complaint = f"all elements of {name} should be between 0 and 1"
        if values.is_cuda:
            engine_arrays().check_later(values, 0, 1, complaint)
        elif not ((values >= 0) & (values <= 1)).all():
            raise RuntimeError(complaint)
    (yes, no), t = _floored_logs(input.detach()), target.detach()
    losses = record(
        (t - 1) * no - t * yes,
        "BinaryCrossEntropy",
        (input, lambda g, p, t: g * (p - t) / (p * (1 - p)).clamp_min(1e-12), input, target),
        (target, lambda g, p: -g * p.logit(), input),
    )
    return _reduced(losses if weight is None else losses * weight, reduction, size_average, reduce)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Legacy = None,
    reduce: Legacy = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid`, without overflow. `pos_weight` scales the first term."""
    _require_same_size(input, target)
    positive = target if pos_weight is None else target * pos_weight
    losses = (target - 1) * logsigmoid(-input) - positive * logsigmoid(input)
    return _reduced(losses if weight is None else losses * weight, reduction, size_average, reduce)


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: Legacy = None,
    reduce: Legacy = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """target * (log(target) - input). The reduction "batchmean" divides the sum by the batch."""
    losses = (
        target.exp() * (target - input) if log_target else target.xlogy(target) - target * input
    )
    if reduction == "batchmean":
        return losses.sum() / (len(input) if input.ndim else 1)
    return _reduced(losses, reduction, size_average, reduce)


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0.0,
    size_average: Legacy = None,
    reduce: Legacy = None,
    reduction: str = "mean",
) -> Tensor:
    """max(0, margin - target * (input1 - input2)), for targets of 1 and -1."""
    losses = (margin - target * (input1 - input2)).clamp_min(0)
    return _reduced(losses, reduction, size_average, reduce)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between the vectors along `dim`."""
    similarity: Tensor = NAMESPACE["cosine_similarity"](x1, x2, dim, eps)
    return similarity
