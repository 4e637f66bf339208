"""Ops that compute each element on its own. Operands need equal element counts, not shapes."""

import math
from collections.abc import Callable
from typing import Any

from luatorch._native.elements import ALL, FLOATS, INT, LONG
from luatorch._ops import gradients
from luatorch._ops.declare import Operands, OpTable, Python
from luatorch._ops.gradients import flat, same

ops = OpTable("Elementwise arithmetic", in_place=True, differentiable=True)
comparisons = OpTable("Comparisons")
# What Torch7 lacks, or gives another meaning.
python_only = OpTable("Elementwise arithmetic in Python", styles=())


def _function(
    name: str,
    formula: str,
    gradient: Callable[..., Any] | None,
    aliases: str = "",
    operands: Operands | None = None,
    **options: Any,
) -> None:
    ops.declare(
        name,
        f"{formula}, of each element or of a number.",
        f"(*out, x = out) -> {name}",
        f"(x: real) -> scalar.evaluate('{name}', x)",
        python=gradient and Python(f"{name} {aliases}", gradient, operands=operands),
        **({"types": FLOATS} | options),
    )


def _pair(
    name: str, kernel: str, formula: str, python: Python | None = None, **options: Any
) -> None:
    """`name` takes a number as its second operand, and `c<name>` a tensor."""
    ops.declare(
        name,
        f"{formula}, for a number y.",
        f"(*out, x = out, y: real) -> {kernel}_scalar",
        **options,
    )
    form = f"(*out, x = out, y) -> {kernel}"
    ops.declare(f"c{name}", f"{formula}, element by element.", form, python=python, **options)


def _python(
    names: str, kernel: str, doc: str, *gradient: Callable[..., Any], operands: Operands = "floats"
) -> None:
    python = Python(names, *gradient, operands=operands)
    form = f"(*out, x, y) -> {kernel}" if len(gradient) != 1 else f"(*out, x) -> {kernel}"
    python_only.declare(python.names[0], doc, form, python=python)


ops.declare("zero", "Sets every element to 0.", "(!x) -> fill(x, 0)")
ops.declare("fill", "Sets every element to `value`.", "(!x, value: real) -> fill", types=ALL)
ops.declare(
    "add",
    "x + value, or x + scale * y.",
    "(*out, x = out, value: real) -> add_scalar",
    "(*out, x = out, scale: real = 1, y) -> add",
    python=Python("add", same, same),
)
ops.declare(
    "csub",
    "x - value, or x - scale * y.",
    "(*out, x = out, value: real) -> sub_scalar",
    "(*out, x = out, scale: real = 1, y) -> sub",
    python=Python("sub subtract", same, lambda g: -g, operands="signed"),
)
_pair("mul", "mul", "x * y", Python("mul multiply", lambda g, y: g * y, lambda g, x: g * x))
_pair(
    "div",
    "div",
    "x / y, rounded toward zero for integers",
    Python("true_divide", lambda g, y: g / y, lambda g, x, y: -g * (x / y / y), operands="floats"),
)
_pair(
    "fmod",
    "fmod",
    "The remainder of x / y that has the sign of x",
    Python("fmod", same, lambda g, x, y: -g * (x / y).trunc()),
)
_pair("mod", "fmod", "The remainder of x / y that has the sign of x")
_pair("remainder", "remainder", "The remainder of x / y that has the sign of y")
_pair("lshift", "lshift", "x * 2^y", differentiable=False)
_pair("rshift", "rshift", "x / 2^y, with integers shifted as unsigned", differentiable=False)
for _name, _words in {"and": "and", "or": "or", "xor": "exclusive or"}.items():
    _pair(
        f"bit{_name}",
        f"bit{_name}",
        f"The bitwise {_words} of integers x and y",
        Python(f"bitwise_{_name}", operands="integers"),
    )
ops.declare(
    "addcmul",
    "x + scale * y * z.",
    "(*out, x = out, scale: real = 1, y, z) -> addcmul",
    python=Python("addcmul", same, lambda g, z: g * z, lambda g, y: g * y),
)
ops.declare(
    "addcdiv",
    "x + scale * y / z.",
    "(*out, x = out, scale: real = 1, y, z) -> addcdiv",
    python=Python(
        "addcdiv", same, lambda g, z: g / z, lambda g, y, z: -g * (y / z / z), operands="floats"
    ),
)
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
ops.declare(
    "sign",
    "1, -1, or 0 for zero and NaN.",
    "(*out, x = out) -> sign",
    python=Python("sign sgn", flat),
)
ops.declare(
    "neg",
    "-x.",
    "(*out, x = out) -> neg",
    types=FLOATS,
    python=Python("neg negative", lambda g: -g, operands="signed"),
)
ops.declare(
    "cinv",
    "1 / x.",
    "(*out, x = out) -> reciprocal",
    types=FLOATS,
    python=Python("reciprocal", lambda g, out: -g * (out * out)),
)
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
    python=Python(
        "atan2 arctan2",
        lambda g, x, y: g * gradients.over_squared_radius(y, x),
        lambda g, x, y: -g * gradients.over_squared_radius(x, y),
    ),
)
ops.declare(
    "lerp",
    "x + weight * (y - x).",
    "(*out, x = out, y, weight: real) -> lerp",
    "(x: real, y: real, weight: real) -> scalar.lerp",
    types=FLOATS,
)
_function(
    "abs",
    "The absolute value",
    lambda g, x: g * x.sign(),
    "absolute",
    "signed",
    types=(INT, LONG, *FLOATS),
)
_function("exp", "e^x", lambda g, out: g * out)
_function("log", "The natural logarithm", lambda g, x: g / x)
_function("log1p", "log(1 + x), accurate near 0", lambda g, x: g / (x + 1))
_function("sqrt", "The square root", lambda g, out: g / (out * 2))
_function("rsqrt", "1 / sqrt(x)", lambda g, out: g * -0.5 * out**3)
_function("sigmoid", "1 / (1 + e^-x)", lambda g, out: g * (1 - out) * out)
_function("sin", "The sine", lambda g, x: g * x.cos())
_function("cos", "The cosine", lambda g, x: g * -x.sin())
_function("tan", "The tangent", lambda g, out: g * (out * out + 1))
_function("asin", "The arcsine", lambda g, x: g * (1 - x * x).rsqrt(), "arcsin")
_function("acos", "The arccosine", lambda g, x: g * -(1 - x * x).rsqrt(), "arccos")
_function("atan", "The arctangent", lambda g, x: g / (x * x + 1), "arctan")
_function("sinh", "The hyperbolic sine", lambda g, x: g * x.cosh())
_function("cosh", "The hyperbolic cosine", lambda g, x: g * x.sinh())
_function("tanh", "The hyperbolic tangent", lambda g, out: g * (1 - out * out))
_function("floor", "The nearest integer not above x", flat, operands="fractions")
_function("ceil", "The nearest integer not below x", flat, operands="fractions")
_function("round", "The nearest integer, with halves going away from zero", None)
_function("trunc", "The integer part", flat, "fix", "fractions")
_function("frac", "The fractional part, with the sign of x", same)

_RELATIONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "~="}
_SPELLED = {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "",
    "ne": "not_equal",
}
for _name, _symbol in _RELATIONS.items():
    comparisons.declare(
        _name,
        f"1 where x {_symbol} y, else 0. A number is first converted to the type of x.",
        f"(*out: ByteTensor, x, y: real) -> {_name}_scalar",
        f"(!out, x, y: real) -> {_name}_scalar",
        f"(*out: ByteTensor, x, y) -> {_name}",
        f"(!out, x, y) -> {_name}",
        python=Python(f"{_name} {_SPELLED[_name]}"),
    )
comparisons.declare("equal", "Whether the sizes and all elements are equal.", "(x, y) -> equal")

_python("expm1", "expm1", "e^x - 1, accurate near 0.", lambda g, out: g * (out + 1))
_python("exp2", "exp2", "2^x.", lambda g, out: g * out * math.log(2))
_python("log2", "log2", "The logarithm to base 2.", lambda g, x: g / (x * math.log(2)))
_python("log10", "log10", "The logarithm to base 10.", lambda g, x: g / (x * math.log(10)))
_python("asinh arcsinh", "asinh", "The inverse of sinh.", lambda g, x: g * (x * x + 1).rsqrt())
_python("acosh arccosh", "acosh", "The inverse of cosh.", lambda g, x: g * (x * x - 1).rsqrt())
_python("atanh arctanh", "atanh", "The inverse of tanh.", lambda g, x: g / (1 - x * x))
_python("erf", "erf", "The error function.", lambda g, x: g * gradients.bell(x))
_python("erfinv", "erfinv", "The inverse of erf.", lambda g, out: g / gradients.bell(out))
_python("erfc", "erfc", "1 - erf(x).", lambda g, x: g * -gradients.bell(x))
_python(
    "hypot",
    "hypot",
    "sqrt(x^2 + y^2).",
    lambda g, x, out: g * x / out,
    lambda g, y, out: g * y / out,
)
_python(
    "copysign",
    "copysign",
    "The magnitude of x with the sign of y.",
    lambda g, x, out: g * x.sign() * out.sign(),
    flat,
)
_python("_round", "round_to_even", "The nearest integer, or the even.", flat, operands="fractions")
_python("relu", "relu", "max(x, 0).", lambda g, out: g._where_positive(out), operands="signed")
_python(
    "_where_positive",
    "keep_where_positive",
    "0 where y <= 0, else x.",
    lambda g, y: g._where_positive(y),
    flat,
)
_python(
    "pow", "exact_pow", "x^y.", gradients.power_base, gradients.power_exponent, operands="numbers"
)
_python(
    "remainder",
    "modulo",
    "The remainder of x / y that has the sign of y.",
    same,
    lambda g, x, y: -g * (x // y),
    operands="numbers",
)
_python("floor_divide", "floor_divide", "x / y, rounded down.", flat, flat, operands="numbers")
_python("_trunc_divide", "trunc_divide", "x / y, rounded inward.", flat, flat, operands="numbers")
_python("bitwise_left_shift", "signed_lshift", "x << y.", operands="integers")
_python("bitwise_right_shift", "signed_rshift", "x >> y, keeping the sign.", operands="integers")
_python(
    "maximum",
    "maximum",
    "The larger of x and y; NaN where either is.",
    lambda g, x, y: gradients.shared(g, x < y, x == y),
    lambda g, x, y: gradients.shared(g, x > y, x == y),
    operands="numbers",
)
_python(
    "minimum",
    "minimum",
    "The smaller of x and y; NaN where either is.",
    lambda g, x, y: gradients.shared(g, x > y, x == y),
    lambda g, x, y: gradients.shared(g, x < y, x == y),
    operands="numbers",
)
_python(
    "clamp_min",
    "maximum",
    "x, raised to y where it is below.",
    lambda g, x, y: g.where(x >= y, 0),
    lambda g, x, y: g.where(x < y, 0),
    operands="limits",
)
_python(
    "clamp_max",
    "minimum",
    "x, lowered to y where it is above.",
    lambda g, x, y: g.where(x <= y, 0),
    lambda g, x, y: g.where(x > y, 0),
    operands="limits",
)
