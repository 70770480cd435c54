import numpy as np
import pytest

from foveal.core.masks import IGNORED
from foveal.evaluation.overlap import Outcome, outcomes, score_miou
from tests.evaluation.masks import sample_of, segmentation


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_comparing_each_pixels_name(seed):
    rng = np.random.default_rng(seed)
    labelled, known = ["ant", "bee", "cat", "absent"], ["cat", "dog", "ant", "absent"]
    pairs, true, said = [], [], []
    for shape in rng.integers(1, 40, (6, 2)):
        truth, found = (rng.choice([0, 0, 1, 2, IGNORED], shape) for _ in range(2))
        pairs.append((sample_of(segmentation(truth, labelled)), segmentation(found, known)))
        true += [labelled[place] for place in truth[truth != IGNORED]]
        said += ["" if place == IGNORED else known[place] for place in found[truth != IGNORED]]
    true, said = np.array(true), np.array(said)
    scores = score_miou(iter(pairs))
    assert list(scores.classes) == ["ant", "bee", "cat", "dog"]
    ious = []
    for name, score in scores.classes.items():
        a, b = true == name, said == name
        ious.append((a & b).sum() / (a | b).sum())
        expected = (ious[-1], a[b].mean() if b.any() else 0, b[a].mean() if a.any() else 0, a.sum())
        assert (score.iou, score.precision, score.recall, score.pixels) == pytest.approx(expected)
    assert scores.metrics == pytest.approx({"miou": np.mean(ious), "pixel_accuracy": (true == said).mean()})


def test_the_most_classes_that_a_mask_holds():
    truth = segmentation([range(256)], map(str, range(255)))
    scores = score_miou([(sample_of(truth), truth)])
    assert (len(scores.classes), scores.metrics["miou"]) == (255, 1)


def test_nothing_to_score_is_zero():
    ignored = [(sample_of(segmentation([[IGNORED]], "a")), segmentation([[0]], "a"))]
    assert score_miou([]).metrics == score_miou(ignored).metrics == {"miou": 0, "pixel_accuracy": 0}


def test_an_object_is_found_with_half_its_pixels():
    truth, found = np.zeros((2, 20, 20))
    truth[0, 0] = truth[1, 1] = truth[4:8, :4] = 1
    truth[4:8, 4:8] = truth[10:18, 10:18] = 2
    found[4:6, :8], found[10:13, 10:18] = 2, 1
    assert outcomes(
        segmentation(truth, ["background", "ant", "bee"]), segmentation(found, ["background", "bee", "ant"])
    ) == {
        Outcome("ant", 1, False): 1,
        Outcome("ant", 16, True): 1,
        Outcome("bee", 16, False): 1,
        Outcome("bee", 64, False): 1,
    }
