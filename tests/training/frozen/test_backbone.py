import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from foveal import sim
from foveal.core.pictures import Size
from foveal.models.dinov2 import DinoV2
from foveal.training.frozen.backbone import Backbone, on_device, quantized
from tests.painted import job_for

PICTURE = sim.random_frame(1, Size(518, 154)).picture  # wide enough for two tiles


def cosine(a, b):
    return torch.cosine_similarity(torch.tensor(a).float(), torch.tensor(b).float(), dim=-1).mean()


@pytest.fixture(scope="module")
def backbone(backbone_weights):
    return Backbone.dinov2(job_for([]))


@pytest.fixture(scope="module")
def float_features(backbone_weights):
    network = DinoV2()
    network.load_published(load_file(backbone_weights))
    return network(torch.tensor(PICTURE[None])).numpy()


def test_int8_features_are_close_to_float_ones(backbone, float_features):
    assert cosine(backbone.tensors(PICTURE)[1]["features"], float_features) > 0.98


def test_they_are_as_close_on_a_processor_with_only_avx2(backbone, float_features, tmp_path):
    np.save(tmp_path / "picture.npy", PICTURE[None])
    script = (
        "import sys, numpy, pathlib; from foveal.runtime.engine import Engine;"
        "engine = Engine(pathlib.Path(sys.argv[1]), exact=False);"
        "numpy.save('features', engine({'picture': numpy.load('picture.npy')})['features'])"
    )
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script, backbone.graph], cwd=tmp_path, env=environment, check=True)
    assert cosine(np.load(tmp_path / "features.npy"), float_features) > 0.98


def test_torch_on_any_device_gives_the_features_of_the_saved_graph(backbone, backbone_weights):
    run = on_device(
        quantized(DinoV2(), backbone_weights), torch.device("cuda" if torch.cuda.is_available() else "cpu")
    )
    assert (
        cosine(run({"picture": PICTURE[None]})["features"], backbone.tensors(PICTURE)[1]["features"]) > 0.98
    )


def test_features_are_computed_once_for_the_same_pixels_and_again_for_others(backbone, backbone_weights):
    key, tensors = backbone.tensors(PICTURE)
    later = Backbone.dinov2(job_for([]))
    np.testing.assert_array_equal(later.cache.get(later.key(PICTURE))["features"], tensors["features"])
    edited = PICTURE.copy()
    edited[100, 100, 2] ^= 1
    assert len({key, later.key(edited), later.key(PICTURE.reshape(518, 154, 3))}) == 3
