"""What a model learnt from, by content, so that a score on any of it is known to be inflated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from foveal.core.boxes import Floats
from foveal.core.files import digest, replacing
from foveal.data import Sample
from foveal.render import signature

_FILES_NAME = "seen.txt"
_SHAPES_NAME = "shapes.txt"


@dataclass(frozen=True, eq=False)
class Seen:
    """The digests of `files`, and the signatures of the meshes among them."""

    files: frozenset[str] = frozenset()
    shapes: Floats = field(default_factory=lambda: np.empty((0, signature.LENGTH)))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A folder cut down to what prediction needs has no list, and nothing can be told."""
        files, shapes = (
            (folder / name).read_text().split() if (folder / name).is_file() else []
            for name in (_FILES_NAME, _SHAPES_NAME)
        )
        return cls(frozenset(files), np.array(shapes, float).reshape(-1, signature.LENGTH))

    def plus(self, samples: Iterable[Sample], shapes: Sequence[Floats] = ()) -> Self:
        return type(self)(
            self.files.union(map(digest, _files_of(samples))), np.vstack([self.shapes, *shapes])
        )

    def among(self, samples: Sequence[Sample]) -> list[Sample]:
        """Those that were seen, or whose meshes were."""
        known = {path for path in _files_of(samples if self.files else ()) if digest(path) in self.files}
        return [sample for sample in samples if sample.path in known or sample.mesh in known]

    def write(self, folder: Path) -> None:
        with replacing(folder / _FILES_NAME) as draft:
            draft.write_text("".join(f"{each}\n" for each in sorted(self.files)))
        if len(self.shapes):
            with replacing(folder / _SHAPES_NAME) as draft:
                np.savetxt(draft, self.shapes, "%.5f")


def count_seen(folder: Path, samples: Sequence[Sample]) -> int:
    return len(Seen.read(folder).among(samples))


def _files_of(samples: Iterable[Sample]) -> list[Path]:
    """The pictures, and those of their meshes that are still where they were."""
    paths = dict.fromkeys(path for sample in samples for path in (sample.path, sample.mesh) if path)
    return list(filter(Path.is_file, paths))
