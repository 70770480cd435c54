import pytest
import timm
import torch

from tests import things
from tests.arrows import write_arrow_masks


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A folder as timm saves one, with a network of a few thousand random weights."""
    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    timm.models._hub.save_for_hf(timm.create_model("test_resnet"), folder, safe_serialization=True)
    return str(folder)


@pytest.fixture(scope="session")
def masks(tmp_path_factory):
    return write_arrow_masks(tmp_path_factory.mktemp("data") / "masks", {"train": 32, "val": 6, "test": 12})


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    return things.write_colour_folders(tmp_path_factory.mktemp("colours"), {"train": 10, "val": 2, "test": 5})


@pytest.fixture(scope="session")
def surfaces(tmp_path_factory):
    return things.write_depth_folders(tmp_path_factory.mktemp("surfaces"), {"train": 8, "val": 2, "test": 5})


@pytest.fixture(scope="session")
def meshes(tmp_path_factory):
    return things.write_mesh_folders(tmp_path_factory.mktemp("meshes"), {"train": 5, "test": 2})
