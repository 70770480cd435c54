import numpy as np
import pytest
from PIL import Image

from foveal.evaluation.followme import CLASSES, SETS, channels, score_followme, score_frames
from tests.evaluation.masks import sample_of, segmentation


def recorded(shared_data, name):
    for path in sorted((shared_data / "followme/sample_evaluation_data" / name / "masks").glob("*.png")):
        _, green, blue = (np.asarray(band) > 0 for band in Image.open(path).split())
        yield sample_of(segmentation(green + blue * np.uint8(2), CLASSES), path)


def counts(metrics):
    return [[metrics[f"{name}/{verdict}"] for verdict in ("tp", "fp", "fn")] for name in SETS]


def test_the_published_score(shared_data):
    def frames():
        for name in SETS:
            paths = sorted((shared_data / "oracles/followme" / f"{name}_run_1").glob("*.png"))
            for sample, path in zip(recorded(shared_data, name), paths, strict=True):
                yield name, channels(sample.segmentation()), np.array(Image.open(path).split()) > 127

    metrics = score_frames(frames()).metrics
    assert metrics["final_score"] == pytest.approx(0.45996904563153057, abs=1e-15)
    assert counts(metrics) == [[539, 0, 0], [0, 97, 0], [171, 2, 130]]


def test_a_perfect_prediction(shared_data):
    pairs = ((sample, sample.segmentation()) for name in SETS for sample in recorded(shared_data, name))
    metrics = score_followme(pairs).metrics
    assert (round(metrics["final_score"], 4), metrics["weight"]) == (0.9895, 1)


def test_the_hero_counts_from_four_pixels_under_any_numbering():
    def frame(name, true_px, said_px):
        places = np.arange(160 * 160).reshape(160, 160)
        truth = segmentation(2 * (places < true_px), CLASSES)
        found = segmentation(places >= said_px, ["hero", "background"])
        return sample_of(truth, f"{SETS[1]}/{name}/images/a.png"), found

    cases = [(0, 8, 4), (0, 0, 0), (1, 3, 4), (1, 0, 3), (2, 4, 3)]
    metrics = score_followme(frame(SETS[place], *pixels) for place, *pixels in cases).metrics
    assert counts(metrics) == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert metrics["final_score"] == pytest.approx((0.25 + 0.75) / 2 / 3)
