"""One file a label format. Each finds its own label files and reads them as written."""

from pathlib import Path
from typing import Protocol

from foveal.data.findings import Findings
from foveal.data.folder import Folder
from foveal.data.formats import coco, voc, yolo
from foveal.data.labelling import Labelling


class Format(Protocol):
    """What a format's module provides."""

    SUFFIXES: tuple[str, ...]
    """Of the files that a user may give in place of a folder."""
    EXPECTED: str
    """The format in a few words, for when no labels are found."""

    def find(self, folder: Folder) -> list[Path]:
        """The folder's label files in this format, if it has any."""

    def read(self, files: list[Path], folder: Folder, findings: Findings) -> Labelling: ...


FORMATS: dict[str, Format] = {"voc": voc, "yolo": yolo, "coco": coco}
