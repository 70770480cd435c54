"""What `--out` keeps of a run: the frames as drawn, and a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from foveal.core.files import require_outside, writing
from foveal.core.pictures import Picture
from foveal.follow.drawing import draw_step
from foveal.follow.links.json_lines import line
from foveal.follow.steps import Step
from foveal.runtime.addresses import Address
from foveal.runtime.destinations import numbered
from foveal.runtime.video import VideoWriter

_FORMAT_VERSION = 1


@contextmanager
def recording(out: Path, source: Address, fps: float) -> Iterator[Callable[[Picture, Step], None]]:
    """Write `follow.mp4` and `follow.jsonl` in `out`, or with a number: no run replaces another's record."""
    if isinstance(source, str | Path) and Path(source).is_dir():
        require_outside(out, [Path(source)])
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        logs = numbered(out / "follow.jsonl")
        path = next(log for log in logs if not log.exists() and not log.with_suffix(".mp4").exists())
        log = path.open("x", buffering=1, encoding="utf-8")

    def keep(picture: Picture, step: Step) -> None:
        with writing(path):
            log.write(line(step, format_version=_FORMAT_VERSION))
        video.write(draw_step(picture, step), step.time_s)

    try:
        with VideoWriter(path.with_suffix(".mp4"), fps) as video:
            yield keep
    finally:
        with writing(path):
            log.close()
            if not path.stat().st_size:
                path.unlink()
