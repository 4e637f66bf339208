"""Training that is interrupted and resumed ends exactly where unbroken training does."""

import pytest
from layer_records import OPTIMIZERS, SCHEDULES

import luatorch
from luatorch import nn, optim
from luatorch.utils.data import DataLoader, TensorDataset


class Run:
    def __init__(self, seed, optimizer, schedule):
        luatorch.manual_seed(0)
        samples = TensorDataset(luatorch.randn(14, 1, 4, 4), luatorch.randint(3, (14,)))
        self.loader = DataLoader(samples, 4, shuffle=True)
        luatorch.manual_seed(seed)
        layers = nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.Flatten(), nn.Dropout(0.3)
        self.model = nn.Sequential(*layers, nn.Linear(8, 3))
        groups = [{"params": part.parameters()} for part in (self.model[:5], self.model[5])]
        self.optimizer = eval(optimizer, vars(optim) | {"groups": groups})
        self.schedule = eval(schedule, vars(optim.lr_scheduler) | {"optimizer": self.optimizer})
        self.parts = {"model": self.model, "optimizer": self.optimizer, "schedule": self.schedule}

    def train(self, first, last):
        for _ in range(first, last):
            for x, y in self.loader:
                self.optimizer.zero_grad()
                loss = nn.functional.cross_entropy(self.model(x), y)
                loss.backward()
                self.optimizer.step()
            self.schedule.step(*[loss.detach()] * ("Plateau" in type(self.schedule).__name__))
        return [x.numpy().tobytes() for x in self.model.state_dict().values()]


@pytest.mark.parametrize("recipe", list(zip(OPTIMIZERS, SCHEDULES * 2, strict=False)), ids=str)
@pytest.mark.parametrize("name", ["run.pth", "run.t7"])
def test_resumed_training_is_bit_for_bit(tmp_path, name, recipe):
    path = tmp_path / name
    expected = Run(1, *recipe).train(0, 6)
    run = Run(1, *recipe)
    assert run.train(0, 2) != expected
    states = {name: part.state_dict() for name, part in run.parts.items()}
    luatorch.save(states | {"epoch": 2, "random": luatorch.get_rng_state()}, path)

    run, saved = Run(2, *recipe), luatorch.load(path)
    for name, part in run.parts.items():
        part.load_state_dict(saved[name])
    luatorch.set_rng_state(saved["random"])
    assert run.train(saved["epoch"], 6) == expected
