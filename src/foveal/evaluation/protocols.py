"""The scoring protocols by name. Each takes the objects and the detections, a pair a picture."""

from collections.abc import Callable, Sequence
from functools import partial

from foveal.core.results import Detections, Objects
from foveal.evaluation.coco import score_coco
from foveal.evaluation.scores import Scores
from foveal.evaluation.voc import score_voc

PROTOCOLS: dict[str, Callable[[Sequence[Objects], Sequence[Detections]], Scores]] = {
    "coco": score_coco,
    "voc07": partial(score_voc, eleven_point=True),
    "voc12": partial(score_voc, eleven_point=False),
}
