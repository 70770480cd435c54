"""What a run shows on stderr: a live bar on a terminal, and plain lines anywhere."""

import math
from typing import Self

from rich.progress import BarColumn, Progress, TextColumn

from foveal.core.console import stderr
from foveal.training.clock import Clock


class Display:
    def __init__(self, clock: Clock, *, quiet: bool) -> None:
        self._clock = clock
        self._console = stderr(quiet=quiet)
        self._bar = Progress(
            TextColumn("{task.description:<24}"),
            BarColumn(),
            TextColumn("{task.fields[status]}"),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            disable=quiet or not self._console.is_terminal,
        )
        self._task = self._bar.add_task(clock.stage, total=1, status="")
        self._score = ""
        self._left_s = math.inf

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.live.stop()

    def say(self, message: str) -> None:
        self._console.print(message)

    def advance(self, done: float, left_s: float = math.inf) -> None:
        """Show the share of this stage that is `done`. `left_s` is a guess, for a run with no deadline."""
        self._left_s = left_s
        self._bar.update(self._task, description=self._clock.stage, completed=done, status=self._status())

    def score(self, epoch: float, score: str) -> None:
        self._score = score
        self.say(f"{_minutes(self._clock.elapsed_s)}  epoch {epoch:5.1f}  {self._status()}")

    def _status(self) -> str:
        left_s = self._clock.left_s if math.isfinite(self._clock.left_s) else self._left_s
        return "  ".join(filter(None, [self._score, f"{_minutes(left_s)} left" if left_s < math.inf else ""]))


def _minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(max(seconds, 0)), 60))
