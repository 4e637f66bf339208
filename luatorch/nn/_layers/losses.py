"""Losses. Their weights are buffers."""

import inspect
from typing import Any

from luatorch.nn import functional as F
from luatorch.nn._functions.losses import chosen_reduction
from luatorch.nn._layers.wrapping import FunctionLayer


class _Loss(FunctionLayer):
    # The options of a user's subclass, which has a `forward` of its own.
    _options = inspect.signature(lambda size_average=None, reduce=None, reduction="mean": None)
    _shown = []  # noqa: RUF012

    def __init_subclass__(cls, function: Any = None, inputs: int = 2) -> None:
        super().__init_subclass__(function, inputs)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        legacy = [vars(self).get(name) for name in ("size_average", "reduce")]
        if legacy != [None, None]:
            self.reduction: str = chosen_reduction(self.reduction, *legacy)
            self.size_average = self.reduce = None

    def extra_repr(self) -> str:
        return ""


class MSELoss(_Loss, function=F.mse_loss): ...


class L1Loss(_Loss, function=F.l1_loss): ...


class SmoothL1Loss(_Loss, function=F.smooth_l1_loss): ...


class HuberLoss(_Loss, function=F.huber_loss): ...


class NLLLoss(_Loss, function=F.nll_loss): ...


class CrossEntropyLoss(_Loss, function=F.cross_entropy): ...


class BCELoss(_Loss, function=F.binary_cross_entropy): ...


class BCEWithLogitsLoss(_Loss, function=F.binary_cross_entropy_with_logits): ...


class KLDivLoss(_Loss, function=F.kl_div): ...


class MarginRankingLoss(_Loss, function=F.margin_ranking_loss, inputs=3): ...
