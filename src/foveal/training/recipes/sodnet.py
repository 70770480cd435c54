"""The classic `sodnet`, on cached features."""

from foveal.core.results import Objects
from foveal.models import sodnet
from foveal.training.examples.views import View
from foveal.training.frozen.on_trunk import OnTrunk
from foveal.training.job import Job
from foveal.training.schedule import Schedule


class SodNetLocalizer(OnTrunk):
    rate = 0.003
    schedule = Schedule("cyclical", cycle=2)

    def __init__(self, job: Job) -> None:
        super().__init__(job, sodnet.BACKBONE, sodnet.INPUT_PX, sodnet.DROPOUT)
        self.network = net = sodnet.SodNet(self.channels, len(job.classes), self.dropout)
        self.objective, self.readouts = sodnet.SodNetObjective(net), [net.classes]

    def objects_in(self, view: View) -> Objects:
        return view.objects().largest()
