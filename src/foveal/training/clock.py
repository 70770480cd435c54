"""The wall clock of a run: how long is left, and where the time went."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Clock:
    """Starts when made. Every second belongs to the stage entered last."""

    def __init__(self, allowed_s: float, stage: str, now: Callable[[], float] = time.monotonic) -> None:
        self.allowed_s, self.stage, self._now = allowed_s, stage, now
        self._start = now()
        self._entered_s = 0.0
        self._spent_s = {stage: 0.0}

    @property
    def elapsed_s(self) -> float:
        return self._now() - self._start

    @property
    def left_s(self) -> float:
        return self.allowed_s - self.elapsed_s

    def enter(self, stage: str) -> float:
        """Move to a stage, new or earlier. Returns the length of the spell that this ends."""
        spell_s = self.elapsed_s - self._entered_s
        self._entered_s += spell_s
        self._spent_s[self.stage] = self._spent_s.get(self.stage, 0) + spell_s
        self.stage = stage
        return spell_s

    def seconds_by_stage(self) -> dict[str, float]:
        self.enter(self.stage)
        return dict(self._spent_s)

    def take_up(self, seconds_by_stage: dict[str, float]) -> None:
        """Stand where an earlier clock stood, as though nothing had happened since."""
        self._spent_s, self._entered_s = dict(seconds_by_stage), sum(seconds_by_stage.values())
        self._start = self._now() - self._entered_s

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Time that does not count, such as a download's."""
        since = self._now()
        yield
        self._start += self._now() - since
