"""Ops that pick elements by index, by mask or by a Lua function."""

from luatorch._ops.declare import OpTable

ops = OpTable("Indices and masks", styles=("method",), differentiable=True)
callbacks = OpTable("Applying a function", styles=("method",))
_BOTH = ("function", "method")
_AT = "dim: index, index: LongTensor"

ops.declare(
    "index",
    "A copy of the slices along `dim` that the vector `index` lists.",
    f"(*out, x, {_AT}) -> index_select(out, x, dim, index, 1)",
)
ops.declare(
    "indexCopy",
    "Copies slice i of `source` along `dim` to slice index[i] of `x`.",
    f"(!x, {_AT}, source) -> index_copy(x, dim, index, source, 1)",
)
ops.declare(
    "indexAdd",
    "Adds slice i of `source` along `dim` to slice index[i] of `x`.",
    f"(!x, {_AT}, source) -> index_add(x, dim, index, source, 1)",
)
ops.declare(
    "indexFill",
    "Fills the slices along `dim` that the vector `index` lists.",
    f"(!x, {_AT}, value: real) -> index_fill(x, dim, index, value, 1)",
)
ops.declare(
    "gather",
    "Picks elements along `dim`: for dim 2, out[i][j] = x[i][index[i][j]].",
    f"(*out, x, {_AT}) -> gather(out, x, dim, index, 1)",
    styles=_BOTH,
)
ops.declare(
    "scatter",
    "Places elements along `dim`: for dim 2, x[i][index[i][j]] = source[i][j], or `value`.",
    f"(!x, {_AT}, source) -> scatter(x, dim, index, source, 1)",
    f"(!x, {_AT}, value: real) -> scatter_fill(x, dim, index, value, 1)",
    styles=_BOTH,
)
ops.declare(
    "maskedSelect",
    "A vector of the elements where `mask` is 1.",
    "(*out, x, mask: ByteTensor) -> masked_select",
)
ops.declare(
    "maskedFill",
    "Sets the elements where `mask` is 1.",
    "(!x, mask: ByteTensor, value: real) -> masked_fill",
)
ops.declare(
    "maskedCopy",
    "Copies the leading elements of `source` to the places where `mask` is 1.",
    "(!x, mask: ByteTensor, source) -> masked_copy",
)
ops.declare(
    "nonzero",
    "A matrix with one row of indices for each element that is not 0.",
    "(*out: LongTensor, x) -> nonzero(out, x, 1)",
    differentiable=False,
    styles=_BOTH,
)

_REPLACES = "for each element in row-major order. A number that `f` returns replaces x's."
callbacks.declare("apply", f"Calls f(x) {_REPLACES}", "(!x, f: any) -> apply.each(f, x)")
callbacks.declare("map", f"Calls f(x, y) {_REPLACES}", "(!x, y, f: any) -> apply.each(f, x, y)")
callbacks.declare(
    "map2", f"Calls f(x, y, z) {_REPLACES}", "(!x, y, z, f: any) -> apply.each(f, x, y, z)"
)
