"""Criteria."""

from collections.abc import Callable
from typing import Any

import torch

from luatorch._device.engine import Array, engine
from luatorch._device.operands import Result, beside, positions, require, shaped, store
from luatorch._device.table import thnn, version
from luatorch._device.versions.reductions import wide
from luatorch._native.door import Operand

softplus = torch.nn.functional.softplus
Formula = Callable[..., Array]

# Torch7 keeps probabilities this far from 0.
_NUDGE = 1e-12
# PyTorch's default of 20 would cost doubles their last digits.
_LINEAR_FROM = 40


def _store_total(out: Result, terms: Array, divisor: float) -> None:
    total = terms.sum(dtype=wide(terms))
    store(out, (total / divisor if divisor != 1 else total).to(terms.dtype), (1,))


def _criterion(name: str, value: Formula, slope: Formula, weighted: bool = False) -> None:
    """The formulas take the input, the target, and the margin if there is one."""

    def total(x: Array, target: Array, out: Result, average: bool, *margin: Any) -> None:
        require(x.is_floating_point())
        _store_total(out, value(x, shaped(target, x.shape), *margin), x.numel() if average else 1)

    def gradient(x: Array, target: Array, out: Result, average: bool, *margin: Any) -> None:
        require(x.is_floating_point())
        slopes = slope(x, shaped(target, x.shape), *margin)
        store(out, slopes.div_(x.numel()) if average else slopes)

    def with_weights(kernel: Callable[..., None]) -> Callable[..., None]:
        def apply(
            x: Array, target: Array, out: Result, average: bool, weights: Array | None
        ) -> None:
            kernel(x, target, out, average, 1 if weights is None else shaped(weights, x.shape))

        return apply if weighted else kernel

    version(f"THNN.{name}_updateOutput")(with_weights(total))
    version(f"THNN.{name}_updateGradInput")(with_weights(gradient))


def _soft(x: Array) -> Array:
    return softplus(x, 1, _LINEAR_FROM)


def _cross_entropy(x: Array, t: Array, weights: Array | int) -> Array:
    engine.check_later(x, 0, 1, "input value should be between 0~1, but got {}")
    p = x.to(wide(x))
    terms = (t - 1) * torch.log(1 - p + _NUDGE) - t * torch.log(p + _NUDGE)
    return (terms * weights).to(x.dtype)


def _cross_entropy_slope(x: Array, t: Array, weights: Array | int) -> Array:
    p = x.to(wide(x))
    return (p - t) / ((1 - p + _NUDGE) * (p + _NUDGE)) * weights


_criterion("MSECriterion", lambda x, t: (x - t).square_(), lambda x, t: (x - t).mul_(2))
_criterion(
    "AbsCriterion",
    lambda x, t: (x - t).abs_(),
    lambda x, t: (x >= t).to(x.dtype).mul_(2).sub_(1),
)
_criterion(
    "SmoothL1Criterion",
    lambda x, t: torch.nn.functional.smooth_l1_loss(x, t, reduction="none"),
    lambda x, t: (x - t).clamp_(-1, 1),
)
_criterion(
    "DistKLDivCriterion",
    lambda x, t: torch.where(t > 0, t * (t.log() - x), 0),
    lambda x, t: torch.where(t > 0, -t, 0),
)
_criterion(
    "SoftMarginCriterion", lambda x, t: _soft(x * -t), lambda x, t: torch.sigmoid(x * -t) * -t
)
_criterion(
    "MarginCriterion",
    lambda x, t, margin: (margin - x * t).clamp_min_(0),
    lambda x, t, margin: torch.where(x * t < margin, -t, 0),
)
_criterion("BCECriterion", _cross_entropy, _cross_entropy_slope, weighted=True)
_criterion(
    "MultiLabelSoftMarginCriterion",
    lambda x, t, weights: (t * _soft(-x) + (1 - t) * _soft(x)) * weights,
    lambda x, t, weights: (torch.sigmoid(x) - t) * weights,
    weighted=True,
)


@thnn
def L1Cost_updateOutput(x: Array, out: Result) -> None:
    _store_total(out, x.abs(), 1)


@thnn
def L1Cost_updateGradInput(x: Array, _gradient: Any, out: Result) -> None:
    store(out, x.sign())


class _Labels:
    """The class and the weight of each label of an input [batch][class][anything]."""

    def __init__(
        self, x: Array, target: Operand, weights: Array | None, ignored: int | None, base: int
    ) -> None:
        require(x.is_floating_point())
        self.scores = x.reshape(len(x), x.shape[1], -1) if x.dim() > 1 else x.reshape(1, -1, 1)
        samples, count, places = self.scores.shape
        self.sizes = samples, 1, places
        given = beside(target, x).long().reshape(self.sizes)
        self.skipped = None if ignored is None else given == ignored
        if self.skipped is not None:
            given = given.masked_fill(self.skipped, base)
        last = count - 1 + base
        complaint = f"target class out of range: {{}} is not between {base} and {last}"
        engine.check_later(given, base, last, complaint)
        self.classes = given.clamp(base, last).sub_(base)
        chosen = None if weights is None else shaped(weights, (count,)).take(self.classes)
        self.weights = self.kept(x.new_ones(self.sizes) if chosen is None else chosen)

    def kept(self, values: Array) -> Array:
        return values if self.skipped is None else values.masked_fill(self.skipped, 0)

    def losses(self) -> Array:
        return self.kept(self.scores.gather(1, self.classes) * -self.weights)

    def gradient(self, of_losses: Any) -> Array:
        values = self.kept(-self.weights * of_losses).to(self.scores.dtype)
        return self.scores.new_zeros(self.scores.shape).scatter_(1, self.classes, values)


@version()
def nll_loss(
    out: Result, x: Array, target: Operand, weights: Array | None, ignored: int, base: int
) -> Any:
    labels = _Labels(x, target, weights, ignored, base)
    store(out, labels.losses(), target.sizes)
    return engine.number(labels.weights.sum(dtype=wide(x)))


@version()
def nll_loss_backward(
    out: Result,
    gradient: Operand,
    x: Array,
    target: Operand,
    weights: Array | None,
    ignored: int,
    base: int,
) -> None:
    labels, given = _Labels(x, target, weights, ignored, base), beside(gradient, x)
    store(out, labels.gradient(given.reshape(labels.sizes if given.numel() > 1 else ())), x.shape)


def _likelihood(name: str, fits: Callable[[Any, Any], bool]) -> None:
    """`fits` takes the sizes of the input and the target."""

    def labels_of(x: Array, target: Operand, weights: Array | None, ignored: Any) -> _Labels:
        require(fits(x.shape, target.sizes))
        target = target._replace(sizes=(1,)) if x.dim() == 1 else target
        return _Labels(x, target, weights, ignored[0] if ignored else None, 1)

    @version(f"THNN.{name}_updateOutput")
    def loss(
        x: Array,
        target: Operand,
        out: Result,
        average: bool,
        weights: Array | None,
        total_weight: Result,
        *ignored: int,
    ) -> None:
        labels = labels_of(x, target, weights, ignored)
        total, weight = labels.losses().sum(dtype=wide(x)), labels.weights.sum(dtype=wide(x))
        store(out, torch.where(weight != 0, total / weight, total) if average else total, (1,))
        store(total_weight, weight, (1,))

    @version(f"THNN.{name}_updateGradInput")
    def gradient(
        x: Array,
        target: Operand,
        out: Result,
        average: bool,
        weights: Array | None,
        total_weight: Array,
        *ignored: int,
    ) -> None:
        total = total_weight.reshape(())
        share = torch.where(total > 0, total.reciprocal() if average else 1, 0)
        store(out, labels_of(x, target, weights, ignored).gradient(share), x.shape)


_likelihood("ClassNLLCriterion", lambda x, target: len(x) <= 2 and len(target) == 1)
_likelihood("SpatialClassNLLCriterion", lambda x, target: len(x) == 4 and target == (x[0], *x[2:]))


def _excesses(
    x: Array, target: Operand, weights: Array | None, margin: float
) -> tuple[Array, Array, Any]:
    """How far each wrong class is inside the margin, each right class, and its weight."""
    require(x.dim() <= 2 and x.is_floating_point())
    scores = x.reshape(-1, x.shape[-1])
    count = scores.shape[1]
    complaint = f"target out of range: {{}} is not between 1 and {count}"
    right = positions(target, x, 1, count, complaint).reshape(len(scores), 1)
    excess = (margin - scores.gather(1, right) + scores).clamp_min_(0).scatter_(1, right, 0)
    return excess, right, 1 if weights is None else shaped(weights, (count,)).take(right)


@thnn
def MultiMarginCriterion_updateOutput(
    x: Array,
    target: Operand,
    out: Result,
    average: bool,
    power: int,
    weights: Array | None,
    margin: float,
) -> None:
    require(power in (1, 2))
    excess, _, weight = _excesses(x, target, weights, margin)
    _store_total(out, excess**power * weight, x.numel() if average else x.shape[-1])


@thnn
def MultiMarginCriterion_updateGradInput(
    x: Array,
    target: Operand,
    out: Result,
    average: bool,
    power: int,
    weights: Array | None,
    margin: float,
) -> None:
    require(power in (1, 2))
    excess, right, weight = _excesses(x, target, weights, margin)
    slopes = (excess.sign() if power == 1 else 2 * excess) * weight
    slopes /= x.numel() if average else x.shape[-1]
    store(out, slopes.scatter_(1, right, -slopes.sum(1, keepdim=True)), x.shape)
