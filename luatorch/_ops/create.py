"""Ops that make a tensor from numbers, or from copies of other tensors."""

from luatorch._native.elements import ALL, FLOATS
from luatorch._ops.declare import OpTable

ops = OpTable("Making tensors", in_place=True)
copies = OpTable("Joining, splitting and repeating", differentiable=True)

ops.declare("zeros", "A tensor of zeros.", "(*out, sizes: sizes) -> filled(out, sizes, 0)")
ops.declare("ones", "A tensor of ones.", "(*out, sizes: sizes) -> filled(out, sizes, 1)")
ops.declare(
    "eye",
    "The identity matrix; square unless `columns` is given.",
    "(*out, rows: long, columns: long = 0) -> eye",
)
ops.declare(
    "range",
    "first, first + step, and so on, as far as `last`.",
    "(*out, first: accreal, last: accreal, step: accreal = 1) -> range",
)
ops.declare(
    "linspace",
    "`count` evenly spaced numbers from `first` to `last`.",
    "(*out, first: real, last: real, count: long = 100) -> linspace",
    types=FLOATS,
)
ops.declare(
    "logspace",
    "10 to the power of `count` evenly spaced numbers from `first` to `last`.",
    "(*out, first: real, last: real, count: long = 100) -> logspace",
    types=FLOATS,
)

copies.declare(
    "reshape", "A copy of the elements under other sizes.", "(*out, x, sizes: sizes) -> reshape"
)
copies.declare(
    "repeatTensor",
    "Copies of `x` side by side, so many along each dimension. Further counts add leading "
    "dimensions.",
    "(*out, x, counts: integers) -> repeat",
    types=ALL,
)
copies.declare(
    "cat",
    "Joins tensors along `dim`, by default the last. Empty tensors are left out, and missing "
    "trailing dimensions count as size 1.",
    "(*out, x, y, dim: index = -1) -> cat_pair",
    "(*out, parts: tensors, dim: index = -1) -> cat",
)
copies.declare(
    "split",
    "A list of views, each of `size` slices along `dim`; the last may have fewer.",
    "(list: table = nil, x, size: long, dim: index = 1) -> lists.split",
    types=ALL,
)
copies.declare(
    "chunk",
    "`split` into at most `count` views.",
    "(list: table = nil, x, count: long, dim: index = 1) -> lists.chunk",
    types=ALL,
)
copies.declare(
    "totable",
    "The elements as nested lists.",
    "(x) -> lists.totable",
    "function (s: AnyStorage) -> storage.totable",
    differentiable=False,
    types=ALL,
)
