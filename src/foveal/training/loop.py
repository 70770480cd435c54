"""The one training loop. Its schedule follows the clock or the epochs, so it always runs to its end."""

import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import TypeAlias

from accelerate.utils import send_to_device
from safetensors.torch import load, save

from foveal.core.errors import FovealError
from foveal.core.files import replacing
from foveal.core.history import Milestone
from foveal.training.lesson import Job, Lesson
from foveal.training.tasks import Task

_WARMUP_STEPS = 30
_DECAY_SHARE = 0.7
_LARGEST_GRADIENT = 5.0
_MOST_VALIDATIONS = 10
_VALIDATION_SHARE = 0.06  # of the time for learning
_FIRST_VALIDATION_SHARE = 0.04
# Besides two validations, the last step is followed by the export, the report and the exit.
_CLOSING_STEPS = 30
_CLOSING_S = 2.5

Validate: TypeAlias = Callable[[int, float], tuple[dict[str, float], int]]
"""Score so many validation pictures, or fewer if the clock passes a time: the metrics, and on how many."""


def rate_factor(step: int, done: float) -> float:
    """Warm up, hold, then fall in a line to 0 as `done` reaches 1."""
    return min((step + 1) / _WARMUP_STEPS, 1, (1 - done) / _DECAY_SHARE)


def learn(job: Job, lesson: Lesson, task: Task, validate: Validate, checkpoint: Path) -> list[Milestone]:
    """Train, keeping the best weights so far in `checkpoint`, and leave the network with the best of all."""
    accelerator, clock = job.accelerator, job.clock
    objective, *optimizers = accelerator.prepare(lesson.objective, *lesson.optimizers())
    rates = [(group, group["lr"]) for optimizer in optimizers for group in optimizer.param_groups]
    epochs = job.settings.epochs or lesson.most_epochs
    milestones: list[Milestone] = []
    recent: defaultdict[str, list[float]] = defaultdict(list)
    done = epoch = validation_s = 0.0
    next_validation, best = 1 / _MOST_VALIDATIONS, -math.inf

    clock.enter("Learning")
    start_s, learning_s, validated = clock.elapsed_s, clock.left_s, len(lesson.validation)
    for step, batch in enumerate(lesson.batches()):
        for group, highest in rates:
            group["lr"] = highest * rate_factor(step, done)
        objective.train()
        losses = objective(*send_to_device(batch, accelerator.device))
        accelerator.backward(sum(losses.values()))
        if not accelerator.clip_grad_norm_(objective.parameters(), _LARGEST_GRADIENT).isfinite():
            raise FovealError(checkpoint.parent, f"the loss became NaN at step {step}", "Try another --seed")
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        for name, loss in losses.items():
            recent[name].append(loss.item())

        epoch += len(batch[0][0]) / lesson.rows_an_epoch
        spent_s = clock.elapsed_s - start_s
        validations_s = validation_s * (1 + 1.2 * len(lesson.validation) / validated)
        closing_s = validations_s + _CLOSING_STEPS * spent_s / (step + _WARMUP_STEPS) + _CLOSING_S
        by_clock = spent_s / (spent_s + max(clock.left_s - closing_s, 0))
        done = min(1, max(done, by_clock, round(epoch / epochs, 9)))
        job.display.advance(done, spent_s * (1 - done) / done)
        if done < next_validation:
            continue

        clock.enter("Validation")
        # The first validation stops when its time is up, and the later ones use the same pictures.
        stop_s = math.inf if milestones else clock.elapsed_s + _FIRST_VALIDATION_SHARE * learning_s
        metrics, validated = validate(validated, stop_s)
        # A score on a few pictures is too noisy to prefer an earlier checkpoint by.
        if (merit := task.merit(metrics)) >= best or validated < len(lesson.validation):
            best = merit
            weights = {name: value.contiguous() for name, value in lesson.network.state_dict().items()}
            with replacing(checkpoint) as draft:
                draft.write_bytes(save(weights))
        mean_losses = {name: fmean(values) for name, values in recent.items()}
        milestones.append(Milestone(clock.elapsed_s, step + 1, epoch, mean_losses, metrics))
        job.display.score(epoch, task.headline(metrics))
        recent.clear()
        validation_s = clock.enter("Learning")
        if done == 1:
            break
        # Counted epochs validate at fixed points, so that the same seed keeps the same checkpoint.
        affordable = 0 if job.settings.epochs else validation_s / _VALIDATION_SHARE * done / spent_s
        gap = max(1 / _MOST_VALIDATIONS, min(affordable, 0.45))
        next_validation = done + gap if done + 1.5 * gap < 1 else 1

    if validated < len(lesson.validation):
        job.explain(f"To save time, the scores during training are on {validated} validation pictures.")
    lesson.network.load_state_dict(load(checkpoint.read_bytes()))
    return milestones
