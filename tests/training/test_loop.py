"""The loop on a line to fit, under a clock that only the work moves."""

import itertools
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

from foveal import FovealError
from foveal.training.clock import Clock
from foveal.training.lesson import Job
from foveal.training.loop import learn
from foveal.training.machine import start_accelerator
from foveal.training.progress import Display
from foveal.training.settings import Settings

XS = torch.linspace(-1, 1, 8)[:, None]
TASK = SimpleNamespace(merit=lambda metrics: metrics["score"], headline=str)


class LineFit(torch.nn.Module):
    training_pictures, validation_pictures = 40, 100

    def __init__(self, step_s, validation_s=1.0, scores=None, breaks_at=None):
        super().__init__()
        self.network = torch.nn.Linear(1, 1)
        self.optimizer = torch.optim.SGD(self.network.parameters(), lr=0.1)
        self.step_s, self.validation_s, self.scores, self.breaks_at = step_s, validation_s, scores, breaks_at
        self.now, self.rates, self.validated = 0.0, [], []

    def forward(self, inputs, truth):
        self.now += self.step_s(self.now)
        self.rates.append(self.optimizer.param_groups[0]["lr"])
        poison = torch.nan if len(self.rates) == self.breaks_at else 1
        return {"error": (self.network(*inputs) - truth).square().mean() * poison}

    def validate(self, count, stop_s):
        picture_s = self.validation_s / self.validation_pictures
        count = int(min(count, (stop_s - self.now) / picture_s))
        self.now += count * picture_s
        self.validated.append(self.network.weight.item())
        return {"score": self.scores.pop(0) if self.scores else len(self.validated) / 100}, count

    def learn(self, folder, **options):
        settings = Settings(**options)
        clock = Clock(settings.seconds, "Start", lambda: self.now)
        job = Job(settings, (), None, start_accelerator(), clock, Display(clock, quiet=True))
        lesson = SimpleNamespace(
            network=self.network,
            objective=self,
            rows_an_epoch=self.training_pictures,
            validation=range(self.validation_pictures),
            most_epochs=1e9,
            optimizers=lambda: [self.optimizer],
            batches=lambda: itertools.repeat(((XS,), 3 * XS)),
        )
        return learn(job, lesson, TASK, self.validate, folder / "weights.safetensors")


@pytest.mark.parametrize(
    "step_s",
    [lambda now: 0.1, lambda now: 0.3, lambda now: 0.1 if now < 100 else 0.4],
    ids=["quick", "slow", "slowing"],
)
@pytest.mark.parametrize("validation_s", [0.2, 6, 40])
def test_the_schedule_finishes_on_time(tmp_path, step_s, validation_s):
    fit = LineFit(step_s, validation_s)
    fit.learn(tmp_path, minutes=3)
    assert 150 < fit.now + validation_s < 180
    assert max(fit.rates) == pytest.approx(0.1)
    assert fit.rates[-1] < 0.003
    assert fit.network.weight.item() == pytest.approx(3, abs=0.05)


def test_slow_validation_does_not_take_the_time_for_learning(tmp_path):
    fit = LineFit(lambda now: 0.1, validation_s=6)
    fit.learn(tmp_path, minutes=0.5)
    assert len(fit.rates) * 0.1 > 12


def test_epochs_are_counted_exactly(tmp_path):
    milestones = LineFit(lambda now: 1e3).learn(tmp_path, epochs=7)
    assert milestones[-1].step == 7 * 40 / 8


def test_the_best_weights_are_kept_not_the_last(tmp_path):
    fit = LineFit(lambda now: 1, scores=[0.5, 0.9, 0.6])
    fit.learn(tmp_path, epochs=10)
    kept = load_file(tmp_path / "weights.safetensors")["weight"].item()
    assert kept == fit.network.weight.item() == fit.validated[1] != fit.validated[-1]


def test_a_nan_stops_the_run_and_leaves_the_last_good_checkpoint(tmp_path):
    with pytest.raises(FovealError, match="NaN"):
        LineFit(lambda now: 1, breaks_at=20).learn(tmp_path, epochs=10)
    assert load_file(tmp_path / "weights.safetensors")["weight"].isfinite().all()
