"""How long a call takes."""

import time
from collections.abc import Callable


def time_calls(
    work: Callable[[], object], *, seconds: float = 0, fewest: int = 1, warming: int = 1
) -> list[float]:
    """The seconds of each call, of as many as fill `seconds` and no fewer than `fewest`.

    The `warming` calls before them aren't timed: a first call compiles, and fills caches.
    """
    for _ in range(warming):
        work()
    calls_s: list[float] = []
    start_s = last_s = time.perf_counter()
    while len(calls_s) < fewest or last_s - start_s < seconds:
        work()
        now_s = time.perf_counter()
        calls_s.append(now_s - last_s)
        last_s = now_s
    return calls_s
