"""The training settings as flags, which a config file may complete."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from foveal.training.schedule import Stage
from foveal.training.settings import Settings

Config = Annotated[Path | None, Parameter(help="A TOML or JSON file of settings, which flags override.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    seed: int | None = None  # type: ignore[assignment]
    """Seeds the views, their order and the first weights; otherwise 0."""
    stages: Annotated[tuple[Stage, ...], Parameter(show=False)] = ()
    also: Annotated[tuple[Path, ...], Parameter(show=False)] = ()

    def __post_init__(self) -> None:
        """They are checked when the config file's have joined them."""

    def given(self) -> dict[str, Any]:
        unset = type(self)()
        return {
            each.name: value
            for each in fields(self)
            if (value := getattr(self, each.name)) != getattr(unset, each.name)
        }
