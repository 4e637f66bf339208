"""The error bounds that native/core/simd_math.h states, at each SIMD level."""

import ctypes
import os

import numpy as np
import pytest

from luatorch._native.handles import TensorHandle
from luatorch._native.library import kernels

BOUNDS = {"exp": 1.1, "log": 1, "tanh": 3, "sigmoid": 3}
EXACT = {"exp": np.exp, "log": np.log, "tanh": np.tanh, "sigmoid": lambda x: 1 / (1 + np.exp(-x))}

# Applies a function to the floats of a file, and to its doubles through a layer where there is one.
APPLY = """
require('nn')
local layers = { tanh = nn.Tanh(), sigmoid = nn.Sigmoid() }
for name in ('exp log tanh sigmoid'):gmatch('%S+') do
  local x = torch.FloatTensor(torch.FloatStorage(name .. '.float32', true))
  x[name](x)
  if layers[name] then
    x = torch.DoubleTensor(torch.DoubleStorage(name .. '.float64', true))
    x:copy(layers[name]:forward(x))
  end
end
"""


def arguments(dtype):
    """Floats of every exponent and sign, many where the functions bend, and the special values."""
    random = np.random.default_rng(1)
    spread = np.arange(0, 2**32, 40009, dtype=np.uint32).view(np.float32)
    bending = random.uniform(-1, 1, 200_000) * 2.0 ** random.integers(-6, 8, 200_000)
    special = [0.0, -0.0, 1, np.inf, -np.inf, np.nan, 88.72, 88.73, -5.89084, -103.9, -104, 1e-45]
    return np.concatenate([spread, bending, special]).astype(dtype)


def check_bound(name, x, actual):
    exact = EXACT[name](x.astype(np.longdouble))
    rounded = exact.astype(x.dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~finite], rounded[~finite])
    allowed = BOUNDS[name] * np.spacing(np.abs(rounded))
    if name == "sigmoid":
        smallest = np.finfo(x.dtype).smallest_normal
        allowed[rounded < smallest] = smallest
    wrong = finite & ~(np.abs(actual - exact) <= allowed)
    assert not wrong.any(), f"{name} of {x[wrong][:5]} gave {actual[wrong][:5]}"


@pytest.mark.parametrize("level", ["baseline", "avx2", "best"])
@np.errstate(all="ignore")
def test_error_bounds(th, tmp_path, level):
    cases = [(name, "float32") for name in BOUNDS] + [("tanh", "float64"), ("sigmoid", "float64")]
    for name, dtype in cases:
        arguments(dtype).tofile(tmp_path / f"{name}.{dtype}")
    result = th("-e", APPLY, cwd=tmp_path, env=os.environ | {"LUATORCH_SIMD": level})
    if "there is no kernel named" in result.stderr:
        pytest.skip(f"this build of the library has no {level} level")
    assert result.returncode == 0, result.stderr
    for name, dtype in cases:
        check_bound(name, arguments(dtype), np.fromfile(tmp_path / f"{name}.{dtype}", dtype))


@np.errstate(all="ignore")
def test_exp_and_sigmoid_of_doubles_have_the_bits_of_the_c_library():
    exp = ctypes.CDLL("libm.so.6").exp
    exp.restype, exp.argtypes = ctypes.c_double, [ctypes.c_double]
    # The vector form is least exact halfway between multiples of ln 2.
    halfway = (np.arange(-1080, 1030).repeat(100) + 0.5) * np.log(2)
    x = np.concatenate([arguments(float), np.random.default_rng(2).normal(halfway, 0.01)])
    expected, out = np.array([exp(value) for value in x.tolist()]), np.empty_like(x)
    kernels.exp(*map(TensorHandle._from_array, (out, x)))
    np.testing.assert_array_equal(out, expected)
    kernels.sigmoid(*map(TensorHandle._from_array, (out, -x)))
    np.testing.assert_array_equal(out, 1 / (1 + expected))
