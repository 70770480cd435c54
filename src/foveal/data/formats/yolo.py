"""YOLO: a text file a picture, a row an object, in fractions of its sides. Ultralytics and Darknet."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import yaml

from foveal.core.boxes import Floats, sides
from foveal.core.errors import FovealError
from foveal.core.naming import is_split, role, split_in
from foveal.core.results import Objects
from foveal.data.dataset import Sample
from foveal.data.findings import Findings
from foveal.data.folder import Folder, absolute, children, list_file
from foveal.data.labelling import Entry, Labelling, Listing
from foveal.data.parsing import peek, read_lines, read_paths, read_yaml
from foveal.data.regions.class_lists import numbered_names
from foveal.data.regions.shapes import Polygons
from foveal.data.regions.tracing import joined, rings, with_shapes
from foveal.data.writing import UNSPLIT, Writer, write_lines

_DESCRIPTIONS = (".yaml", ".yml", ".data")
SUFFIXES: tuple[str, ...] = (*_DESCRIPTIONS, ".names", ".txt")
EXPECTED = "YOLO .txt files"
HAS_SHAPES = True
ONE_A_PICTURE = True

_ROW = re.compile(rb"^\W*\d[\d.]*([ \t,;]+[-+.\deE]+){4}", re.MULTILINE)
_ROW_OF_FRACTIONS = re.compile(rb"^\W*\d+(\.0*)?([ \t,;]+-?(\d?[.,]\d+|[01]\b)([eE]-\d+)?){4}")
_NAME_FILES = ("classes.txt", "_classes.txt", "labels.txt", "names.txt", "_darknet.labels")
_STAND_INS = "stand_ins"  # the splits that are written only because Ultralytics needs them
_LARGEST_FRACTION = 2  # a box may reach past the edge, but beyond this the numbers are pixels


def find(folder: Folder) -> list[Path]:
    descriptions = [path for path in _descriptions(folder) if path.is_relative_to(folder.scope)]
    declared = [
        _homes(place, folder) if place else [] for path in descriptions for *_, place in _places(path)
    ]
    homes = [home for homes in declared for home in homes]
    for home in homes:
        if not home.is_relative_to(folder.scope):
            folder.include(home)
    texts = [
        path
        for path in folder.files(".txt")
        if path.name.lower() not in _NAME_FILES and "ImageSets" not in path.parts
    ]
    if folder.given in descriptions and all(declared):  # other sets may lie beside this file
        within = set(homes)
        texts = [path for path in texts if within.intersection(path.parents)] or texts
    named = set(folder.named_like_pictures(texts))
    files = [path for path in texts if path in named or _starts_with(_ROW_OF_FRACTIONS, path)]
    return files if (descriptions and named) or any(_starts_with(_ROW, path) for path in files) else []


def described_classes(folder: Folder) -> set[str]:
    """The classes that the set's description names, if it has one."""
    return {
        name
        for path in _descriptions(folder)
        for name in _declared_names(path, _settings(path)["names"]).values()
    }


def read(files: list[Path], folder: Folder, findings: Findings) -> Labelling:
    descriptions = _descriptions(folder)
    if any(
        _settings(path) != _settings(descriptions[0]) or path.parent != descriptions[0].parent
        for path in descriptions[1:]
    ):
        cause = f"holds several descriptions: {', '.join(map(str, descriptions))}"
        raise FovealError(folder.given, cause, "Pass one of them")
    description = descriptions[0] if descriptions else None
    settings = _settings(description) if description else {}
    declared = _declared_names(description, settings["names"]) if description else {}
    limit = [folder.scope, *folder.enclosing()][-1]

    @cache
    def names_for(directory: Path) -> dict[int, str]:
        """The nearest list of names: labelling tools leave one in each folder, each in its own order."""
        for path in children(directory):
            if path.name.lower() in _NAME_FILES or path.name.lower().endswith(".names"):
                return _listed_names(path)
        return names_for(directory.parent) if limit in directory.parents else {}

    entries: list[Entry] = []
    classes: dict[str, None] = {}
    for path in files:
        names = declared or names_for(path.parent)
        classes |= dict.fromkeys(names.values())
        with findings.label_file():
            entries.append(_entry(path, names, keypoints="kpt_shape" in settings))
    listings = list(_listings(description, folder, findings)) if description else []
    return Labelling(entries, list(classes), listings or folder.listings(), description)


class YoloWriter(Writer):
    """Ultralytics' layout. It can't mix boxes with polygons, so the task decides which a set has."""

    def label(self, sample: Sample) -> None:
        sample = with_shapes(sample, self)
        self.lose("difficult objects become ordinary ones", sample.objects.difficult.sum())
        rows = self._polygons(sample) if self.segments else self._boxes(sample)
        lines = (f"{self.ids[label]} {' '.join(f'{value:.6f}' for value in row.flat)}" for label, row in rows)
        write_lines(self.mirror(sample.path, "labels", ".txt"), lines)

    def finish(self) -> None:
        places: dict[str, str] = {}
        for split in self.splits:
            if is_listed := self.overlaps(split):
                self.write_list(split)
            key = purpose if (purpose := role(split)) and purpose not in places else split
            places[key] = f"{split}.txt" if is_listed else self.home(split).as_posix()
        if self.splits.keys() == {UNSPLIT}:
            write_lines(self.root / "labels" / _NAME_FILES[0], self.ids)  # where labelImg looks
        # The test split never stands in.
        learnt = places.get("train") or places.get("trainval") or places.pop(UNSPLIT, "")
        stand_ins = {key: learnt for key in ("train", "val") if key not in places}
        if stand_ins.get("val"):
            self.lose("data.yaml has no validation split, so Ultralytics validates on the training pictures")
        settings = {
            **places,
            **stand_ins,
            **({_STAND_INS: stand_ins} if stand_ins else {}),
            "names": [*self.ids],
        }
        text = yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)
        write_lines(self.root / "data.yaml", text.splitlines())

    def _boxes(self, sample: Sample) -> Iterable[tuple[str, Floats]]:
        self.lose("outlines become boxes", sum(map(bool, sample.shapes)))
        self.lose("crowds are left out", sample.objects.crowd.sum())
        objects = sample.objects[~sample.objects.crowd]
        boxes = objects.boxes / np.array(sample.size * 2)
        return zip(objects.labels, np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, sides(boxes)]), strict=True)

    def _polygons(self, sample: Sample) -> Iterator[tuple[str, Floats]]:
        self.lose("crowds become single objects", sample.objects.crowd.sum())
        for label, shape in zip(sample.objects.labels, sample.shapes, strict=True):
            if shape and label in self.ids and (parts := rings(shape, sample.size)):
                self.lose("objects with holes or several parts are joined by a seam", len(parts) > 1)
                fractions = joined(parts) / sample.size
                if Polygons((fractions,)).is_rectangle:  # which would read as a box, but for one more corner
                    fractions = np.insert(fractions, 1, fractions[:2].mean(axis=0), axis=0)
                self.lose(
                    "outlines are drawn in to the picture's edge", np.abs(fractions - 0.5).max() > 0.501
                )
                yield label, fractions.clip(0, 1)


def write_yolo(root: Path, classes: Sequence[str], splits: Mapping[str, Sequence[Sample]]) -> None:
    """Write `labels/<split>/` and `data.yaml` for pictures that already lie in `root/images/<split>/`."""
    writer = YoloWriter(root, "detect", classes)
    for split, samples in splits.items():
        for sample in samples:
            writer.enter(
                Sample(root / "images" / split / sample.path.name, sample.size, sample.objects), [split]
            )
    writer.finish()


def _starts_with(row: re.Pattern[bytes], path: Path) -> bool:
    return bool(row.match(peek(path)[:256]))


def _entry(path: Path, names: dict[int, str], *, keypoints: bool) -> Entry:
    boxes, labels, shapes = [], [], []
    for number, line in enumerate(read_lines(path), 1):
        if not (fields := _fields(line)):
            continue
        try:
            class_id, *values = map(float, fields[:5] if keypoints else fields)
            boxes.append(_box(values))
        except ValueError:
            cause = (
                f"line {number} is {line[:80]!r}, expected a class id, then x, y, width, height or a polygon"
            )
            raise FovealError(path, cause, "Write them as fractions of the picture's size, 0 to 1") from None
        if not class_id.is_integer() or int(class_id) not in names:
            cause = f"line {number} has the class id {fields[0]}, which has no name ({len(names)} are named)"
            raise FovealError(path, cause, "Name every class, from id 0, in data.yaml or classes.txt")
        labels.append(names[int(class_id)])
        shapes.append(Polygons((np.reshape(values, (-1, 2)),)) if len(values) > 4 else None)
    return Entry(path, Objects.of(boxes, labels), fractions=True, shapes=tuple(shapes))


def _fields(line: str) -> list[str]:
    """A row's numbers. Commas are decimal marks when something else already separates the columns."""
    line = line.partition("#")[0]
    fields = [field.strip(",").replace(",", ".") for field in line.replace(";", " ").split()]
    return fields if len(fields) >= 5 else line.replace(",", " ").replace(";", " ").split()


def _box(values: list[float]) -> tuple[float, float, float, float]:
    if len(values) < 4 or len(values) % 2 or not all(abs(value) <= _LARGEST_FRACTION for value in values):
        raise ValueError(values)
    if len(values) == 4:
        x, y, width, height = values
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2
    xs, ys = values[::2], values[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def _descriptions(folder: Folder) -> list[Path]:
    """The `data.yaml` or `obj.data` that was given, else the outermost within, else the nearest above."""
    if folder.given.is_file() and folder.given.suffix.lower() in _DESCRIPTIONS:
        if "names" not in _settings(folder.given):
            raise FovealError(folder.given, "has no `names`", "List the classes under `names`")
        return [folder.given]
    for files in (folder.files(*_DESCRIPTIONS), *map(children, folder.enclosing())):
        if found := list(filter(_is_description, files)):
            ranks = [("train" not in _settings(p), len(p.parts), p.suffix == ".data") for p in found]
            return [path for path, rank in zip(found, ranks, strict=True) if rank == min(ranks)]
    return []


def _is_description(path: Path) -> bool:
    if path.suffix.lower() not in _DESCRIPTIONS or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(rb"\bnames['\"]?\s*[:=]", file.read(1 << 20))) and "names" in _settings(path)


def _settings(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".data":
        pairs = (line.partition("=") for line in read_lines(path) if not line.startswith("#"))
        return {key.strip(): value.strip() for key, _, value in pairs}
    settings = read_yaml(path)
    return settings if isinstance(settings, dict) else {}


def _declared_names(description: Path, names: Any) -> dict[int, str]:
    if isinstance(names, str):  # the path of a file of names; without it, the nearest such file serves
        path = _resolve(description.parent, names) if names else None
        return _listed_names(path) if path and path.is_file() else {}
    if (numbered := numbered_names(names)) is None:
        cause = "its `names` are neither a list of names nor a mapping from id to name"
        raise FovealError(description, cause, "Write them as `names: [cat, dog]`")
    return dict(sorted(numbered.items()))


def _listed_names(path: Path) -> dict[int, str]:
    return numbered_names(read_lines(path)) or {}


def _places(description: Path) -> Iterator[tuple[str, str, Path | None]]:
    """Each split's folders or list files: the split, the path as written, and where that is here."""
    settings = _settings(description)
    prefix = path if isinstance(path := settings.get("path"), str) else ""
    stand_ins = found if isinstance(found := settings.get(_STAND_INS), dict) else {}
    for split, value in settings.items():
        if stand_ins.get(split) == value:
            continue
        for written in value if isinstance(value, list) else [value]:
            if is_split(split) and isinstance(written, str) and written not in ("", "null", "~"):
                yield split, written, _resolve(description.parent, written, prefix)


def _resolve(home: Path, written: str, prefix: str = "") -> Path | None:
    """Where a path leads. Sets get moved and copied, so what lies beside the description comes first."""
    path = PureWindowsPath(prefix, written)
    parts = [part for part in path.parts[bool(path.anchor) :] if part != ".."]
    split = split_in(PureWindowsPath(written).parts[-2:])
    endings = [parts[start:] for start in range(len(parts)) if not split or split in parts[start:]]
    places = [*(home.joinpath(*ending) for ending in endings), absolute(home / path.as_posix())]
    return next((place for place in places if place != place.parent and place.exists()), None)


def _homes(place: Path, folder: Folder) -> list[Path]:
    """The folders that hold the pictures and labels of a split's folder or list file."""
    homes = [place]
    if place.is_file():
        listed = [absolute(place.parent / line) for line in read_paths(place)]
        homes = sorted({path.parent for path in listed})
        names = {picture.name for picture in folder.pictures if picture.is_relative_to(place.parent)}
        if all(path.name in names for path in listed):  # a copied set's lists may still lead to the original
            homes = [home for home in homes if home.is_relative_to(place.parent)]
    mirrors = [Path("labels".join(str(home).rsplit("images", 1))) for home in homes]
    return [home for home in dict.fromkeys(homes + mirrors) if home.is_dir()]


def _listings(description: Path, folder: Folder, findings: Findings) -> Iterator[Listing]:
    for key, written, place in _places(description):
        if place is None:
            findings.warn(description, f"its {key} split, {written}, is not there")
            continue
        on_disk = split_in([*place.parts[-2:-1], place.stem if place.is_file() else place.name])
        split = on_disk if on_disk and role(on_disk) == role(key) else key
        if place.is_file():
            yield list_file(split, place)
        else:
            inside = [str(path) for path in folder.pictures if path.parts[: len(place.parts)] == place.parts]
            yield Listing(split, description, place, inside)
