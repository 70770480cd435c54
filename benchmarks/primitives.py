"""Do the primitives help? Train pcrn, primalnet and their bare backbone alike, and score each on test."""

from pathlib import Path
from statistics import mean, stdev

import cyclopts

import foveal


def main(
    meshes: Path,
    *,
    out: Path = Path(__file__).parent / "work" / "primitives",
    models: tuple[str, ...] = ("bare", "pcrn", "primalnet"),
    backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k",
    size: int = 64,
    epochs: int = 2,
    seeds: int = 3,
) -> None:
    """Print a table's row for each model. Runs that are already in `out` are not made again."""
    for model in models:
        options = {"model": model, "backbone": backbone, "size": size, "epochs": epochs, "resume": True}
        runs = [
            foveal.train(meshes, seed=seed, out=out / f"{model}-{seed}", quiet=True, **options)
            for seed in range(seeds)
        ]
        metrics = [foveal.evaluate(run.path, meshes).metrics for run in runs]
        scores = [[each[name] for each in metrics] for name in ("accuracy", "accuracy_per_object")]
        cells = " | ".join(f"{mean(each):.3f} ± {stdev(each):.3f}" for each in scores)
        print(f"| `{model}` | {cells} | {mean(run.seconds for run in runs):.0f} |", flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
