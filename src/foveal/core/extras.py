"""Packages that only an extra installs."""

from collections.abc import Iterable
from importlib.util import find_spec

from foveal.core.errors import FovealError


def require_extra(extra: str, packages: Iterable[str], work: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            remedy = f'Run `pip install ".[{extra}]"` in Foveal\'s folder'
            raise FovealError(package, f"is not installed, and {work} needs it", remedy)
