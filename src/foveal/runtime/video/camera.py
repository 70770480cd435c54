"""Cameras, through OpenCV, which knows each operating system's own way to them."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from cv2.typing import MatLike

from foveal.core.errors import Unreadable
from foveal.core.pictures import Picture
from foveal.runtime.video.live import newest
from foveal.runtime.video.shots import Frames, believable

_MOST_CAMERAS = 100  # OpenCV takes the hundreds of an index as the name of a driver


@contextmanager
def open_camera(index: int, name: str, patience_s: float) -> Iterator[Frames]:
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # each driver would complain
    capture = cv2.VideoCapture(index) if 0 <= index < _MOST_CAMERAS else cv2.VideoCapture()
    cv2.utils.logging.setLogLevel(level)
    if not capture.isOpened():
        remedy = "Check that it is plugged in, that no other program has it, and that you may use it"
        raise Unreadable(name, "can't be opened", remedy)

    def feed() -> Generator[MatLike]:
        try:
            while (reading := capture.read())[0]:
                yield reading[1]
        finally:
            capture.release()

    fps = believable(capture.get(cv2.CAP_PROP_FPS))
    with newest(feed(), _rgb, name, patience_s) as shots:
        yield Frames(name, True, fps, None, shots)


def _rgb(frame: MatLike) -> Picture:
    return np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), np.uint8)
