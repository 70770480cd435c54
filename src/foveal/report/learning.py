"""Sections on how learning went, for the runs that ask for them: the range test, and every checkpoint."""

import math

from foveal.core.history import RangeTest, RunRecord
from foveal.report.charts import line_chart
from foveal.report.markup import Section, render
from foveal.report.page import METRICS

_METRICS_SHOWN = 2


def range_test_section(found: RangeTest, usual: float) -> Section:
    points = [(math.log10(rate), loss) for rate, loss in zip(found.rates, found.losses, strict=True)]
    chart = line_chart(
        {"smoothed loss": points}, title="Loss against rate", x_label="log₁₀ of the learning rate"
    )
    lead = (
        f"The rate rose over {len(points)} steps, which were then undone. A tenth of the rate with the "
        f"lowest loss is {found.suggested:g}; this model's usual rate is {usual:g}."
    )
    return Section("Range test", render("charts.html", lead=lead, charts=[chart]))


def checkpoint_sections(record: RunRecord) -> list[Section]:
    """None unless the checkpoints were scored on training pictures."""
    if not (scored := [each for each in record.milestones if each.training_metrics]):
        return []
    charts = [
        line_chart(
            {
                "training": [(each.epoch, each.training_metrics[key]) for each in scored],
                "validation": [(each.epoch, each.metrics[key]) for each in scored],
            },
            title=METRICS[key].label,
            x_label="Epochs",
        )
        for key in [key for key in METRICS if key in record.metrics][:_METRICS_SHOWN]
    ]
    lead = (
        "Each checkpoint, scored on training pictures as they are, and on validation. A low training score "
        "points to the labels or the model; a wide gap, to too few pictures."
    )
    return [Section("Checkpoints", render("charts.html", lead=lead, charts=charts))]
