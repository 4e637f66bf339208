"""NumPy's arrays in a checkpoint that is not trusted."""

import pickle
import zipfile

import numpy as np
import pytest

import luatorch

RECONSTRUCT = np.zeros(1).__reduce__()[:2]
MEGABYTE = bytes(2**20)


class Call:
    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


def array(shape, data):
    return Call(*RECONSTRUCT, (1, shape, np.dtype("u1"), False, data))


def load(tmp_path, value):
    with zipfile.ZipFile(tmp_path / "x.pth", "w") as archive:
        archive.writestr("x/data.pkl", pickle.dumps(value, 4))
    return luatorch.load(tmp_path / "x.pth")


@pytest.mark.parametrize("shape", [(0, 2**62, 2**62), (0, 2**70), (1,) * 64 + (0,), (-1, 0)])
def test_an_impossible_shape_is_refused(tmp_path, shape):
    with pytest.raises(RuntimeError, match=r"no shape|too big"):
        load(tmp_path, array(shape, b""))


@pytest.mark.parametrize(
    "copy", [lambda: array((2**20,), MEGABYTE), lambda: Call(bytearray, (MEGABYTE,))]
)
def test_memory_is_in_proportion_to_the_file(tmp_path, copy):
    assert [len(part) for part in load(tmp_path, [copy(), copy()])] == [2**20] * 2
    with pytest.raises(RuntimeError, match="copies its own contents"):
        load(tmp_path, [copy() for _ in range(50)])
