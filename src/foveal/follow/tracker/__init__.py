"""Following any box drawn on a first frame, with no training: correlation filters, colours and motion."""

from foveal.follow.tracker.box_tracker import BoxTracker, Sighting

__all__ = ["BoxTracker", "Sighting"]
