"""Generated outdoor scenes of people, one of them the target, with exact boxes, masks and depth.

`world`, `people` and `props` describe a place, `scenes` draws one at random, and `frames` renders it.
"""

from foveal.sim.frames import Frame, render
from foveal.sim.scenes import random_frame
from foveal.sim.world import CLASSES

__all__ = ["CLASSES", "Frame", "random_frame", "render"]
