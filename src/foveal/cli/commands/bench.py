"""`foveal bench`."""

from pathlib import Path
from typing import Literal

import foveal
from foveal.cli import output
from foveal.cli.options import Json


def command(
    model: Path,
    /,
    *,
    picture: Path | None = None,
    engine: Literal["openvino", "onnxruntime"] | None = None,
    seconds: float = 3.0,
    json: Json = False,
) -> None:
    """Time a model on this machine, from a decoded frame to its result.

    Args:
        model: A run's or an export's folder.
        picture: A frame like those that it will see; otherwise one of 640 x 480 with nothing in it.
        engine: Otherwise the fastest present.
        seconds: How long to go on for.
    """
    speed = foveal.bench(foveal.load(model, engine=engine), picture, seconds=seconds)
    if json:
        output.show_json(vars(speed))
        return
    print(f"{speed.engine}, {speed.precision}, {speed.threads} threads of {speed.processor}")
    print(
        f"{speed.frame.width} x {speed.frame.height}: {speed.fps:.1f} frames a second  "
        f"p50 {speed.latency_ms['p50']:.1f} ms  p95 {speed.latency_ms['p95']:.1f} ms  "
        f"outside the network {speed.outside_network:.0%}"
    )
