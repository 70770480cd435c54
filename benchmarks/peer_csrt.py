"""Track one sequence with OpenCV's CSRT, at its defaults, for `tracking.py`.

This runs in an environment of its own, and imports nothing of Foveal's. The job comes on stdin as JSON.
"""

import json
import sys
import time

import cv2


def main() -> None:
    job = json.load(sys.stdin)
    cv2.setNumThreads(1)
    frames = map(cv2.imread, job["frames"])
    tracker = cv2.TrackerCSRT.create()
    tracker.init(next(frames), [round(value) for value in job["xywh"]])
    boxes, cpu_s = [], 0.0
    for frame in frames:
        start = time.process_time()
        seen, (x, y, width, height) = tracker.update(frame)
        cpu_s += time.process_time() - start
        boxes.append([x, y, x + width, y + height] if seen else None)
    json.dump({"version": cv2.__version__, "boxes": boxes, "cpu_s": cpu_s}, sys.stdout)


if __name__ == "__main__":
    main()
