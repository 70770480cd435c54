"""The learning-rate range test (Smith, 2017): a few steps at rising rates, from which nothing is kept."""

import numpy as np

from foveal.core.history import RangeTest
from foveal.training.job import Job
from foveal.training.learning.stepper import Stepper
from foveal.training.lesson import Lesson

_STEPS = 80
_SPAN = (1e-3, 1e3)  # of the recipe's own rate
_TIME_SHARE = 0.2
_MEMORY = 0.8
_DIVERGED = 2.0
_CAUTION = 10  # the loss is lowest at a rate that is about to diverge


def range_test(job: Job, lesson: Lesson, stepper: Stepper) -> RangeTest:
    job.clock.enter("Range test")
    start, start_s, allowed_s = stepper.state(), job.clock.elapsed_s, _TIME_SHARE * job.clock.left_s
    rates: list[float] = []
    losses: list[float] = []
    running = done = 0.0
    for step, batch in enumerate(lesson.batches(), 1):
        rate = stepper.rate * _SPAN[0] * (_SPAN[1] / _SPAN[0]) ** done
        if (parts := stepper.step(batch, rate)) is None:
            break
        running = _MEMORY * running + (1 - _MEMORY) * sum(parts.values())
        rates.append(rate)
        losses.append(running / (1 - _MEMORY**step))
        by_clock = job.team.agree(lambda: (job.clock.elapsed_s - start_s) / allowed_s)
        job.display.advance(done := max(step / _STEPS, by_clock))
        if done > 1 or losses[-1] > _DIVERGED * max(losses[:5]):
            break
    stepper.restore(start)
    suggested = rates[np.argmin(losses)] / _CAUTION if rates else stepper.rate
    return RangeTest(rates, losses, float(f"{suggested:.2g}"))
