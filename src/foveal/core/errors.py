"""The one exception for faults that the user can mend."""

from pathlib import Path


class FovealError(Exception):
    """A fault in what the user gave: where it is, what is wrong, and what to do about it."""

    def __init__(self, where: str | Path, cause: str, remedy: str) -> None:
        super().__init__(where, cause, remedy)
        self.where, self.cause, self.remedy = str(where), cause, remedy

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}. {self.remedy}."
