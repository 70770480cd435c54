"""The record of what reading a data set repairs, leaves out or can't understand."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from foveal.core.errors import FovealError
from foveal.data.dataset import Problem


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


@contextmanager
def parsing(path: Path, kind: str, *faults: type[Exception]) -> Iterator[None]:
    """Turn a failure to open, decode or parse a file into the user's fault that it is."""
    faults = (OSError, ValueError, RecursionError, *faults)
    try:
        yield
    except UnicodeError as error:
        raise FovealError(path, "is not UTF-8 text", "Save it as UTF-8") from error
    except faults as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise FovealError(path, f"can't be read as {kind} ({cause})", "Mend it or export it again") from error


def read_lines(path: Path) -> list[str]:
    """The lines of a text file, without the space around them."""
    with parsing(path, "text"):
        return [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
