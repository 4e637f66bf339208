"""Ops on the diagonals and triangles of a matrix, and along one dimension of a tensor."""

from luatorch._native.elements import FLOATS
from luatorch._ops.declare import OpTable

ops = OpTable("Diagonals, triangles and running totals", differentiable=True)

ops.declare(
    "diag",
    "The diagonal `k` places above the main one; or, of a vector, the matrix with that diagonal.",
    "(*out, x, k: long = 0) -> diag",
)
ops.declare("tril", "`x` with zeros above diagonal `k`.", "(*out, x, k: int = 0) -> tril")
ops.declare("triu", "`x` with zeros below diagonal `k`.", "(*out, x, k: int = 0) -> triu")
ops.declare("trace", "The sum of the main diagonal.", "(x) -> trace")
ops.declare(
    "cross",
    "The cross products along `dim`, by default the first of size 3.",
    "(*out, x, y, dim: index = 0) -> cross",
)
ops.declare("cumsum", "Running sums along `dim`.", "(*out, x, dim: index = 1) -> cumsum")
ops.declare("cumprod", "Running products along `dim`.", "(*out, x, dim: index = 1) -> cumprod")
ops.declare(
    "renorm",
    "Scales down each slice along `dim` whose p-norm exceeds `most`.",
    "(*out, x = out, p: real, dim: index, most: real) -> renorm",
    types=FLOATS,
    in_place=True,
)
