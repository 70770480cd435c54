"""Charts as inline SVG. The browser sets their text, so they cost no time and show any script."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from foveal.report.markup import render


def line_chart(lines: Mapping[str, Sequence[tuple[float, float]]], *, title: str, x_label: str) -> Markup:
    """A line of (x, y) points for each name, on axes that include 0. A point that isn't finite is noted."""
    finite = {name: [(x, y) for x, y in points if math.isfinite(y)] for name, points in lines.items()}
    points = [point for line in finite.values() for point in line]
    return render(
        "line_chart.html",
        title=title,
        x_label=x_label,
        lines=finite,
        x_ticks=ticks([x for x, _ in points]),
        y_ticks=ticks([y for _, y in points]),
        left_out=sum(map(len, lines.values())) - len(points),
    )


def histogram(counts: Mapping[str, int], *, title: str, x_label: str) -> Markup:
    """A bar for each of a dozen or so bins, by its label."""
    y_ticks = ticks([5, *counts.values()])  # from 5 up, every tick is a whole number
    return render("histogram.html", title=title, x_label=x_label, counts=counts, y_ticks=y_ticks)


def ticks(values: Sequence[float]) -> list[float]:
    """A few round numbers, evenly spaced, that span 0 and all of `values`."""
    low, high = min([0, *values]), max([0, *values])
    if low == high:
        return [0, 1]
    least = (high - low) / 5
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
