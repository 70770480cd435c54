"""The data that a saved model learnt from, divided again as training divided it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveal.core.errors import FovealError
from foveal.core.masks import BACKGROUND
from foveal.data import TrainingSplit, read_dataset, training_split
from foveal.runtime.card import Card

RECORD_NAME = "export.json"
_RECORDS = ("run.json", RECORD_NAME)
_GIVE_DATA = "Give the model's labelled pictures with --data"


@dataclass(frozen=True)
class Origin:
    data: str
    val: str | None
    split: TrainingSplit

    def summary(self) -> dict[str, Any]:
        """Under the keys of a run's record, so that an export can be exported in turn."""
        return {"data": self.data, "settings": {"val": self.val}}


def find_origin(folder: Path, card: Card, data: str | Path | None, val: str | Path | None) -> Origin:
    """`data` and `val` replace those that the model's record names."""
    recorded_data, recorded_val = _recorded(folder)
    if data is None and recorded_data is None:
        raise FovealError(folder, "has no record of its data, on which an export is scored", _GIVE_DATA)
    if data is None and not Path(str(recorded_data)).exists():
        raise FovealError(folder, f"learnt from {recorded_data}, which is no longer there", _GIVE_DATA)
    data, val = str(data or recorded_data), str(val) if val else recorded_val
    dataset = read_dataset(data, card.task, ignore=card.ignore, sense=card.sense)
    split = training_split(dataset, val)
    # On other classes, any export would score the same as its source: nothing.
    names = {name for sample in split.val for name in sample.classes}
    if (names - {BACKGROUND} or {BACKGROUND}).isdisjoint(card.classes):
        raise FovealError(
            data, f"has none of the classes {', '.join(card.classes)} in validation", _GIVE_DATA
        )
    return Origin(str(Path(data).resolve()), val, split)


def _recorded(folder: Path) -> tuple[str | None, str | None]:
    for path in (folder / name for name in _RECORDS if (folder / name).is_file()):
        try:
            record = json.loads(path.read_bytes())
            return record["data"], record["settings"].get("val")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise FovealError(path, "is damaged", "Remove it, and give the data with --data") from error
    return None, None
