"""Optimisers' steps. native/optim/steps.simd.cpp explains the parameters."""

import torch

from luatorch._device.engine import Array
from luatorch._device.operands import require
from luatorch._device.table import version


def _direction(
    x: Array, gradient: Array, decay: float, write: bool, *states: Array | None
) -> Array:
    """The gradient with the weight decay."""
    require(x.is_floating_point() and all(s is None or s.shape == x.shape for s in states))
    require(gradient.numel() == x.numel())
    if gradient.shape != x.shape:
        gradient = gradient.view(x.shape)
    if not decay:
        return gradient
    return gradient.add_(x, alpha=decay) if write else gradient.add(x, alpha=decay)


def _room(x: Array, given: Array | None) -> Array:
    return torch.empty_like(x) if given is None else given


@version()
def optim_sgd(
    x: Array,
    gradient: Array,
    decay: float,
    write: bool,
    velocity: Array | None,
    rate: float,
    momentum: float,
    dampening: float,
    nesterov: bool,
    first: bool,
) -> None:
    room = torch.empty_like(x) if nesterov and not write else None
    g = _direction(x, gradient, decay, write, velocity)
    if velocity is not None:
        if first:
            velocity.copy_(g)
        else:
            velocity.mul_(momentum).add_(g, alpha=1 - dampening)
        ahead = g if room is None else room
        g = torch.add(g, velocity, alpha=momentum, out=ahead) if nesterov else velocity
    x.add_(g, alpha=-rate)


@version()
def optim_adam(
    x: Array,
    gradient: Array,
    decay: float,
    write: bool,
    mean: Array,
    square: Array,
    denominator: Array | None,
    largest: Array | None,
    rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    root_scale: float,
    shrink: float,
) -> None:
    divisor = _room(x, denominator)
    g = _direction(x, gradient, decay, write, mean, square, denominator, largest)
    mean.lerp_(g, 1 - beta1)
    square.mul_(beta2).addcmul_(g, g, value=1 - beta2)
    if largest is not None:
        square = torch.maximum(largest, square, out=largest)
    torch.sqrt(square, out=divisor)
    if root_scale != 1:
        divisor.mul_(root_scale)
    if shrink != 1:
        x.mul_(shrink)
    x.addcdiv_(mean, divisor.add_(epsilon), value=-rate)


@version()
def optim_rmsprop(
    x: Array,
    gradient: Array,
    decay: float,
    write: bool,
    square: Array,
    denominator: Array | None,
    mean: Array | None,
    velocity: Array | None,
    rate: float,
    alpha: float,
    epsilon: float,
    momentum: float,
) -> None:
    divisor = _room(x, denominator)
    g = _direction(x, gradient, decay, write, square, denominator, mean, velocity)
    square.mul_(alpha).addcmul_(g, g, value=1 - alpha)
    if mean is not None:
        mean.lerp_(g, 1 - alpha)
        square = torch.addcmul(square, mean, mean, value=-1, out=divisor)
    torch.sqrt(square, out=divisor).add_(epsilon)
    if velocity is None:
        x.addcdiv_(g, divisor, value=-rate)
    else:
        x.add_(velocity.mul_(momentum).addcdiv_(g, divisor), alpha=-rate)


@version()
def optim_adagrad(
    x: Array,
    gradient: Array,
    decay: float,
    write: bool,
    total: Array,
    denominator: Array | None,
    rate: float,
    epsilon: float,
) -> None:
    divisor = _room(x, denominator)
    g = _direction(x, gradient, decay, write, total, denominator)
    torch.sqrt(total.addcmul_(g, g), out=divisor)
    x.addcdiv_(g, divisor.add_(epsilon), value=-rate)
