"""Fetching pretrained weights."""

import difflib
import json
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from foveal.core.errors import FovealError

_FILE = "model.safetensors"


class Published(NamedTuple):
    """One of timm's networks, and its weights unless they are to be random."""

    architecture: str
    weights: Path | None

    def __str__(self) -> str:
        return f"{self.architecture}, {'pretrained' if self.weights else 'with random weights'}"


def find_backbone(asked: str | None, default: str) -> Published:
    """`asked` is a name of timm's, a folder as timm saves one, or "none" for `default` untrained."""
    import timm  # takes seconds, which the models that have no use for it are spared

    name = asked or default
    if name == "none":
        return Published(default, None)
    if (folder := Path(name)).is_dir():
        try:
            name = json.loads((folder / "config.json").read_bytes())["architecture"]
            (folder / _FILE).stat()
            return Published(name, folder / _FILE)
        except (OSError, ValueError, KeyError, TypeError) as error:
            remedy = f"Give a folder with timm's config.json and {_FILE}"
            raise FovealError(folder, "is not a backbone", remedy) from error
    name = name.removeprefix("timm/")
    try:
        settings = timm.models.get_pretrained_cfg(name)
    except RuntimeError:
        settings = None
    if not settings or not settings.hf_hub_id:
        near = difflib.get_close_matches(name, timm.list_pretrained(), 1) or ["resnet18"]
        raise FovealError(name, "is no folder, nor a pretrained network of timm's", f"Try {near[0]}")
    return Published(name, fetch_weights(settings.hf_hub_id, ", or give another --backbone"))


def fetch_weights(repository: str, other_remedy: str = "") -> Path:
    """A Hugging Face repository's weights. Once they are in its cache, nothing connects out."""
    if isinstance(cached := try_to_load_from_cache(repository, _FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, _FILE))
    except Exception as error:  # the hub's client passes on its transport's errors, which share no base
        raise FovealError(
            f"huggingface.co/{repository}/{_FILE}",
            f"can't be downloaded ({type(error).__name__})",
            "Connect to the internet for the first run, or set HF_HOME to a copy of another computer's cache"
            + other_remedy,
        ) from error


def read_weights(path: Path, remedy: str = "Delete it, and it will be downloaded again") -> dict[str, Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise FovealError(path, "is damaged", remedy) from error
