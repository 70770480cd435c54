"""`foveal demo`."""

from pathlib import Path

from foveal.cli import output


def command(*, out: Path | None = None, minutes: float = 3.0) -> None:
    """Generate labelled scenes, train on them, score the model, and follow the target with it.

    Args:
        out: A new folder for the scenes and the run; otherwise runs/demo.
        minutes: Wall-clock time for all of it, downloads aside.
    """
    from foveal import demo

    output.tell("Drawing scenes.")
    result = demo.demo(out, minutes)
    output.show_evaluation(result.test)
    output.show_metrics("following", result.following.shares())
    print(result.run.report)
