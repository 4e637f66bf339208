"""What a figure shows. Nothing here needs matplotlib."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

Limits = tuple[float | None, float | None]


@dataclass(frozen=True)
class Series:
    kind: str  # "curve", "image", "surface" or "scatter3"
    name: str
    style: str
    arrays: tuple[NDArray[Any], ...]


@dataclass
class Axis:
    label: str = ""
    limits: Limits = (None, None)
    logarithmic: bool = False
    ticks: list[tuple[str, float]] | None = None


@dataclass
class Plot:
    """As in gnuplot, the settings outlast the series."""

    series: list[Series] = field(default_factory=list)
    axes: dict[str, Axis] = field(default_factory=lambda: {name: Axis() for name in "xyz"})
    title: str = ""
    grid: bool = False
    equal_scales: bool = False
    legend: str | None = "best"  # one of matplotlib's locations
    size: tuple[int, int] = (1024, 768)

    def move_legend(self, words: list[str]) -> None:
        across = next((word for word in words if word in ("left", "right", "center")), "right")
        down = "lower" if "bottom" in words else "center" if "middle" in words else "upper"
        self.legend = "center" if across == down else f"{down} {across}"
