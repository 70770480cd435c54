"""`foveal demo`."""

from pathlib import Path

from foveal.cli import output


def command(*, out: Path | None = None, minutes: float = 3.0) -> None:
    """Generate labelled scenes, train on them, and score the model.

    Args:
        out: A new folder for the scenes and the run; otherwise runs/demo.
        minutes: Wall-clock time for all of it, downloads aside.
    """
    from foveal import demo

    output.tell("Drawing scenes.")
    result = demo.demo(out, minutes)
    output.show_evaluation(result.test)
    print(result.run.report)
