"""A step length that meets the strong Wolfe conditions.

This is Nocedal and Wright, Numerical Optimization (2006), algorithms 3.5 and 3.6. The constants and
safeguards are those that give PyTorch's steps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from luatorch._tensor import Tensor

_DECREASE, _CURVATURE, _NARROWEST = 1e-4, 0.9, 1e-9


class Point(NamedTuple):
    """The loss at some distance along the direction."""

    step: float
    loss: float
    slope: float
    gradient: Tensor


def _cubic_minimum(a: Point, b: Point, least: float, most: float) -> float:
    """Of the cubic through two points (equation 3.59), or the middle if it has none."""
    left, right = sorted((a, b), key=lambda point: point.step)
    width = right.step - left.step
    try:
        bend = left.slope + right.slope - 3 * (right.loss - left.loss) / width
        root = math.sqrt(bend * bend - left.slope * right.slope)
        share = (right.slope + root - bend) / (right.slope - left.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        share = math.nan
    return (
        (least + most) / 2
        if math.isnan(share)
        else min(max(right.step - width * share, least), most)
    )


@dataclass
class LineSearch:
    """`spare` trials may follow the first. `reach` is the direction's largest element."""

    probe: Callable[[float], Point]
    origin: Point
    spare: int
    reach: float

    def _is_too_high(self, point: Point) -> bool:
        return not point.loss <= self.origin.loss + _DECREASE * point.step * self.origin.slope

    def _is_flat(self, point: Point) -> bool:
        return abs(point.slope) <= -_CURVATURE * self.origin.slope

    def run(self, first_step: float) -> Point:
        """Goes further and further, until a minimum lies between two trials."""
        last, point = self.origin, self.probe(first_step)
        for trial in range(self.spare):
            has_risen = self._is_too_high(point) or (trial > 1 and point.loss >= last.loss)
            if not has_risen and self._is_flat(point):
                return point
            if has_risen or point.slope >= 0:
                return self._narrow(last, point, self.spare - trial)
            limits = point.step + (point.step - last.step) / 100, 10 * point.step
            last, point = point, self.probe(_cubic_minimum(last, point, *limits))
        return point if point.loss < self.origin.loss else self.origin

    def _narrow(self, best: Point, other: Point, trials: int) -> Point:
        if other.loss < best.loss:
            best, other = other, best
        was_at_edge = False
        for _ in range(trials):
            least, most = sorted((best.step, other.step))
            if (most - least) * self.reach < _NARROWEST:
                break
            step = _cubic_minimum(best, other, least, most)
            inside = min(max(step, least + (most - least) / 10), most - (most - least) / 10)
            # A trial may lie near an end, but not on it, and not twice running.
            was_at_edge = step != inside and least < step < most and not was_at_edge
            point = self.probe(step if was_at_edge else inside)
            if self._is_too_high(point) or point.loss >= best.loss:
                best, other = (point, best) if point.loss < best.loss else (best, point)
            elif self._is_flat(point):
                return point
            else:
                best, other = point, best if point.slope * (other.step - best.step) >= 0 else other
        return best
