"""Frames in order, from a video, a folder, a camera or a stream, and videos that a browser plays."""

from foveal.runtime.video.opening import open_frames
from foveal.runtime.video.shots import Frames, Shot
from foveal.runtime.video.writer import VideoWriter

__all__ = ["Frames", "Shot", "VideoWriter", "open_frames"]
