"""Compares a converted model with the Lua one, on an input that it was not made from."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._convert.graph.nodes import leaves
from luatorch._convert.graph.sizes import shape_text
from luatorch._convert.source import ConversionError
from luatorch._convert.tracing.trace import Trace, size_advice
from luatorch._convert.tracing.trials import Resizing
from luatorch._convert.tracing.ways import ways
from luatorch._lua.errors import LuaError

_TOLERANCE, _FLOOR = 1e-3, 1e-6  # as a share of an output's largest value, and at least
# Rounding may tip a near tie, which these turn into a large difference. Another input has none.
_JUMPING = frozenset(("max_unpool", "floor", "ceil", "trunc", "sign", "topk", "sort", "min", "max"))
_ATTEMPTS = 3
_UNKNOWN = (
    "A layer may compute outside the kernels, or depend on sizes in a way that the trials did not "
    "show"
)

Run = Callable[[list[Any]], list[Any]]


class _RefusedError(ConversionError):
    """The converted model raised an error."""


def _difference(expected: list[Any], actual: list[Any]) -> tuple[float, bool]:
    """The largest, and whether it is too large."""
    largest, is_wrong = 0.0, False
    for wanted, found in zip(expected, actual, strict=True):
        # In a batch of one, nn.View and nn.Squeeze drop that dimension.
        if found.shape[:1] == (1,) and found.squeeze().shape == wanted.squeeze().shape:
            wanted = wanted.reshape(found.shape)
        if wanted.shape != found.shape:
            raise ValueError(
                f"its output is {shape_text(found.shape)}, not {shape_text(wanted.shape)}"
            )
        wanted, found = wanted.astype(np.float64), found.astype(np.float64)
        with np.errstate(invalid="ignore"):
            same = (wanted == found) | (np.isnan(wanted) & np.isnan(found))
            gap = float(
                np.nan_to_num(
                    np.where(same, 0, abs(wanted - found)), nan=np.inf, posinf=np.inf
                ).max()
            )
        scale = abs(wanted[np.isfinite(wanted)]).max(initial=0)
        largest, is_wrong = max(largest, gap), is_wrong or gap > _TOLERANCE * scale + _FLOOR
    return largest, is_wrong


def _check(trace: Trace, engine: str, run: Run, resizing: Resizing, cause: str = "") -> str:
    jumps = any(node.op in _JUMPING for node in trace.graph.nodes)
    for seed in range(1, 1 + (_ATTEMPTS if jumps else 1)):
        inputs, expected = trace.probe(seed, resizing)
        where = f"on {' and '.join(shape_text(array.shape) for array in leaves(inputs))}"
        advice = (cause and f". {cause}") + size_advice(trace.request)
        failure = f"the result fails in {engine} {where}{advice}"
        try:
            actual = run(inputs)
        except Exception as error:  # each engine has its own
            raise _RefusedError(f"{failure}: {error}") from None
        try:
            largest, is_wrong = _difference(list(leaves(expected)), actual)
        except ValueError as error:
            raise ConversionError(f"{failure}: {error}") from None
        if not is_wrong:
            return f"checked in {engine} {where}: the largest difference is {largest:.2g}"
    raise ConversionError(
        f"the result differs from Lua's by {largest:.2g} in {engine} {where}. {cause or _UNKNOWN}"
        f"{size_advice(trace.request)}"
    )


def unchecked(trace: Trace, engine: str) -> str:
    """The verdict where the engine is missing, unless the result depends on a check."""
    for _, cause in ways(trace):
        if cause:
            raise ConversionError(
                f"{cause}, so it cannot be converted without a check: install {engine}"
                f"{size_advice(trace.request)}"
            )
    return f"not checked, since {engine} is not installed"


def check(trace: Trace, engine: str, run: Run) -> str:
    """Returns a sentence about the largest difference, or raises ConversionError."""
    # A few trials do not tell how a size is rounded when it is divided, so each remainder is tried.
    divisors = [node.arguments[1] for node in trace.graph.nodes if node.op == "floordiv"]
    for shift in range(1, max(divisors, default=1)):
        with contextlib.suppress(LuaError):
            _check(trace, engine, run, trace.other_sizes(shift))
    # Either side may refuse these, as batch normalisation does one sample. They must not differ.
    for resizing, cause in ways(trace):
        with contextlib.suppress(LuaError, _RefusedError):
            _check(trace, engine, run, resizing, cause)
    try:
        return _check(trace, engine, run, trace.other_sizes())
    except LuaError as error:
        advice = size_advice(trace.request)
        raise ConversionError(
            f"it fails on the input for the check{advice}: {error.message}"
        ) from None
