"""Random numbers. A seed gives the same stream as in Torch7."""

from luatorch._native.elements import FLOATS, NUMERIC
from luatorch._ops.declare import OpTable

ops = OpTable("Random numbers", types=FLOATS)


def _distribution(name: str, kernel: str, what: str, parameters: str) -> None:
    ops.declare(
        name,
        f"Fills a tensor from {what}, or returns one such number.",
        f"(g: Generator, {parameters.replace('real', 'double')}) -> {kernel}_number",
        f"(!x, g: Generator, {parameters}) -> {kernel}",
    )


_distribution("uniform", "uniform", "the interval [low, high)", "low: real = 0, high: real = 1")
_distribution("normal", "normal", "a normal distribution", "mean: real = 0, std: real = 1")
_distribution("logNormal", "log_normal", "e^normal(mean, std)", "mean: real = 1, std: real = 2")
_distribution("cauchy", "cauchy", "a Cauchy distribution", "median: real = 0, scale: real = 1")
_distribution("exponential", "exponential", "an exponential distribution", "rate: real")
ops.declare(
    "geometric",
    "Fills a tensor with integers i >= 1 of probability (1 - p) p^(i - 1), or returns one.",
    "(g: Generator, p: double) -> geometric_number",
    "(!x, g: Generator, p: double) -> geometric",
    types=NUMERIC,
)
ops.declare(
    "bernoulli",
    "Fills a tensor with 1 at probability p and 0 otherwise, or returns one such number.",
    "(g: Generator, p: double = 0.5) -> bernoulli_number",
    "(!x, g: Generator, p: double = 0.5) -> bernoulli",
    "(!x, g: Generator, p: FloatTensor) -> bernoulli_each",
    "(!x, g: Generator, p: DoubleTensor) -> bernoulli_each",
    types=NUMERIC,
)
ops.declare(
    "random",
    "Fills a tensor with integers from `low`, or 1, to `high`, or returns one. With no bounds, "
    "32 random bits, or as many as the type holds.",
    "(g: Generator, low: long, high: long) -> integer_number",
    "(g: Generator, high: long) -> integer_number(g, 1, high)",
    "(g: Generator) -> integer_number(g, 0, 0xffffffff)",
    "(!x, g: Generator, low: long, high: long) -> integers",
    "(!x, g: Generator, high: long) -> integers(x, g, 1, high)",
    "(!x, g: Generator) -> any_integers",
    types=NUMERIC,
)
ops.declare(
    "rand",
    "Uniform numbers in [0, 1).",
    "(*out, g: Generator, sizes: sizes) -> rand",
    in_place=True,
)
ops.declare(
    "randn",
    "Standard normal numbers.",
    "(*out, g: Generator, sizes: sizes) -> randn",
    in_place=True,
)
ops.declare(
    "randperm",
    "The integers from 1 to `n` in random order.",
    "(*out, g: Generator, n: long) -> randperm(out, g, n, 1)",
    types=NUMERIC,
    in_place=True,
)
ops.declare(
    "multinomial",
    "`n` indices, drawn in proportion to a vector of weights, or to each row of a matrix.",
    "(*out: LongTensor, g: Generator, weights, n: int, replacement: boolean = false)"
    " -> multinomial(out, g, weights, n, replacement, 1)",
    in_place=True,
)
