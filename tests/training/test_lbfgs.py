"""LBFGS must ask for the loss at the points at which PyTorch's does."""

import copy

import numpy as np
import pytest

import luatorch

OPTIONS = [
    {"lr": 0.05, "max_iter": 4},
    {"lr": 0.3, "max_iter": 6, "history_size": 2, "max_eval": 5},
    *({"lr": lr, "max_iter": 6, "line_search_fn": "strong_wolfe"} for lr in (1, 1e-3, 40)),
    {"lr": 9, "max_iter": 5, "max_eval": 30, "line_search_fn": "strong_wolfe"},
]


def problem(torch, start, options):
    x, unused = (torch.tensor(values, requires_grad=True) for values in (start, np.ones(2)))
    optimizer, visited = torch.optim.LBFGS([x, unused], **options), []

    def closure():
        optimizer.zero_grad()
        visited.append(x.tolist())
        loss = (3 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum() + (3 * x).sin().sum()
        loss.backward()
        return loss

    return x, optimizer, closure, visited


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_it_visits_pytorchs_points(pytorch, options):
    for start in np.random.default_rng(0).normal(size=(6, 3, 2)):
        runs = []
        for torch in (luatorch, pytorch):
            x, optimizer, closure, visited = problem(torch, start, options)
            losses = [optimizer.step(closure).item() for _ in range(2)]
            counts = [optimizer.state[x][key] for key in ("n_iter", "func_evals")]
            runs.append([*np.ravel([*visited, x.tolist()]), *losses, *counts])
        assert runs[0] == pytest.approx(runs[1], rel=1e-6, abs=1e-7)


def test_a_checkpoint_resumes_in_either_library(pytorch, tmp_path):
    for first, second in ((luatorch, pytorch), (pytorch, luatorch)):
        x, optimizer, closure, _ = problem(first, np.linspace(-1, 0, 4), OPTIONS[0])
        optimizer.step(closure)
        first.save(copy.deepcopy(optimizer.state_dict()), tmp_path / "state.pth")
        y, successor, other_closure, _ = problem(second, np.array(x.tolist()), OPTIONS[0])
        successor.load_state_dict(second.load(tmp_path / "state.pth"))
        optimizer.step(closure)
        successor.step(other_closure)
        assert y.tolist() == pytest.approx(x.tolist(), rel=1e-9)


def test_the_line_search_backs_away_from_nan():
    x = luatorch.tensor([5.0], requires_grad=True)
    optimizer = luatorch.optim.LBFGS([x], lr=20, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        (loss := (x - x.log()).sum()).backward()
        return loss

    for _ in range(3):
        optimizer.step(closure)
    assert x.item() == pytest.approx(1, abs=1e-2)
