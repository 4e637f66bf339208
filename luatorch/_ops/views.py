"""Ops whose result shares the storage of their input."""

from luatorch._native.elements import ALL, NUMERIC
from luatorch._ops.declare import OpTable

ops = OpTable("Views", types=ALL, styles=("method",), differentiable=True)
_BOTH = ("function", "method")

ops.declare(
    "narrow",
    "The `count` slices along `dim` that start at `first`.",
    "(+out, x, dim: index, first: index, count: long) -> narrow",
)
ops.declare(
    "select",
    "The slice at `index` along `dim`, with that dimension removed. Of a vector, a number.",
    "(x, dim: index, index: index) -> indexing.select",
)
ops.declare(
    "sub",
    "Narrows the leading dimensions, each to a first and a last index. Negative ones count from "
    "the end.",
    "(+out, x, bounds: integers) -> sub_ranges",
)
ops.declare("transpose", "Swaps two dimensions.", "(+out, x, a: index, b: index) -> transpose")
ops.declare("t", "The transpose of a matrix.", "(+out, x) -> transpose_matrix")
ops.declare(
    "permute",
    "Reorders the dimensions.",
    "(+out, x, order: integers) -> permute(out, x, order, 1)",
    styles=_BOTH,
)
ops.declare(
    "unfold",
    "Every window of `size` slices along `dim`, `step` apart, as a new last dimension.",
    "(+out, x, dim: index, size: long, step: long) -> unfold",
)
ops.declare(
    "view",
    "The elements of a contiguous tensor under other sizes. One size may be -1.",
    "(*out, x, sizes: sizes) -> view",
    styles=_BOTH,
)
ops.declare(
    "viewAs",
    "`view` with the sizes of `like`.",
    "(*out, x, like: AnyTensor) -> view_as",
    styles=_BOTH,
)
ops.declare(
    "expand",
    "Repeats dimensions of size 1 without copying: their stride becomes 0.",
    "(*out, x, sizes: integers) -> expand",
    styles=_BOTH,
)
ops.declare(
    "expandAs",
    "`expand` to the sizes of `like`.",
    "(*out, x, like: AnyTensor) -> expand_as",
    styles=_BOTH,
)
ops.declare(
    "squeeze",
    "Removes all dimensions of size 1, or only `dim`. A single element comes back as a number.",
    "(*out, x) -> indexing.squeeze",
    "(*out, x, dim: index) -> indexing.squeeze",
    styles=_BOTH,
    types=NUMERIC,
)
