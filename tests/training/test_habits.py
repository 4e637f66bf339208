"""What programs written for PyTorch take for granted."""

import importlib
import io
import pkgutil

import numpy as np
import pytest

import luatorch
from luatorch import nn

PATHS = [f"nn.modules.{module.name}" for module in pkgutil.iter_modules(nn.modules.__path__)]


@pytest.mark.parametrize("path", [path for path in PATHS if "utils" not in path])
def test_layers_are_where_pytorch_has_them(pytorch, path):
    ours, theirs = (importlib.import_module(f"{root}.{path}") for root in ("luatorch", "torch"))
    public = {name for name in ours.__all__ if name[0] != "_"}
    assert public == set(theirs.__all__) & set(nn.__all__)
    assert all(getattr(ours, n) is getattr(nn.modules, n) is getattr(nn, n) for n in public)
    assert set(ours.__all__) <= set(vars(theirs))


def test_the_other_customary_paths():
    from luatorch.backends import cudnn
    from luatorch.nn.modules.loss import _Loss
    from luatorch.nn.modules.utils import _pair
    from luatorch.optim.optimizer import Optimizer
    from luatorch.utils.data.dataloader import default_collate
    from luatorch.utils.data.dataset import Dataset
    from luatorch.utils.data.sampler import Sampler

    data = luatorch.utils.data
    assert (default_collate, Dataset, Sampler) == (data.default_collate, data.Dataset, data.Sampler)
    assert (Optimizer, cudnn) == (luatorch.optim.Optimizer, luatorch.backends.cudnn)
    assert (_pair(3), _pair([1, 2])) == ((3, 3), (1, 2))
    assert not luatorch.ones(1).is_xpu
    assert nn.parallel.data_parallel(nn.ReLU(), -luatorch.ones(2), [0, 1]).tolist() == [0, 0]
    assert luatorch.accelerator.is_available() == luatorch.cuda.is_available()

    class Own(_Loss):
        def forward(self, x):
            return getattr(x, self.reduction)()

    assert Own(reduction="sum")(luatorch.ones(3)).item() == 3
    assert repr(Own()) == "Own()"


def through_a_file(value):
    luatorch.save(value, file := io.BytesIO())
    return luatorch.load(io.BytesIO(file.getvalue()))


def test_numeric_arrays_load_without_trust():
    values = [np.arange(6.0).reshape(2, 3).T, np.zeros((0, 2), bool), np.array(3, np.uint16)]
    values += [np.float32(0.5), np.arange(9)[::2]]
    for found, value in zip(through_a_file(values), values, strict=True):
        assert type(found) is type(value)
        np.testing.assert_array_equal(found, value, strict=True)
    assert through_a_file(np.dtype("f4")) == np.dtype("f4")


class Forged:
    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


REBUILD = np.zeros(1).__reduce__()[:2]


@pytest.mark.parametrize(
    "value",
    [
        np.array([None]),
        np.zeros(1, [("a", "f4")]),
        np.zeros(1, ">f4"),
        Forged(*REBUILD, (1, (2**40,), np.dtype("f8"), False, b"short")),
        Forged(*REBUILD, (1, (1,), "O", False, bytes(8))),
        Forged(np.ndarray, ((1,), "O", bytes(8))),
        Forged(np.dtype, ("f8",), (3, "<", None, ("a",), {"a": (np.dtype("f8"), 99)}, 8, 1, 63)),
    ],
)
def test_other_arrays_do_not(value):
    with pytest.raises(Exception, match=r"Weights only load failed|cannot load the file"):
        through_a_file(value)
