"""The gradient rules of elementwise ops that are shared, or need more than a line.

They use only the methods of their arguments, so that declarations load without the Tensor class.
"""

import math
from typing import Any


def same(g: Any) -> Any:
    return g


def flat(g: Any) -> Any:
    """For a function that is constant between its steps."""
    return g.new_zeros(g.shape)


def shared(g: Any, lost: Any, tied: Any) -> Any:
    """An operand's part in a maximum or minimum: a tie gives each operand half."""
    return (g / 2).where(tied, g).masked_fill(lost, 0)


def bell(x: Any) -> Any:
    return (-x * x).exp() * (2 / math.sqrt(math.pi))


def over_squared_radius(a: Any, b: Any) -> Any:
    """a / (a^2 + b^2), and 0 at the origin."""
    squared = a * a + b * b
    return a / squared.masked_fill(squared == 0, 1)


def power_base(g: Any, x: Any, y: Any) -> Any:
    """x^0 is constant, even at x = 0."""
    if isinstance(y, int | float):
        return flat(g) if y == 0 else g * ((x if y == 2 else x ** (y - 1)) * y)
    return (g * (y * x ** (y - 1))).where(y != 0, 0)


def power_exponent(g: Any, x: Any, y: Any, out: Any) -> Any:
    """0^y is taken as constant for y >= 0."""
    return g * (out * x.log()).masked_fill((x == 0) & (y >= 0), 0)
