"""Random numbers and sequences. The host makes them, so a seed gives the CPU's weights.

Only masks, which each training step needs many of, are drawn on the device.
"""

from typing import Any

import torch

from luatorch._device.engine import Array, engine
from luatorch._device.fallback import run_on_host
from luatorch._device.operands import count_of, distinct, require, view
from luatorch._device.table import version
from luatorch._native.door import Operand
from luatorch._native.elements import ALL, FLOAT, HALF
from luatorch._native.handles import Borrowed, TensorHandle
from luatorch._native.library import kernels, signature


def _make_on_host(name: str, out: Operand, *arguments: Any) -> None:
    codes = signature(name)[0][1:]
    given = [Borrowed(a) if code == "G" else a for code, a in zip(codes, arguments, strict=True)]
    made = TensorHandle._empty(FLOAT if out.type == HALF.code else ALL[out.type], out.sizes)
    getattr(kernels, name)(made, *given)
    kernels.assign(out, made)


def _made_on_host(name: str) -> None:
    @version(name)
    def make(out: Operand, *arguments: Any) -> None:
        _make_on_host(name, out, *arguments)


for _name in (
    *("uniform", "normal", "log_normal", "cauchy", "exponential", "geometric", "integers"),
    *("any_integers", "rand", "randn", "randperm", "half_open_uniform", "blocked_normal"),
    *("wide_integers", "range", "linspace", "logspace"),
):
    _made_on_host(_name)


def _drawn_on_host(name: str) -> None:
    @version(name)
    def draw(*arguments: Any) -> None:
        run_on_host(name, arguments)


_drawn_on_host("multinomial")
_drawn_on_host("bernoulli_each")


def device_generator(generator: int, like: Array) -> torch.Generator:
    """Seeded by the host's generator, whose state is therefore all that there is to save."""
    high, low = (kernels.integer_number(Borrowed(generator), 0, 0x7FFFFFFF) for _ in range(2))
    return engine.generator(like.device).manual_seed(high << 31 | low)


@version()
def bernoulli(out: Operand, generator: int, p: float) -> None:
    if engine.settings["hostMasks"] or not count_of(out):
        _make_on_host("bernoulli", out, generator, p)
        return
    require(0 <= p <= 1)
    mask = distinct(view(out))
    mask.bernoulli_(p, generator=device_generator(generator, mask))
