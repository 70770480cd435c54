"""Running the frozen backbone over a run's pictures, for as long as the plan allows."""

import itertools
import math
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from foveal.core.parallel import map_ahead
from foveal.core.pictures import Picture, UnreadablePicture, read_picture
from foveal.data import Sample
from foveal.models import dinov2
from foveal.models.weights import fetch_weights
from foveal.runtime.engine import Tensors
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.backbone import Backbone
from foveal.training.lesson import Job
from foveal.training.plan import Plan, make_plan
from foveal.training.subjects import Subjects
from foveal.training.views import View, draw_views

Source = TypeVar("Source", Sample, View)

_BYTES_A_PIXEL = 3 + dinov2.CHANNELS / dinov2.PATCH**2


@dataclass(frozen=True, eq=False)
class _Entry:
    key: str
    render: Callable[[], Picture]


class Features:
    """Cached features of the `validation` pictures and the training `views`. Index it with one of either."""

    def __init__(self, job: Job, subjects: Subjects, multiple_px: int) -> None:
        self._job, self._subjects = job, subjects
        self._entries: dict[Sample | View, _Entry] = {}
        job.clock.enter("Preparing the backbone")
        with job.clock.stopped():
            weights = fetch_weights(dinov2.REPOSITORY)
        self.backbone = Backbone(weights, job.accelerator.device)
        plan = make_plan(
            job.split.train,
            subjects,
            len(job.split.val),
            left_s=job.clock.left_s,
            seconds_a_megapixel=self.backbone.measure(),
            size_px=job.settings.size,
            epochs=job.settings.epochs,
        )
        job.explain(plan.reason)
        self.preprocessing = Preprocessing(plan.size_px, multiple_px)

        job.clock.enter("Features")
        self._start_s = job.clock.elapsed_s
        self.validation = self._extract_validation(plan)
        self.views = self._extract_views(plan)
        self.training = list(dict.fromkeys(view.sample for view in self.views))
        job.require_labels(self.training, self.validation)
        job.explain(
            f"{len(self.views)} cached views of {len(self.training)} of the {len(job.split.train)} "
            "training pictures."
        )

    def __getitem__(self, source: Sample | View) -> Tensors:
        entry = self._entries[source]
        return self.backbone.cache.get(entry.key) or self.backbone.tensors(entry.render())[1]

    def _extract_validation(self, plan: Plan) -> list[Sample]:
        def render(sample: Sample) -> Picture:
            return self.preprocessing(read_picture(sample.path))

        return list(self._extract(self._job.choose_validation(plan.validated), render, plan))

    def _extract_views(self, plan: Plan) -> list[View]:
        train = self._job.split.train
        candidates = itertools.islice(
            draw_views(train, self._subjects, self.preprocessing, self._job.settings.seed), plan.most_views
        )
        room = self.backbone.cache.room_bytes() / _BYTES_A_PIXEL - len(self.validation) * plan.size_px**2
        views = []
        with closing(self._extract(candidates, View.render, plan)) as extracted:
            for view in extracted:
                views.append(view)
                room -= math.prod(view.size)
                allowed_s = plan.features_s if len(views) >= len(train) else plan.longest_features_s
                if room <= 0 or self._job.clock.elapsed_s - self._start_s > allowed_s:
                    if len(views) < len(train):
                        lack = "room in the cache" if room <= 0 else "time; more --minutes would use them all"
                        self._job.warn(f"some training pictures are left out for lack of {lack}")
                    break
        return views

    def _extract(
        self, sources: Iterable[Source], render: Callable[[Source], Picture], plan: Plan
    ) -> Generator[Source]:
        """Those of `sources` that can be read, each once its features are in the cache."""

        def work(source: Source) -> tuple[Source, str | UnreadablePicture]:
            try:
                return source, self.backbone.tensors(render(source))[0]
            except UnreadablePicture as fault:
                return source, fault

        for source, outcome in map_ahead(work, sources, self.backbone.threads):
            if isinstance(outcome, UnreadablePicture):
                self._job.warn(outcome.left_out)
                continue
            self._entries[source] = _Entry(outcome, partial(render, source))
            by_clock = (self._job.clock.elapsed_s - self._start_s) / plan.features_s
            self._job.display.advance(max(by_clock, len(self._entries) / (plan.validated + plan.most_views)))
            yield source
