"""Pascal VOC: an XML file a picture, with corners that count from 1 and include the far edge."""

import math
import re
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

import defusedxml.ElementTree

from foveal.core.errors import FovealError
from foveal.core.results import Objects
from foveal.data.findings import Findings, parsing
from foveal.data.folder import Folder
from foveal.data.labelling import Entry, Labelling

SUFFIXES: tuple[str, ...] = (".xml",)
EXPECTED = "VOC .xml files"
HAS_SHAPES = False
ONE_A_PICTURE = True


def find(folder: Folder) -> list[Path]:
    files = folder.files(".xml")
    if not any(map(_is_annotation, files)):
        return []
    named = set(folder.named_like_pictures(files))
    return [path for path in files if path in named or _is_annotation(path)]


def read(files: list[Path], folder: Folder, findings: Findings) -> Labelling:
    entries = []
    for path in files:
        with findings.label_file():
            entries.append(read_entry(path))
    return Labelling(entries, listings=folder.listings())


def _is_annotation(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.search(rb"<annotation[\s>/]", file.read(4096).replace(b"\0", b"")))


def read_entry(path: Path) -> Entry:
    with parsing(path, "XML", ElementTree.ParseError, LookupError):
        data = path.read_bytes()
        # Entities are declared with "<!", so a file without one is safe in the far quicker C parser.
        root = (defusedxml.ElementTree if b"!" in data else ElementTree).fromstring(data)
    if root.tag != "annotation":
        raise FovealError(path, f"starts with <{root.tag}>, expected <annotation>", "Export it as Pascal VOC")

    boxes, names, difficult = [], [], []
    for number, element in enumerate(root.findall("object"), 1):
        name, box = _text(element, "name"), element.find("bndbox")
        if not name or box is None:
            cause = f"object {number} has no {'<bndbox>' if name else '<name>'}"
            raise FovealError(path, cause, "Add it or remove the object")
        corners = {tag: _number(box, tag) for tag in ("xmin", "ymin", "xmax", "ymax")}
        for tag, value in corners.items():
            if value is None:
                cause = f"object {number} has <{tag}> {_text(box, tag)!r}, expected a number"
                raise FovealError(path, cause, "Correct it")
        xmin, ymin, xmax, ymax = (value or 0 for value in corners.values())
        (x0, x1), (y0, y1) = _edges(xmin, xmax), _edges(ymin, ymax)
        boxes.append((x0, y0, x1, y1))
        names.append(name)
        difficult.append(_text(element, "difficult").lower() in ("1", "1.0", "true"))
    return Entry(
        path,
        Objects.of(boxes, names, difficult=difficult),
        stated_name=PureWindowsPath(_text(root, "filename")).name,
        stated_size=(_number(root, "size/width") or 0, _number(root, "size/height") or 0),
    )


def _edges(first: float, last: float) -> tuple[float, float]:
    """Pixel numbers to edges. Swapped and equal ones stay so, to be repaired and reported."""
    if first > last:
        return _edges(last, first)[::-1]
    if first == last or first < 0:
        return first, last
    return max(first - 1, 0), last  # tools that count from 0 write 0 at the picture's edge


def _text(parent: ElementTree.Element, tag: str) -> str:
    return parent.findtext(tag, "").strip()


def _number(parent: ElementTree.Element, tag: str) -> float | None:
    try:
        value = float(_text(parent, tag))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
