"""Results as text for people, or as JSON for programs."""

import json
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foveal.evaluation.evaluate import Evaluation
    from foveal.runtime.model import Prediction


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def warn(problem: str) -> None:
    tell(f"warning: {problem}")


def show_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, default=str), flush=True)


def show_metrics(title: str, metrics: Mapping[str, float]) -> None:
    print(f"{title}: " + "  ".join(f"{name} {value:.3f}" for name, value in metrics.items()))


def show_summary(summary: Mapping[str, Any]) -> None:
    splits = summary["splits"]
    print(f"{summary['format'].upper()} labels for the {summary['task']} task")
    totals = [[key, *(split[key] for split in splits.values())] for key in ("images", "objects")]
    by_class = [
        [f"  {name}", *(split["by_class"][name] for split in splits.values())] for name in summary["classes"]
    ]
    _show_table(["", *splits], totals + by_class)
    for problem in summary["problems"]:
        print("{severity}: {path}: {message}".format_map(problem))
    if not summary["problems"]:
        print("No problems found.")


def show_evaluation(evaluation: "Evaluation", *, as_json: bool = False) -> None:
    for problem in evaluation.problems:
        warn(problem)
    classes = {
        name: {"objects": score.objects, "ap50": score.ap50, "ap": score.ap}
        for name, score in evaluation.classes.items()
    }
    if as_json:
        show_json(vars(evaluation) | {"classes": classes})
        return
    _show_table(["class", "objects", "AP50", "AP"], [[name, *row.values()] for name, row in classes.items()])
    show_metrics(
        f"{evaluation.split}, {evaluation.images} pictures, {evaluation.protocol}", evaluation.metrics
    )


def show_prediction(prediction: "Prediction", *, as_json: bool) -> None:
    found, (height, width) = prediction.found, prediction.picture.shape[:2]
    if as_json:
        rows = zip(found.labels.tolist(), found.scores.tolist(), found.boxes.round(2).tolist(), strict=True)
        detections = [{"label": label, "score": score, "box": box} for label, score, box in rows]
        frame = {"source": prediction.source, "frame": 0, "width": width, "height": height}
        show_json(frame | {"detections": detections})
    else:
        counts = ", ".join(f"{count} {label}" for label, count in Counter(found.labels).most_common())
        print(f"{prediction.source}: {counts or 'nothing'}")


def _show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(title, justify="right" if number else "left") for number, title in enumerate(header))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row))
    Console(markup=False, highlight=False, emoji=False).print(table)
