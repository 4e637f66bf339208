"""Optimisers and learning-rate schedules, as PyTorch spells them."""

from luatorch.optim import lr_scheduler
from luatorch.optim._lbfgs import LBFGS
from luatorch.optim._methods import SGD, Adadelta, Adagrad, Adam, AdamW, RMSprop
from luatorch.optim.optimizer import Optimizer

__all__ = [
    "LBFGS",
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Optimizer",
    "RMSprop",
    "lr_scheduler",
]

# A pickle names its classes, so they go by the names that will not change.
for _class in (LBFGS, SGD, Adadelta, Adagrad, Adam, AdamW, Optimizer, RMSprop):
    _class.__module__ = __name__
