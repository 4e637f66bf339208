"""Limited-memory BFGS: Nocedal and Wright, Numerical Optimization (2006), algorithm 7.5."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from luatorch._autograd.mode import enable_grad, no_grad
from luatorch._tensor import Tensor
from luatorch._tensor.joining import cat
from luatorch.optim._line_search import LineSearch, Point
from luatorch.optim.optimizer import Optimizer

_LEAST_CURVATURE = 1e-10

# The state has PyTorch's keys, so that checkpoints cross: the last direction `d` and step `t`, and
# the history of changes in the parameters (`old_stps`) and in the gradient (`old_dirs`).
State = dict[str, Any]


def _largest(vector: Tensor) -> float:
    return float(vector.abs().max())


def _remember(state: State, gradient: Tensor, most: int) -> None:
    moved, turned = state["d"] * state["t"], gradient - state["prev_flat_grad"]
    if (curvature := turned.dot(moved)) > _LEAST_CURVATURE:
        for key, entry in (("old_stps", moved), ("old_dirs", turned), ("ro", 1 / curvature)):
            state[key] = [*state[key], entry][-most:]
        state["H_diag"] = curvature / turned.dot(turned)


def _direction(state: State, gradient: Tensor) -> Tensor:
    history = list(zip(state["old_stps"], state["old_dirs"], map(float, state["ro"]), strict=True))
    direction, weights = -gradient, []
    for moved, turned, scale in reversed(history):
        weights.append(scale * float(moved.dot(direction)))
        direction.add_(turned, alpha=-weights[-1])
    direction.mul_(state["H_diag"])
    for moved, turned, scale in history:
        direction.add_(moved, alpha=weights.pop() - scale * float(turned.dot(direction)))
    return direction


class _Objective:
    """The closure's loss and gradient, over the parameters as one vector."""

    def __init__(self, closure: Callable[[], Any], parameters: list[Tensor]) -> None:
        self._closure, self._parameters = enable_grad()(closure), parameters
        self.calls = 0

    def evaluate(self) -> tuple[Any, Tensor]:
        loss = self._closure()
        self.calls += 1
        parts = (x.new_zeros(x.shape) if x.grad is None else x.grad for x in self._parameters)
        return loss, cat([part.reshape(-1) for part in parts])

    def move(self, direction: Tensor, step: float) -> None:
        parts = direction.split([x.numel() for x in self._parameters])
        for x, part in zip(self._parameters, parts, strict=True):
            x.add_(part.view(x.shape), alpha=step)

    def probe(self, direction: Tensor, step: float) -> Point:
        """The parameters come back, even after an error."""
        kept = [x.clone() for x in self._parameters]
        try:
            self.move(direction, step)
            loss, gradient = self.evaluate()
        finally:
            for x, values in zip(self._parameters, kept, strict=True):
                x.copy_(values)
        return Point(step, float(loss), float(gradient.dot(direction)), gradient)


class LBFGS(Optimizer):
    """A quasi-Newton method for one group of parameters. Each `step` is up to `max_iter` moves."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        if not lr >= 0:
            raise ValueError(f"Invalid learning rate: {lr}")
        if history_size < 1:
            raise ValueError(f"Invalid history_size: {history_size}")
        options: State = {"lr": lr, "max_iter": max_iter}
        options["max_eval"] = max_iter * 5 // 4 if max_eval is None else max_eval
        options |= {"tolerance_grad": tolerance_grad, "tolerance_change": tolerance_change}
        options |= {"history_size": history_size, "line_search_fn": line_search_fn}
        super().__init__(params, options)

    def add_param_group(self, param_group: State) -> None:
        if self.param_groups:
            raise ValueError("LBFGS doesn't support per-parameter options (parameter groups)")
        super().add_param_group(param_group)

    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        """`closure` clears the gradients, computes them and returns the loss. Returns its first."""
        (group,) = self.param_groups
        if group["line_search_fn"] not in (None, "strong_wolfe"):
            raise RuntimeError("only 'strong_wolfe' is supported")
        state, objective = self.state[group["params"][0]], _Objective(closure, group["params"])
        state.setdefault("func_evals", 0)
        state.setdefault("n_iter", 0)
        with no_grad():
            first_loss, gradient = objective.evaluate()
            if not _largest(gradient) <= group["tolerance_grad"]:
                self._descend(objective, state, float(first_loss), gradient)
        state["func_evals"] += objective.calls
        return first_loss

    def _descend(self, objective: _Objective, state: State, loss: Any, gradient: Tensor) -> None:
        (group,) = self.param_groups
        least_change = group["tolerance_change"]
        for moves_left in reversed(range(group["max_iter"])):
            step = float(group["lr"])
            if state["n_iter"]:
                _remember(state, gradient, group["history_size"])
            else:
                state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
                step /= max(float(gradient.abs().sum()), 1)
            direction = _direction(state, gradient)
            state.update(d=direction, t=step, prev_flat_grad=gradient, prev_loss=loss)
            state["n_iter"] += 1
            if (slope := float(gradient.dot(direction))) > -least_change:
                return
            reach = _largest(direction)
            if group["line_search_fn"]:
                step, loss, _, gradient = LineSearch(
                    functools.partial(objective.probe, direction),
                    Point(0, loss, slope, gradient),
                    group["max_eval"] - objective.calls,
                    reach,
                ).run(step)
                state["t"] = step
            objective.move(direction, step)
            if moves_left and not group["line_search_fn"]:
                loss, gradient = objective.evaluate()
                loss = float(loss)
            if (
                objective.calls >= group["max_eval"]
                or _largest(gradient) <= group["tolerance_grad"]
                or reach * abs(step) <= least_change
                or abs(loss - state["prev_loss"]) < least_change
            ):
                return
