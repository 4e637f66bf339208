"""Ops that reduce a whole tensor to a number, or one dimension to size 1."""

from luatorch._native.elements import BYTE, FLOATS
from luatorch._ops.declare import OpTable

ops = OpTable("Reductions", differentiable=True)

for _name, _what in (("sum", "sum"), ("prod", "product"), ("mean", "mean")):
    ops.declare(
        _name,
        f"The {_what} of all elements, or along `dim`.",
        f"(x) -> {_name}_all",
        f"(*out, x, dim: index) -> {_name}",
        **({"types": FLOATS} if _name == "mean" else {}),
    )
for _name, _what in (("max", "largest"), ("min", "smallest")):
    ops.declare(
        _name,
        f"The {_what} element; along `dim`, those elements and their first indices. NaN wins.",
        f"(x) -> {_name}_all",
        f"(*out, *indices: LongTensor, x, dim: index) -> {_name}(out, indices, x, dim, 1)",
    )
for _name, _what, _root in (("var", "variance", "false"), ("std", "standard deviation", "true")):
    ops.declare(
        _name,
        f"The {_what} of all elements, or along `dim`, with the divisor n if `biased`, else n - 1.",
        f"(x, biased: boolean = false) -> variance_all(x, biased, {_root})",
        f"(*out, x, dim: index, biased: boolean = false) -> variance(out, x, dim, biased, {_root})",
        types=FLOATS,
    )
ops.declare(
    "norm",
    "The p-norm of all elements, or along `dim`. For p = 0, the count of those that are not 0.",
    "(x, p: real = 2) -> norm_all",
    "(*out, x, p: real, dim: index) -> norm",
    types=FLOATS,
)
ops.declare("dist", "The p-norm of x - y.", "(x, y, p: real = 2) -> dist", types=FLOATS)
ops.declare("dot", "The sum of x * y over all elements, whatever the shapes.", "(x, y) -> dot")
ops.declare("all", "Whether no element is 0.", "(x) -> all", types=(BYTE,), differentiable=False)
ops.declare(
    "any", "Whether some element is not 0.", "(x) -> any", types=(BYTE,), differentiable=False
)
