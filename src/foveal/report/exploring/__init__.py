"""`foveal check` in whole, and its page for exploring a set, which is of bounded size whatever the set's."""

from foveal.report.exploring.run import check

__all__ = ["check"]
