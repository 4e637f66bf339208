"""Matrix and vector products."""

from luatorch._ops.declare import OpTable

ops = OpTable("Matrix products", in_place=True, differentiable=True)

ops.declare("mm", "The matrix product.", "(*out, a~2D, b~2D) -> mm")
ops.declare("mv", "A matrix times a vector.", "(*out, a~2D, b~1D) -> mv")
ops.declare("ger", "The outer product of two vectors.", "(*out, a~1D, b~1D) -> ger")
ops.declare("bmm", "The matrix product of each a[i] and b[i].", "(*out, a~3D, b~3D) -> bmm")


def _accumulating(name: str, product: str, x: str, a: str, b: str) -> None:
    """In the method, a single number is always alpha."""
    operands = f"a~{a}, b~{b}"
    ops.declare(
        name,
        f"beta * x + alpha * {product}. With beta = 0, x is not read.",
        f"function (*out, beta: real = 1, x~{x}, alpha: real = 1, {operands}) -> {name}",
        f"method (!out~{x}, x~{x} = out, alpha: real = 1, {operands})"
        f" -> {name}(out, 1, x, alpha, a, b)",
        f"method (!out~{x}, beta: real, x~{x} = out, alpha: real, {operands}) -> {name}",
    )


_accumulating("addmm", "mm(a, b)", "2D", "2D", "2D")
_accumulating("addmv", "mv(a, b)", "1D", "2D", "1D")
_accumulating("addr", "ger(a, b)", "2D", "1D", "1D")
_accumulating("baddbmm", "bmm(a, b)", "3D", "3D", "3D")
_accumulating("addbmm", "the sum of bmm(a, b) over the batch", "2D", "3D", "3D")
