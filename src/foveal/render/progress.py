"""What rendering shows on stderr: a live bar on a terminal, and a line now and then anywhere else."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

_PAUSE_S = 10


def counted(meshes: Iterable[Item], total: int, console: Console) -> Iterator[Item]:
    if console.is_terminal and not console.quiet:
        yield from track(meshes, "Rendering", total, console=console, transient=True, refresh_per_second=2)
        return
    due = time.monotonic()
    for done, mesh in enumerate(meshes, 1):
        if time.monotonic() >= due:
            console.print(f"Rendering: {done:,} of {total:,}")
            due = time.monotonic() + _PAUSE_S
        yield mesh
