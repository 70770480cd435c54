"""Kill a run at random moments, resume it each time, and compare its weights with an undisturbed run's."""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cyclopts

from foveal.core.files import digest


def main(data: Path, flags: str, *, kills: int = 50) -> None:
    """`flags` are train's, with --epochs among them. A run that survives is compared, and another begun."""
    with tempfile.TemporaryDirectory() as folder:

        def train(name: str, allowed_s: float | None = None) -> str:
            out = Path(folder, name)
            command = [
                sys.executable,
                "-m",
                "foveal",
                "train",
                data,
                *flags.split(),
                f"--out={out}",
                "--resume",
            ]
            subprocess.run(command, timeout=allowed_s, check=True, capture_output=True)  # a timeout kills
            return digest(out / "weights.safetensors")

        start_s, expected = time.monotonic(), train("straight")
        length_s, draw, same, killed = time.monotonic() - start_s, random.Random(0), [], 0
        while killed < kills:
            killed += 1
            with suppress(subprocess.TimeoutExpired):
                same.append(train(str(len(same)), draw.uniform(0, length_s)) == expected)
                killed -= 1
        same.append(train(str(len(same))) == expected)
        print(f"{kills} kills over {len(same)} runs, of which {sum(same)} reached the same weights")


if __name__ == "__main__":
    cyclopts.run(main)
