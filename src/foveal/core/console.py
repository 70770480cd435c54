"""Where progress and messages go."""

from rich.console import Console


def stderr(*, quiet: bool) -> Console:
    """It prints users' text as it is, never as markup."""
    return Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
