"""The record of what reading a data set repairs, leaves out or can't understand."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from foveal.core.errors import FovealError
from foveal.data.dataset import Problem

Item = TypeVar("Item")


@dataclass
class Findings:
    """Problems so far. A faulty label file stops the reading if `strict`, and is one more error if not."""

    strict: bool = True
    problems: list[Problem] = field(default_factory=list)

    def warn(self, path: Path, message: str) -> None:
        self.problems.append(Problem("warning", str(path), message))

    def leave_out(self, fault: FovealError) -> None:
        self.problems.append(Problem("error", fault.where, f"{fault.cause}. {fault.remedy}"))

    @contextmanager
    def label_file(self) -> Iterator[None]:
        """Surround the reading of one label file."""
        try:
            yield
        except FovealError as fault:
            if self.strict:
                raise
            self.leave_out(fault)

    def read_each(self, files: Iterable[Path], read: Callable[[Path], Iterable[Item]]) -> list[Item]:
        """All that `read` finds in these label files."""
        items: list[Item] = []
        for path in files:
            with self.label_file():
                items += read(path)
        return items
