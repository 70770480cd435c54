"""How far through a video a model is: a live bar on a terminal, and a line now and then anywhere else."""

import sys
import time
from collections.abc import Generator, Iterable
from typing import TypeVar

from rich import progress

from foveal.core.console import stderr

Item = TypeVar("Item")

_PAUSE_S = 10


def counting_frames(frames: Iterable[Item], name: str, total: int | None, *, quiet: bool) -> Generator[Item]:
    console = stderr(quiet=quiet)
    has_bar = console.is_terminal and not sys.stdout.isatty()  # results on the same screen would tear it
    columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    bar = progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        disable=not has_bar,
    )
    task, done = bar.add_task(name, total=total), 0
    start_s = told_s = time.monotonic()

    def status(total: int | None) -> str:
        share = f"{done:,} of {total:,}" if total else f"{done:,}"
        return f"{name}: {share} frames, {done / max(time.monotonic() - start_s, 1e-3):.1f} a second"

    with bar:
        for done, frame in enumerate(frames, 1):
            yield frame
            if has_bar:
                bar.update(task, completed=done, description=status(total))
            elif time.monotonic() > told_s + _PAUSE_S:
                console.print(status(total))
                told_s = time.monotonic()
    console.print(status(None))
