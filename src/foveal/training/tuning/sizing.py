"""The input size of a `fast` model."""

from torch import nn

from foveal.training import frame_rate
from foveal.training.job import Job


def choose_size(
    job: Job, network: nn.Module, outputs: tuple[str, ...], wanted: tuple[float, str], step_px: int
) -> int:
    """The size asked for; else the `wanted` one, which comes with its reason, if the frame rate allows it."""

    def choose() -> tuple[int, str]:
        if job.settings.size:
            return job.settings.size, "as asked"
        if (most_px := frame_rate.largest_px(job, network, outputs)) < wanted[0]:
            size_px = step_px * max(int(most_px / step_px), 64 // step_px)
            return size_px, f"the most that {job.settings.fps:g} frames a second allow on this machine"
        return round(wanted[0]), wanted[1]

    size_px, reason = job.decide("size", choose)
    job.explain(f"Input size {size_px} px: {reason}.")
    return size_px
