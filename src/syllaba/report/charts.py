"""Axis ticks and point positions of plots. The HTML templates draw them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from syllaba.report.sections import Plot

MAX_TICK_INTERVALS = 6


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[float]
    is_log: bool = False

    def get_position(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end."""
        if self.is_log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def get_labels(self) -> list[tuple[float, str]]:
        return [(self.get_position(tick), _format_tick(tick)) for tick in self.ticks]


def _format_tick(value: float) -> str:
    size, suffix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e4 else (1, "")
    return f"{value / size:,.10g}{suffix}".replace("-", "−")


def build_linear_axis(values: Sequence[float]) -> Axis:
    """Put ticks at round numbers, from below the minimum to above the maximum."""
    low, high = min(values), max(values)
    if math.isclose(low, high, abs_tol=1e-9):
        margin = max(abs(low) / 10, 1)
        low, high = low - margin, high + margin
    min_step = (high - low) / MAX_TICK_INTERVALS
    if all(value == int(value) for value in values):
        min_step = max(min_step, 1)
    power = 10.0 ** math.floor(math.log10(min_step))
    step = next(
        power * multiplier for multiplier in (1, 2, 5, 10) if power * multiplier >= min_step
    )
    ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
    return Axis(ticks[0], ticks[-1], ticks)


def build_log_axis(values: Sequence[float]) -> Axis:
    """Fall back to a linear axis if `values` are not positive or span under a factor of 5."""
    low, high = min(values), max(values)
    if low <= 0 or high < 5 * low:
        return build_linear_axis(values)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (1, 2, 5) if high <= 200 * low else (1,)
    ticks = [
        tick
        for n in powers
        for multiplier in steps
        if low <= (tick := multiplier * 10.0**n) <= high
    ]
    return Axis(low, high, ticks[:: math.ceil(len(ticks) / 8)], is_log=True)


@dataclass(frozen=True)
class Chart:
    plot: Plot
    x: Axis
    y: Axis
    # The finite points, sorted by x.
    lines: dict[str, list[tuple[float, float]]]


def build_chart(plot: Plot) -> Chart | None:
    lines = {
        name: sorted((x, y) for x, y in points if math.isfinite(x) and math.isfinite(y))
        for name, points in plot.lines.items()
    }
    if not any(lines.values()):
        return None
    xs, ys = zip(*(point for points in lines.values() for point in points), strict=True)
    return Chart(
        plot,
        (build_log_axis if plot.log_x else build_linear_axis)(xs),
        build_linear_axis(ys),
        lines,
    )
