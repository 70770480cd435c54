"""Running a frozen backbone over a run's pictures, for as long as the plan allows."""

import itertools
import math
from dataclasses import replace

import numpy as np

from foveal.core.pictures import Picture
from foveal.data import Sample
from foveal.runtime import tasks as running
from foveal.runtime.engine import Tensors
from foveal.runtime.preprocessing import Preprocessing
from foveal.training.examples.views import View, draw_views, whole_view
from foveal.training.frozen.backbone import Backbone
from foveal.training.frozen.plan import Plan
from foveal.training.job import Job


class Features:
    """Cached features of the `validation` pictures and the training `views`. Index it with one of either.

    The features of any other picture are computed when it is first asked for.
    """

    def __init__(self, job: Job, backbone: Backbone, preprocessing: Preprocessing, plan: Plan) -> None:
        self._job, self.backbone, self.preprocessing = job, backbone, preprocessing
        job.explain(plan.reason)
        job.clock.enter("Features")
        self._start_s = job.clock.elapsed_s
        self._keys: dict[Sample | View, str] = {}
        self.validation = self._extract_validation(plan)
        job.require_labels(job.split.train, self.validation)
        self.views = self._extract_views(
            plan if job.varied else replace(plan, most_views=len(job.split.train))
        )
        self.training = list(dict.fromkeys(view.sample for view in self.views))
        job.require_labels(self.training, self.validation)

    def __getitem__(self, source: Sample | View) -> Tensors:
        if tensors := source in self._keys and self.backbone.cache.get(self._keys[source]):
            return tensors
        self._keys[source], tensors = self.backbone.tensors(self._render(source))
        return tensors

    def _render(self, source: Sample | View) -> Picture:
        if isinstance(source, View):
            return source.render()
        (tensors,) = running.TASKS[self._job.task].inputs(source.path, self.preprocessing)
        return np.asarray(tensors["picture"][0])

    def _key(self, source: Sample | View) -> str:
        return self.backbone.tensors(self._render(source))[0]

    def _extract_validation(self, plan: Plan) -> list[Sample]:
        def show(count: int) -> bool:
            self._job.display.advance(self._done(plan, count))
            return False

        chosen = self._job.choose_validation(plan.validated)
        keys = self._job.share_out("validation", self._key, chosen, self.backbone.threads, show)
        self._keys.update(keys.items())
        return list(keys)

    def _extract_views(self, plan: Plan) -> list[View]:
        job, train = self._job, self._job.split.train
        views = draw_views(train, job.subjects, self.preprocessing, job.settings.seed)
        if not job.varied:
            views = (whole_view(sample, self.preprocessing) for sample in train)
        first = self.validation[0]
        bytes_a_pixel = sum(each.nbytes for each in self[first].values()) / math.prod(
            self.preprocessing.input_size(first.size)
        )
        room_px = self.backbone.cache.room_bytes() / bytes_a_pixel - len(self.validation) * plan.size_px**2
        most = max(1, min(plan.most_views, int(room_px / plan.view_px**2)))

        def is_enough(count: int) -> bool:
            job.display.advance(self._done(plan, plan.validated + count))
            allowed_s = plan.features_s if count >= len(train) else plan.longest_features_s
            return job.clock.elapsed_s - self._start_s > allowed_s

        candidates = itertools.islice(views, job.decide("room", lambda: most))
        keys = job.share_out("views", self._key, candidates, self.backbone.threads, is_enough)
        note_views(job, len(keys), len({view.sample for view in keys}), most)
        self._keys.update(keys.items())
        return list(keys)

    def _done(self, plan: Plan, count: int) -> float:
        by_clock = (self._job.clock.elapsed_s - self._start_s) / plan.features_s
        return max(by_clock, count / (plan.validated + plan.most_views))


def note_views(job: Job, views: int, pictures: int, most: int) -> None:
    """Say how many `views` were cached, of how many `pictures`, when there was room for `most`."""
    job.explain(f"{views} cached views of {pictures} of the {len(job.split.train)} training pictures.")
    if (tried := job.decisions["views"]) < len(job.split.train):
        lack = "room in the cache" if tried >= most else "time; more --minutes would use them all"
        job.warn(f"some training pictures are left out for lack of {lack}")
