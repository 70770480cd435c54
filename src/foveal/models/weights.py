"""Fetching pretrained weights."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from foveal.core.errors import FovealError

_FILE = "model.safetensors"


def fetch_weights(repository: str) -> Path:
    """A Hugging Face repository's weights. Once they are in its cache, nothing connects out."""
    if isinstance(cached := try_to_load_from_cache(repository, _FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, _FILE))
    except Exception as error:  # the hub's client passes on its transport's errors, which share no base
        raise FovealError(
            f"huggingface.co/{repository}/{_FILE}",
            f"can't be downloaded ({type(error).__name__})",
            "Connect to the internet for the first run, or set HF_HOME to a copy of another computer's cache",
        ) from error


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise FovealError(path, "is damaged", "Delete it, and it will be downloaded again") from error
