"""Where the lines and ticks of a plot fall. The `plot` macro draws them as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import NamedTuple


class Point(NamedTuple):
    x: float
    y: float
    error: float = 0.0


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Mapping[float, str]

    def place(self, value: float) -> float:
        """How far along the axis a value lies, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    lines: Mapping[str, Sequence[Point]]
    dots: bool = False


def number_axis(title: str, low: float, high: float) -> Axis:
    """An axis that covers a range in at most seven round steps."""
    if high - low < 1e-9:
        high = low + 1
    rough = (high - low) / 6
    power = 10.0 ** floor(log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    values = [step * count for count in range(floor(low / step), ceil(high / step) + 1)]
    return Axis(title, values[0], values[-1], {value: f"{value:,.8g}" for value in values})


def category_axis(title: str, names: Sequence[str]) -> Axis:
    """An axis with the names at 0, 1, 2 and so on."""
    return Axis(title, -0.4, len(names) - 0.6, dict(enumerate(names)))
