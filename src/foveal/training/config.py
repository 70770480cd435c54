"""Settings from loose values, whether a config file, a sweep or a Python call gives them."""

import difflib
import json
import os
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, get_origin

import msgspec
import numpy as np

from foveal.core.errors import FovealError
from foveal.data.files.parsing import parsing
from foveal.training.schedule import Stage
from foveal.training.settings import Settings

TYPES: dict[str, Any] = {each.name: each.type for each in fields(Settings)}
_LENGTHS = {"minutes", "epochs"}


def overlaid(config: str | Path | None, options: Mapping[str, Any]) -> dict[str, Any]:
    """The values in a TOML or JSON file, with `options` over them, each checked and of its own type."""
    saved = _read(Path(config)) if config else {}
    given = typed(options)
    replaced = _LENGTHS if _LENGTHS & given.keys() else set()
    return {name: value for name, value in saved.items() if name not in replaced} | given


def typed(options: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """`options` in the types of `Settings`. One that is None is not given."""
    for name in options:
        require_known(name, TYPES, "setting", where)
    return {name: _convert(name, value, where) for name, value in options.items() if value is not None}


def require_known(name: str, known: Collection[str], kind: str, where: str = "") -> None:
    if name not in known:
        near = difflib.get_close_matches(name, known, 1)
        choices = f"Choose from {', '.join(known)}"
        remedy = f"The nearest is {near[0]}" + f". {choices}" * (len(known) < 10) if near else choices
        raise FovealError(f"{where}{name}", f"is not a {kind}", remedy)


def _read(path: Path) -> dict[str, Any]:
    is_json = path.suffix.lower() == ".json"
    with parsing(path, "JSON" if is_json else "TOML"):
        values = (json.loads if is_json else tomllib.loads)(path.read_text("utf-8-sig"))
    if not isinstance(values, dict):
        raise FovealError(path, "is not a table of settings", "Give each setting's name and value")
    return typed({name.replace("-", "_"): value for name, value in values.items()}, f"{path}: ")


def _convert(name: str, value: Any, where: str) -> Any:
    kind, plain = TYPES[name], _plain(value)
    if get_origin(kind) is tuple and not isinstance(plain, list):
        plain = [plain]
    if name == "ignore":  # a mask's value is a number
        plain = list(map(str, plain))
    if name == "stages":
        for key in (key for stage in plain if isinstance(stage, dict) for key in stage):
            require_known(key, [each.name for each in fields(Stage)], "setting of a stage", where)
    try:
        return msgspec.convert(plain, kind, strict=False, dec_hook=lambda path, text: path(text))
    except msgspec.ValidationError as error:
        expected = str(getattr(kind, "__name__", "") if isinstance(kind, type) else kind)
        expected = expected.replace("typing.", "").replace("pathlib.", "").replace(" | None", "")
        raise FovealError(f"{where}{name}", f"found {value!r} ({error})", f"Give {expected}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_plain, value))
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value
