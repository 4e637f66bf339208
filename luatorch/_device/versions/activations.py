"""Activations and softmaxes. At a kink each takes Torch7's branch; a NaN goes as in PyTorch."""

from collections.abc import Callable
from typing import Any

import torch

from luatorch._device.engine import DTYPES, Array, engine
from luatorch._device.fallback import run_on_host
from luatorch._device.operands import Result, current, repeats, require, shaped, store, view
from luatorch._device.table import thnn, version
from luatorch._device.versions.drawing import device_generator
from luatorch._native.library import kernels

aten = torch.ops.aten
functional = torch.nn.functional
Formula = Callable[..., Array]

_threshold_backward = aten.threshold_backward.grad_input


def _in_place(out: Result, source: Result, wanted: bool) -> Array | None:
    """Makes `out` a view of `source`, and returns that, unless it has no room for each element."""
    if not wanted:
        return None
    if 0 in source.strides and repeats(source):
        if out.address != source.address:
            kernels.set_storage(out, None, 0, (), ())
        return None
    if out.storage != source.storage or out[5:] != source[5:]:
        kernels.set(out, source)
    return view(source)


def _read(x: Result) -> Array:
    require(x.sizes and all(x.sizes) and DTYPES[x.type].is_floating_point)
    return view(x)


def _forward(name: str, formula: Formula, in_place: Formula | None = None) -> None:
    """The formulas take the input and the settings, of which `in_place` adds a last one."""

    def plain(x: Array, out: Result, *settings: Any) -> None:
        require(x.is_floating_point())
        store(out, formula(x, *settings))

    def either(x: Result, out: Result, *settings: Any) -> None:
        values = _read(x)
        if in_place and _in_place(out, x, settings[-1]) is not None:
            in_place(values, *settings[:-1])
        else:
            store(current(out) if settings[-1] else out, formula(values, *settings[:-1]))

    version(f"THNN.{name}_updateOutput")(either if in_place else plain)


def _deliver(out: Result, gradient: Result, value: Array, in_place: bool) -> None:
    target = _in_place(out, gradient, in_place)
    if target is None:
        store(current(out) if in_place else out, value)
    else:
        target.copy_(shaped(value, gradient.sizes))


def _from_input(name: str, formula: Formula, in_place: bool = False) -> None:
    """`formula` takes the gradient, the input and the settings."""

    @version(f"THNN.{name}_updateGradInput")
    def backward(x: Array, gradient: Result, out: Result, *settings: Any) -> None:
        value = formula(shaped(_read(gradient), x.shape), x, *settings[: -1 if in_place else None])
        _deliver(out, gradient, value, in_place and settings[-1])


def _from_output(name: str, formula: Formula, in_place: bool = False) -> None:
    """The same with the output."""

    @version(f"THNN.{name}_updateGradInput")
    def backward(_x: Any, gradient: Result, out: Result, y: Array, *settings: Any) -> None:
        value = formula(shaped(_read(gradient), y.shape), y, *settings[: -1 if in_place else None])
        _deliver(out, gradient, value, in_place and settings[-1])


def _shrunk(g: Array, x: Array, limit: float) -> Array:
    return torch.where(x.abs() > limit, g, 0)


def _leaky_gradient(g: Array, x: Array, slope: float) -> Any:
    return aten.leaky_relu_backward(g, x, slope, False)


def _soft_plus_gradient(g: Array, y: Array, beta: float, limit: float) -> Array:
    return torch.where(y * beta > limit, g, g * -torch.expm1(y * -beta))


_forward("Threshold", torch.threshold, torch.threshold_)
_forward("LeakyReLU", functional.leaky_relu, functional.leaky_relu_)
_from_input("LeakyReLU", _leaky_gradient, in_place=True)
_forward("HardTanh", torch.clamp, torch.clamp_)
_from_input("HardTanh", aten.hardtanh_backward, in_place=True)
_forward("ELU", functional.elu, functional.elu_)
_from_output("ELU", lambda g, y, alpha: torch.where(y <= 0, g * (y + alpha), g), in_place=True)
_forward("HardShrink", lambda x, limit: _shrunk(x, x, limit))
_from_input("HardShrink", _shrunk)
_forward("SoftShrink", functional.softshrink)
_from_input("SoftShrink", _shrunk)
_forward("Abs", torch.abs)
_from_input("Abs", lambda g, x: torch.where(x >= 0, g, -g))
_forward("Square", torch.square)
_from_input("Square", lambda g, x: g * (x + x))
_forward("Sqrt", lambda x, _: x.sqrt())
_from_output("Sqrt", lambda g, y: torch.where(y == 0, 0, g / (y + y)))
_forward("Tanh", torch.tanh)
_from_output("Tanh", aten.tanh_backward.default)
_forward("Sigmoid", torch.sigmoid)
_from_output("Sigmoid", aten.sigmoid_backward.default)
_forward("SoftPlus", functional.softplus)
_from_output("SoftPlus", _soft_plus_gradient)
_forward("LogSigmoid", lambda x, _: functional.logsigmoid(x))
_from_input("LogSigmoid", lambda g, x, _: g * torch.sigmoid(-x))


@thnn
def Threshold_updateGradInput(
    x: Array, gradient: Result, out: Result, limit: float, _value: float, in_place: bool
) -> None:
    """Most networks' most frequent kernel, so it writes in place with no temporary."""
    given = _read(gradient)
    if in_place and given.shape == x.shape and _in_place(out, gradient, True) is not None:
        _threshold_backward(given, x, limit, grad_input=given)
    else:
        value = aten.threshold_backward.default(shaped(given, x.shape), x, limit)
        _deliver(out, gradient, value, in_place)


@thnn
def RReLU_updateOutput(
    x: Result,
    out: Result,
    noise: Result,
    low: float,
    high: float,
    train: bool,
    in_place: bool,
    generator: int,
) -> None:
    values = _read(x)
    if train and engine.settings["hostMasks"]:
        run_on_host(
            "THNN.RReLU_updateOutput", (x, out, noise, low, high, True, in_place, generator)
        )
    elif train:
        draws = torch.empty_like(values).uniform_(
            low, high, generator=device_generator(generator, values)
        )
        slopes = torch.where(values <= 0, draws, 1)
        _deliver(out, x, values * slopes, in_place)
        store(noise, slopes)
    else:
        _deliver(out, x, functional.leaky_relu(values, (low + high) / 2), in_place)


@thnn
def RReLU_updateGradInput(
    x: Array,
    gradient: Result,
    out: Result,
    noise: Result,
    low: float,
    high: float,
    train: bool,
    in_place: bool,
) -> None:
    given = shaped(_read(gradient), x.shape)
    if train:
        _deliver(out, gradient, given * shaped(_read(noise), x.shape), in_place)
    else:
        _deliver(out, gradient, _leaky_gradient(given, x, (low + high) / 2), in_place)


@thnn
def GatedLinear_updateOutput(x: Array, out: Result, dimension: int) -> None:
    require(dimension >= 1)
    store(out, functional.glu(x, dimension - 1))


@thnn
def GatedLinear_updateGradInput(x: Array, gradient: Array, out: Result, dimension: int) -> None:
    require(dimension >= 1)
    half = x.chunk(2, dimension - 1)[0]
    store(out, aten.glu_backward(shaped(gradient, half.shape), x, dimension - 1))


def _plane_sizes(x: Array, planes: int) -> list[int]:
    """Those of the slopes, for broadcasting. Planes are in dimension 2, or 1 of a vector."""
    sizes, d = [1] * x.dim(), min(1, x.dim() - 1)
    require(planes in (0, x.shape[d]))
    sizes[d] = planes or 1
    return sizes


@thnn
def PReLU_updateGradInput(
    x: Array, gradient: Array, out: Result, weight: Array, planes: int
) -> None:
    gradient = shaped(gradient, x.shape)
    store(out, torch.where(x > 0, gradient, gradient * weight.reshape(_plane_sizes(x, planes))))


@thnn
def PReLU_updateOutput(x: Array, out: Result, weight: Array, planes: int) -> None:
    PReLU_updateGradInput(x, x, out, weight, planes)


@thnn
def PReLU_accGradParameters(
    x: Array,
    gradient: Array,
    _grad_input: Any,
    _weight: Any,
    grad_weight: Array,
    _buffer: Any,
    _second_buffer: Any,
    planes: int,
    scale: float,
) -> None:
    terms = torch.where(x <= 0, x * shaped(gradient, x.shape), 0)
    totals = terms.sum_to_size(_plane_sizes(x, planes))
    grad_weight.add_(shaped(totals, grad_weight.shape), alpha=scale)


def _class_dimension(x: Array) -> int:
    """Vectors and images have their classes first; batches of them, second."""
    require(x.dim() <= 4)
    return 1 - x.dim() % 2


def _softmax(name: str, layer: str, forward: Formula, backward: Formula) -> None:
    @version(name)
    def along(out: Result, x: Array, d: int) -> None:
        require(d >= 0)
        store(out, forward(x, d))

    @version(f"{name}_backward")
    def gradient_along(out: Result, gradient: Array, y: Array, d: int) -> None:
        require(d >= 0)
        store(out, backward(shaped(gradient, y.shape), y, d, y.dtype))

    @version(f"THNN.{layer}_updateOutput")
    def over_classes(x: Array, out: Result) -> None:
        along(out, x, _class_dimension(x))

    @version(f"THNN.{layer}_updateGradInput")
    def gradient_over_classes(_x: Any, gradient: Array, out: Result, y: Array) -> None:
        gradient_along(out, gradient, y, _class_dimension(y))


_softmax("softmax", "SoftMax", torch.softmax, torch._softmax_backward_data)
_softmax("log_softmax", "LogSoftMax", torch.log_softmax, torch._log_softmax_backward_data)
