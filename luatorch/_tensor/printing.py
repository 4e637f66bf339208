"""A tensor's repr, in PyTorch's format."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._tensor import dtypes
from luatorch._tensor.export import function, method
from luatorch._tensor.tensor import Tensor

_OPENING = "tensor("


@dataclasses.dataclass(frozen=True)
class _Options:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {
    "default": _Options(),
    "short": _Options(precision=2, edgeitems=2),
    "full": _Options(threshold=math.inf),
}
_options = _Options()


@function()
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Sets how tensors are printed. A profile is "default", "short" or "full"."""
    global _options
    given: dict[str, Any] = {
        "precision": precision,
        "threshold": threshold,
        "edgeitems": edgeitems,
        "linewidth": linewidth,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    _options = dataclasses.replace(
        _PROFILES.get(profile or "", _options), sci_mode=sci_mode, **changes
    )


def _notation(values: NDArray[Any]) -> str:
    """The format of every float: whole, fixed or scientific, going by the finite nonzero ones."""
    sizes = np.abs(values.astype(np.float64))
    whole = bool((sizes == np.ceil(sizes)).all())
    scientific = _options.sci_mode
    if scientific is None and sizes.size:
        low, high = sizes.min(), sizes.max()
        scientific = high > 1e8 or high > 1000 * low or low < 1e-4
    if scientific and sizes.size:
        return f".{_options.precision}e"
    return "#.0f" if whole else f".{_options.precision}f"


class _Layout:
    def __init__(self, values: NDArray[Any]) -> None:
        self._edge = _options.edgeitems if values.size > _options.threshold else None
        shown = values
        for d, size in enumerate(values.shape):
            if None in (places := self._places(size)):
                shown = shown.take([i for i in places if i is not None], d)
        self._format = ""
        if values.dtype.kind == "f":
            shown = shown[np.isfinite(shown) & (shown != 0)]
            self._format = _notation(shown)
        self._width = max((len(self._word(v)) for v in shown.ravel().tolist()), default=1)

    def _places(self, size: int) -> list[int | None]:
        """The indices that are shown, with None for those that are left out."""
        if self._edge is None or size <= 2 * self._edge:
            return list(range(size))
        return [*range(self._edge), None, *range(size - self._edge, size)]

    def _word(self, value: Any) -> str:
        return format(value, self._format)

    def text(self, values: NDArray[Any], indent: int) -> str:
        if values.ndim == 0:
            return self._word(values.item())
        places, margin = self._places(len(values)), " " * (indent + 1)
        if values.ndim > 1:
            parts = ["..." if i is None else self.text(values[i], indent + 1) for i in places]
            return "[" + ("," + "\n" * (values.ndim - 1) + margin).join(parts) + "]"
        words = [
            " ..." if i is None else self._word(values[i].item()).rjust(self._width) for i in places
        ]
        per_line = max((_options.linewidth - indent) // (self._width + 2), 1)
        lines = [", ".join(words[at : at + per_line]) for at in range(0, len(words), per_line)]
        return "[" + f",\n{margin}".join(lines) + "]"


def _remarks(x: Tensor) -> list[str]:
    """What the elements do not show."""
    remarks, implied = [], [dtypes.get_default_dtype()]
    if x._device:
        remarks.append(f"device='{x.device}'")
    if x.numel():
        implied += [dtypes.int64, dtypes.boolean]
    elif x.ndim != 1:
        remarks.append(f"size={x._shape}")
    if x.dtype not in implied:
        remarks.append(f"dtype={x.dtype}")
    if x.grad_fn is not None:
        remarks.append(f"grad_fn=<{x.grad_fn.name()}>")
    elif x.requires_grad:
        remarks.append("requires_grad=True")
    return remarks


@method("__repr__")
def describe(x: Tensor) -> str:
    values = x._on(0)._array()
    text = _OPENING + (_Layout(values).text(values, len(_OPENING)) if values.size else "[]")
    used = len(text) - text.rfind("\n") + 1
    for remark in _remarks(x):
        fits = used + len(remark) + 2 <= _options.linewidth
        text += ", " + remark if fits else ",\n" + " " * len(_OPENING) + remark
        used = used + len(remark) + 2 if fits else len(_OPENING) + len(remark)
    return text + ")"
