"""Reductions at sizes that cross the vector width, the column blocks and the threads' parts."""

import numpy as np
import pytest

SHAPES = [(1,), (67,), (100_003,), (3, 4100), (4100, 3), (5, 33, 7), (300, 300)]


def variants(shape, dtype):
    values = np.random.default_rng(len(shape)).normal(1, 20, shape).astype(dtype)
    return values, values.T


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_moments_and_norms(lua, shape, dtype):
    references = {
        "sum(%s)": np.sum,
        "mean(%s)": np.mean,
        "var(%s true)": np.var,
        "std(%s true)": np.std,
        "norm(1, %s)": lambda x, **axis: np.abs(x).sum(**axis),
        "norm(2, %s)": lambda x, **axis: np.sqrt((x * x).sum(**axis)),
        "norm(3, %s)": lambda x, **axis: np.cbrt((np.abs(x) ** 3).sum(**axis)),
        "norm(math.huge, %s)": lambda x, **axis: np.abs(x).max(**axis),
    }
    # Columns are summed in the element type, so float errors grow with their length.
    tolerance = (
        {"rtol": 1e-5, "atol": 2e-2} if dtype == np.float32 else {"rtol": 1e-11, "atol": 1e-9}
    )
    for x in variants(shape, dtype):
        for call, reference in references.items():
            whole = lua.eval("(...):" + (call % "").replace(", )", ")"), x)
            np.testing.assert_allclose(whole, reference(x.astype(float)), rtol=1e-9)
            for axis in range(x.ndim):
                along = lua.eval("(...):" + (call % f"{axis + 1},").replace(",)", ")"), x)
                expected = reference(x.astype(float), axis=axis, keepdims=True)
                np.testing.assert_allclose(along.numpy(), expected, **tolerance)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32, np.float64])
@pytest.mark.parametrize("name", ["max", "min"])
def test_extremes_take_the_first_of_equals_and_prefer_nan(lua, shape, dtype, name):
    for x in variants(shape, dtype):
        for poisoned in range(1 + (x.dtype.kind == "f")):
            if poisoned:
                x.flat[[x.size // 3, x.size - 1]] = np.nan
            np.testing.assert_equal(lua.eval(f"(...):{name}()", x), getattr(np, name)(x))
            for axis in range(x.ndim):
                values, indices = lua.eval(f"(...):{name}({axis + 1})", x)
                where = getattr(np, "arg" + name)(x, axis, keepdims=True)
                np.testing.assert_array_equal(indices.numpy(), where + 1)
                np.testing.assert_array_equal(values.numpy(), np.take_along_axis(x, where, axis))
