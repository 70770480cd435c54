"""One step of learning, and all the state that the next depends on."""

from collections.abc import Mapping, Sequence

import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.optim import Optimizer

from foveal.training.config import require_known
from foveal.training.job import Job
from foveal.training.lesson import Batch, Lesson

_LARGEST_GRADIENT = 5.0


class Stepper:
    """`rate` is the recipe's highest rate for the head. The other groups keep their proportion to it."""

    def __init__(self, job: Job, lesson: Lesson) -> None:
        self._job, self._objective = job, lesson.objective.to(job.accelerator.device)
        groups = lesson.optimizers()
        for name in job.settings.rates:
            require_known(name, groups, "group of this model's layers", "rates.")
        self.rate: float = groups["head"][0].defaults["lr"]
        self._optimizers = [optimizer for each in groups.values() for optimizer in each]
        self._shares = []
        for name, optimizers in groups.items():
            lead = optimizers[0].defaults["lr"]
            multiple = job.settings.rates.get(name, lead / self.rate)
            self._shares += [
                (part, multiple * part["lr"] / lead) for each in optimizers for part in each.param_groups
            ]
        self._backbone = [weight for _, weight in _owned(groups.get("backbone", []))]
        self._slots = {f"optimizer/{number}": pair for number, pair in enumerate(_owned(self._optimizers))}
        self._weights = [weight for _, weight in self._slots.values()]
        self._norms = [each for each in self._objective.modules() if isinstance(each, nn.BatchNorm2d)]

    @property
    def has_backbone(self) -> bool:
        return bool(self._backbone)

    def step(self, batch: Batch, rate: float, *, frozen: bool = False) -> dict[str, float] | None:
        """The losses by name; or None, and no change to the weights, if they are not finite."""
        accelerator, team = self._job.accelerator, self._job.team
        for part, share in self._shares:
            part["lr"] = rate * share
        for weight in self._backbone:
            weight.requires_grad_(not frozen)
        self._objective.train().zero_grad()
        for norm in self._norms:
            norm.train(norm.weight.requires_grad)
        with team.sharing(batch, len(batch[0][0])) as mine, accelerator.autocast():
            losses = self._objective(*send_to_device(mine, accelerator.device))
        accelerator.backward(sum(losses.values()))
        team.average_gradients(self._weights)
        if not nn.utils.clip_grad_norm_(self._weights, _LARGEST_GRADIENT).isfinite():
            return None
        for optimizer in self._optimizers:
            optimizer.step()
        return {name: loss.item() for name, loss in losses.items()}

    def state(self) -> dict[str, Tensor]:
        """A copy of the weights and of what the optimizers remember."""
        state = {f"weights/{name}": value for name, value in self._objective.state_dict().items()}
        for name, (optimizer, weight) in self._slots.items():
            state |= {f"{name}/{key}": value for key, value in optimizer.state.get(weight, {}).items()}
        return copied(state)

    def restore(self, state: Mapping[str, Tensor]) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for name, value in state.items():
            slot, _, key = name.rpartition("/")
            parts.setdefault(slot, {})[key] = value
        self._objective.load_state_dict(parts["weights"])
        for name, (optimizer, weight) in self._slots.items():
            # A fused optimizer takes its moments to lie in memory as their weight does.
            optimizer.state[weight] = {
                key: torch.empty_like(weight).copy_(value)
                if value.ndim
                else value.to(weight.device, copy=True)
                for key, value in parts.get(name, {}).items()
            }


def _owned(optimizers: Sequence[Optimizer]) -> list[tuple[Optimizer, Tensor]]:
    return [(each, weight) for each in optimizers for part in each.param_groups for weight in part["params"]]


def copied(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Apart from the network, and ready to be saved."""
    return {name: each.detach().to("cpu", copy=True).contiguous() for name, each in tensors.items()}
