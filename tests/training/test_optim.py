"""Every record of an optimiser or schedule, against PyTorch, with state dicts crossing over."""

import numpy as np
import pytest
from layer_records import OPTIMIZERS, SCHEDULES

import luatorch
from luatorch import nn, optim


def converted(value, convert):
    if isinstance(value, dict):
        return type(value)({key: converted(item, convert) for key, item in value.items()})
    return convert(value.detach().numpy()) if hasattr(value, "detach") else value


def make(torch, expression, values):
    a, b, frozen = (torch.nn.Parameter(torch.tensor(x)) for x in values)
    groups = [{"params": [a, frozen.requires_grad_(False)]}, {"params": b, "lr": 0.03}]
    return eval(expression, vars(torch.optim) | {"groups": groups}), (a, b, frozen)


def descend(optimizer, parameters, steps):
    a, b, frozen = parameters

    def closure():
        optimizer.zero_grad()
        loss = ((a @ b) * frozen).sin().sum()
        loss.backward()
        return loss

    return [optimizer.step(closure).item() for _ in range(steps)]


START = [np.random.default_rng(0).normal(size=shape) for shape in ((3, 11), (11,), (3,))]


@pytest.mark.parametrize("expression", OPTIMIZERS)
def test_optimisers_follow_pytorch_and_trade_state_with_it(pytorch, expression):
    expected = descend(*make(pytorch, expression, START), 9)
    for first, second in ((luatorch, pytorch), (pytorch, luatorch)):
        optimizer, parameters = make(first, expression, START)
        losses = descend(optimizer, parameters, 4)
        successor, copies = make(second, expression, [x.detach().numpy() for x in parameters])
        successor.load_state_dict(converted(optimizer.state_dict(), second.tensor))
        assert losses + descend(successor, copies, 5) == pytest.approx(expected, rel=1e-9)
        assert copies[2].tolist() == START[2].tolist()


@pytest.mark.parametrize("expression", [e for e in OPTIMIZERS if "Adagrad" not in e])
def test_state_dicts_have_pytorchs_layout(pytorch, expression):
    def layout(torch):
        optimizer, parameters = make(torch, expression, START)
        descend(optimizer, parameters, 2)
        return converted(optimizer.state_dict(), lambda x: (x.dtype, x.shape)), repr(optimizer)

    assert layout(luatorch) == layout(pytorch)


@pytest.mark.parametrize("expression", SCHEDULES)
def test_schedules_follow_pytorch(pytorch, expression):
    def run(torch):
        optimizer, _ = make(torch, OPTIMIZERS[0], START)
        schedule = eval(expression, vars(torch.optim.lr_scheduler) | {"optimizer": optimizer})
        rates = [*schedule.get_last_lr()]
        for epoch in range(14):
            optimizer.step()
            schedule.step(*[max(3 - epoch, 1)] * ("Plateau" in expression))
            rates += [group["lr"] for group in optimizer.param_groups]
        state = schedule.state_dict()
        return rates + state.pop("_last_lr"), state

    (rates, state), (expected_rates, expected_state) = run(luatorch), run(pytorch)
    assert rates == pytest.approx(expected_rates, rel=1e-12)
    assert state == expected_state


def test_a_step_is_noticed_by_a_graph_that_needs_the_old_values():
    x = nn.Parameter(luatorch.ones(2))
    loss = (x * x).sum()
    loss.backward(retain_graph=True)
    optim.SGD([x], 0.25).step()
    assert x.tolist() == [0.5, 0.5]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: optim.SGD([]), ValueError, "empty parameter list"),
        (lambda x: optim.SGD(x), TypeError, "iterable of Tensors"),
        (lambda x: optim.SGD([x * 2]), ValueError, "non-leaf"),
        (lambda x: optim.SGD([x], -1), ValueError, "Invalid learning rate: -1"),
        (lambda x: optim.SGD([x], nesterov=True), ValueError, "requires a momentum"),
        (lambda x: optim.SGD([x], rate=1), TypeError, "'rate'"),
        (lambda x: optim.Adam([x], betas=(0.9, 1)), ValueError, "index 1"),
        (lambda x: optim.Adam([{"params": x}, {"params": x}]), ValueError, "more than one"),
        (lambda x: optim.SGD([x]).load_state_dict({"param_groups": []}), ValueError, "number of"),
        (lambda x: optim.lr_scheduler.StepLR(optim.SGD([x]), 1, 0.1, 3), KeyError, "initial_lr"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(nn.Parameter(luatorch.ones(2)))
