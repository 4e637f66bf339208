"""The optimisers. All but Adadelta update a parameter and its state in one kernel call."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar, cast

from luatorch._native.library import kernels
from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.conversion import constant
from luatorch.optim.optimizer import Group, Optimizer

_TITLES = {"lr": "learning rate", "eps": "epsilon value"}
_NOT_NEGATIVE = ("lr", "eps", "momentum", "weight_decay", "alpha", "lr_decay")


class _Method(Optimizer):
    # Options that choose among PyTorch's implementations. State dicts hold them; steps ignore them.
    _IGNORED: ClassVar[dict[str, Any]] = {"foreach": None, "differentiable": False, "fused": None}

    def __init__(self, params: Iterable[Any], ignored: dict[str, Any], **defaults: Any) -> None:
        if unknown := ignored.keys() - self._IGNORED.keys():
            raise TypeError(
                f"{type(self).__name__} got an unexpected keyword argument {min(unknown)!r}"
            )
        if ignored.get("differentiable"):
            raise NotImplementedError("an optimiser's step cannot be differentiated")
        for name in _NOT_NEGATIVE:
            if not defaults.get(name, 0) >= 0:
                raise ValueError(f"Invalid {_TITLES.get(name, f'{name} value')}: {defaults[name]}")
        super().__init__(params, defaults | self._IGNORED | ignored)

    def _count_step(self, x: Tensor) -> float:
        state = self.state[x]
        # Older checkpoints hold a number.
        if not isinstance(counter := state.get("step", 0), Tensor):
            counter = state["step"] = constant(counter, dtypes.float32)
        count: float = counter.item() + 1
        kernels.fill(counter, count)
        return count

    def _buffer(self, x: Tensor, name: str, wanted: Any = True) -> Tensor | None:
        """An entry of the parameter's state, which starts as zeros."""
        state = self.state[x]
        if wanted and state.get(name) is None:
            state[name] = x.new_zeros(x._shape)
        return state[name] if wanted else None


class SGD(_Method):
    """Gradient descent, with optional momentum, Nesterov's look-ahead and weight decay."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        **ignored: Any,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")
        options = {"lr": lr, "momentum": momentum, "dampening": dampening}
        options |= {"weight_decay": weight_decay, "nesterov": nesterov, "maximize": maximize}
        super().__init__(params, ignored, **options)

    def _update(self, x: Tensor, gradient: Tensor, group: Group) -> None:
        velocity, first, momentum = None, False, group["momentum"]
        if momentum:
            first = self.state[x].get("momentum_buffer") is None
            velocity = self._buffer(x, "momentum_buffer")
        options = group["lr"], momentum, group["dampening"], group["nesterov"], first
        kernels.optim_sgd(x, gradient, group["weight_decay"], False, velocity, *options)


class Adam(_Method):
    """Steps scaled by running means of the gradient and of its square."""

    _IGNORED = _Method._IGNORED | {"capturable": False}

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        decoupled_weight_decay: bool = False,
        **ignored: Any,
    ) -> None:
        for index, beta in enumerate(betas):
            if not 0 <= beta < 1:
                raise ValueError(f"Invalid beta parameter at index {index}: {beta}")
        options = {"lr": lr, "betas": tuple(betas), "eps": eps, "weight_decay": weight_decay}
        options |= {"amsgrad": amsgrad, "maximize": maximize}
        super().__init__(params, ignored, **options, decoupled_weight_decay=decoupled_weight_decay)

    def _update(self, x: Tensor, gradient: Tensor, group: Group) -> None:
        count, rate, decay = self._count_step(x), group["lr"], group["weight_decay"]
        beta1, beta2 = group["betas"]
        decay, shrink = (0, 1 - rate * decay) if group["decoupled_weight_decay"] else (decay, 1)
        means = self._buffer(x, "exp_avg"), self._buffer(x, "exp_avg_sq")
        largest = self._buffer(x, "max_exp_avg_sq", group["amsgrad"])
        root_scale = 1 / math.sqrt(1 - beta2**count)
        options = rate / (1 - beta1**count), beta1, beta2, group["eps"], root_scale, shrink
        kernels.optim_adam(x, gradient, decay, False, *means, None, largest, *options)


class AdamW(Adam):
    """Adam, with a weight decay that shrinks the parameters instead of changing the gradient."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        **named: Any,
    ) -> None:
        options = lr, betas, eps, weight_decay, amsgrad
        super().__init__(params, *options, decoupled_weight_decay=True, **named)


class RMSprop(_Method):
    """Steps divided by the root of a running mean of the squared gradient."""

    _IGNORED: ClassVar[dict[str, Any]] = {
        "capturable": False,
        "foreach": None,
        "differentiable": False,
    }

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        *,
        maximize: bool = False,
        **ignored: Any,
    ) -> None:
        options = {"lr": lr, "momentum": momentum, "alpha": alpha, "eps": eps, "centered": centered}
        super().__init__(params, ignored, **options, weight_decay=weight_decay, maximize=maximize)

    def _update(self, x: Tensor, gradient: Tensor, group: Group) -> None:
        self._count_step(x)
        square = self._buffer(x, "square_avg")
        velocity = self._buffer(x, "momentum_buffer", group["momentum"])
        states = square, None, self._buffer(x, "grad_avg", group["centered"]), velocity
        options = group["lr"], group["alpha"], group["eps"], group["momentum"]
        kernels.optim_rmsprop(x, gradient, group["weight_decay"], False, *states, *options)


class Adagrad(_Method):
    """Steps divided by the root of the sum of all squared gradients."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        *,
        maximize: bool = False,
        **ignored: Any,
    ) -> None:
        options = {"lr": lr, "lr_decay": lr_decay, "eps": eps, "weight_decay": weight_decay}
        options |= {"initial_accumulator_value": initial_accumulator_value, "maximize": maximize}
        super().__init__(params, ignored, **options)

    def _update(self, x: Tensor, gradient: Tensor, group: Group) -> None:
        rate = group["lr"] / (1 + (self._count_step(x) - 1) * group["lr_decay"])
        if "sum" not in (state := self.state[x]):
            state["sum"] = x.new_full(x._shape, group["initial_accumulator_value"])
        options = state["sum"], None, rate, group["eps"]
        kernels.optim_adagrad(x, gradient, group["weight_decay"], False, *options)


class Adadelta(_Method):
    """Steps scaled by the ratio of two running means: of the squared steps, and gradients."""

    _IGNORED = RMSprop._IGNORED

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        **ignored: Any,
    ) -> None:
        if not 0 <= rho <= 1:
            raise ValueError(f"Invalid rho value: {rho}")
        options = {"lr": lr, "rho": rho, "eps": eps, "weight_decay": weight_decay}
        super().__init__(params, ignored | {"foreach": foreach}, **options, maximize=maximize)

    def _update(self, x: Tensor, gradient: Tensor, group: Group) -> None:
        self._count_step(x)
        gradients, steps = (
            cast(Tensor, self._buffer(x, name)) for name in ("square_avg", "acc_delta")
        )
        rho, eps, x, gradient = group["rho"], group["eps"], x.detach(), gradient.detach()
        if group["weight_decay"]:
            gradient = gradient.add(x, alpha=group["weight_decay"])
        gradients.mul_(rho).addcmul_(gradient, gradient, value=1 - rho)
        step = (steps + eps).div_(gradients + eps).sqrt_().mul_(gradient)
        steps.mul_(rho).addcmul_(step, step, value=1 - rho)
        x.add_(step, alpha=-group["lr"])
