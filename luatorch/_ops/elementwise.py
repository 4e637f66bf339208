"""Ops that compute each element on its own. Operands need equal element counts, not shapes."""

from typing import Any

from luatorch._native.elements import FLOATS, INT, LONG
from luatorch._ops.declare import OpTable

ops = OpTable("Elementwise arithmetic", in_place=True)
comparisons = OpTable("Comparisons")


def _function(name: str, formula: str, **options: Any) -> None:
    ops.declare(
        name,
        f"{formula}, of each element or of a number.",
        f"(*out, x = out) -> {name}",
        f"(x: real) -> scalar.evaluate('{name}', x)",
        **({"types": FLOATS} | options),
    )


def _pair(name: str, kernel: str, formula: str) -> None:
    """`name` takes a number as its second operand, and `c<name>` a tensor."""
    ops.declare(name, f"{formula}, for a number y.", f"(*out, x = out, y: real) -> {kernel}_scalar")
    ops.declare(f"c{name}", f"{formula}, element by element.", f"(*out, x = out, y) -> {kernel}")


ops.declare("zero", "Sets every element to 0.", "(!x) -> fill(x, 0)")
ops.declare("fill", "Sets every element to `value`.", "(!x, value: real) -> fill")
ops.declare(
    "add",
    "x + value, or x + scale * y.",
    "(*out, x = out, value: real) -> add_scalar",
    "(*out, x = out, scale: real = 1, y) -> add",
)
ops.declare(
    "csub",
    "x - value, or x - scale * y.",
    "(*out, x = out, value: real) -> sub_scalar",
    "(*out, x = out, scale: real = 1, y) -> sub",
)
_pair("mul", "mul", "x * y")
_pair("div", "div", "x / y, rounded toward zero for integers")
_pair("fmod", "fmod", "The remainder of x / y that has the sign of x")
_pair("mod", "fmod", "The remainder of x / y that has the sign of x")
_pair("remainder", "remainder", "The remainder of x / y that has the sign of y")
_pair("lshift", "lshift", "x * 2^y")
_pair("rshift", "rshift", "x / 2^y, with integers shifted as unsigned")
_pair("bitand", "bitand", "The bitwise and of integers x and y")
_pair("bitor", "bitor", "The bitwise or of integers x and y")
_pair("bitxor", "bitxor", "The bitwise exclusive or of integers x and y")
ops.declare("addcmul", "x + scale * y * z.", "(*out, x = out, scale: real = 1, y, z) -> addcmul")
ops.declare("addcdiv", "x + scale * y / z.", "(*out, x = out, scale: real = 1, y, z) -> addcdiv")
ops.declare(
    "cmax",
    "The larger of x and y; y where either is NaN.",
    "(*out, x = out, y) -> larger",
    "(*out, x = out, y: real) -> larger_scalar",
)
ops.declare(
    "cmin",
    "The smaller of x and y; y where either is NaN.",
    "(*out, x = out, y) -> smaller",
    "(*out, x = out, y: real) -> smaller_scalar",
)
ops.declare("clamp", "x limited to [low, high].", "(*out, x = out, low: real, high: real) -> clamp")
ops.declare("sign", "1, -1, or 0 for zero and NaN.", "(*out, x = out) -> sign")
ops.declare("neg", "-x.", "(*out, x = out) -> neg", types=FLOATS)
ops.declare("cinv", "1 / x.", "(*out, x = out) -> reciprocal", types=FLOATS)
ops.declare(
    "pow",
    "x^exponent, or base^x.",
    "(*out, x = out, exponent: real) -> pow_scalar",
    "(*out, base: real, x = out) -> scalar_pow(out, x, base)",
    "(base: real, exponent: real) -> scalar.evaluate('cpow', base, exponent)",
    types=FLOATS,
)
ops.declare("cpow", "x^y, element by element.", "(*out, x = out, y) -> pow")
ops.declare(
    "atan2",
    "The angle of the point (x, y), in radians.",
    "(*out, y = out, x) -> atan2",
    "(y: real, x: real) -> scalar.evaluate('atan2', y, x)",
    types=FLOATS,
)
ops.declare(
    "lerp",
    "x + weight * (y - x).",
    "(*out, x = out, y, weight: real) -> lerp",
    "(x: real, y: real, weight: real) -> scalar.lerp",
    types=FLOATS,
)
_function("abs", "The absolute value", types=(INT, LONG, *FLOATS))
_function("exp", "e^x")
_function("log", "The natural logarithm")
_function("log1p", "log(1 + x), accurate near 0")
_function("sqrt", "The square root")
_function("rsqrt", "1 / sqrt(x)")
_function("sigmoid", "1 / (1 + e^-x)")
_function("sin", "The sine")
_function("cos", "The cosine")
_function("tan", "The tangent")
_function("asin", "The arcsine")
_function("acos", "The arccosine")
_function("atan", "The arctangent")
_function("sinh", "The hyperbolic sine")
_function("cosh", "The hyperbolic cosine")
_function("tanh", "The hyperbolic tangent")
_function("floor", "The nearest integer not above x")
_function("ceil", "The nearest integer not below x")
_function("round", "The nearest integer, with halves going away from zero")
_function("trunc", "The integer part")
_function("frac", "The fractional part, with the sign of x")

_RELATIONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "~="}
for _name, _symbol in _RELATIONS.items():
    comparisons.declare(
        _name,
        f"1 where x {_symbol} y, else 0. A number is first converted to the type of x.",
        f"(*out: ByteTensor, x, y: real) -> {_name}_scalar",
        f"(!out, x, y: real) -> {_name}_scalar",
        f"(*out: ByteTensor, x, y) -> {_name}",
        f"(!out, x, y) -> {_name}",
    )
comparisons.declare("equal", "Whether the sizes and all elements are equal.", "(x, y) -> equal")
