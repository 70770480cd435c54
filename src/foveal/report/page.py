"""The page that every task shares: scores, learning curves, choices, time and problems."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from foveal.core.history import RunRecord
from foveal.report.charts import line_chart
from foveal.report.markup import Section, render, save


class Metric(NamedTuple):
    label: str
    meaning: str = ""


# A run's metrics appear in this order, and the first is its headline. Any others follow under their keys.
METRICS = {
    "accuracy": Metric("Accuracy", "Pictures given the right class"),
    "mean_iou": Metric("Mean IoU", "Of the largest object's box"),
    "corner_error_px": Metric("Corner error", "In pixels of 224"),
    "accuracy_per_object": Metric("By object", "With its views pooled"),
    "accuracy_per_class": Metric("By class", "Each class counting the same"),
    "map50": Metric("AP50", "Mean average precision at IoU 0.5"),
    "map": Metric("AP", "Over IoU 0.5 to 0.95"),
    "map75": Metric("AP75", "Tight boxes: IoU 0.75"),
    "map_small": Metric("AP small", "Objects under 32² px"),
    "map_medium": Metric("AP medium", "32² to 96² px"),
    "map_large": Metric("AP large", "Over 96² px"),
    "recall": Metric("Average recall", "At any score"),
    "miou": Metric("mIoU", "Mean intersection over union"),
    "pixel_accuracy": Metric("Pixel accuracy", "Labelled pixels given the right class"),
}
_CURVES_SHOWN = 2


def write_report(path: Path, record: RunRecord, sections: Sequence[Section]) -> None:
    """Write the page for a run, with its task's `sections` after the learning curves."""
    metrics = {key: metric for key, metric in METRICS.items() if key in record.metrics}
    metrics |= {key: Metric(key) for key in record.metrics if key not in METRICS}
    page = render(
        "page.html",
        record=record,
        metrics=metrics,
        curves=_learning_curves(record, dict(list(metrics.items())[:_CURVES_SHOWN])),
        sections=sections,
    )
    save(path, page)


def _learning_curves(record: RunRecord, metrics: dict[str, Metric]) -> list[Markup]:
    long = any(milestone.seconds > 120 for milestone in record.milestones)
    unit, unit_s = ("Minutes", 60) if long else ("Seconds", 1)
    scores: dict[str, list[tuple[float, float]]] = {}
    losses: dict[str, list[tuple[float, float]]] = {}
    for milestone in record.milestones:
        time = milestone.seconds / unit_s
        for key, metric in metrics.items():
            if key in milestone.metrics:
                scores.setdefault(metric.label, []).append((time, milestone.metrics[key]))
        for name, loss in milestone.losses.items():
            losses.setdefault(name, []).append((time, loss))
    return [
        line_chart(lines, title=title, x_label=f"{unit} from the start")
        for title, lines in {"Validation score": scores, "Training loss": losses}.items()
        if lines
    ]
