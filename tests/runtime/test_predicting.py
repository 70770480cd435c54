import numpy as np
import pytest
from PIL import ExifTags, Image

import foveal
from foveal.core.pictures import read_picture
from foveal.data import read_dataset
from tests.runtime.colours import scene, write_segmenter

MASK, PICTURE = scene()


@pytest.fixture
def model(tmp_path):
    return foveal.load(write_segmenter(tmp_path / "model"))


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for number in range(12):
        Image.fromarray(np.roll(PICTURE, number, axis=1)).save(folder / f"{number:02}.png")
    (folder / "05.png").write_text("not a picture")
    return folder


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_jpeg_is_decoded_reduced_and_answered_in_its_own_pixels(model, tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(PICTURE).resize((1283, 725)).save(path := tmp_path / "phone.jpg", exif=exif)
    whole = read_picture(path)
    (result,) = model.predict([path])
    assert result.seen.size < whole.size / 50
    assert result.size[::-1] == result.found.mask.shape == whole.shape[:2]
    assert (result.found.mask == model(whole).mask).mean() > 0.995
    np.testing.assert_array_equal(result.found.mask, model(path).mask)
    np.testing.assert_array_equal(result.picture, whole)


def test_a_jpeg_under_four_times_the_input_is_decoded_whole(model, tmp_path):
    Image.fromarray(PICTURE).resize((240, 135)).save(path := tmp_path / "small.jpg")
    (result,) = model.predict([path])
    np.testing.assert_array_equal(result.seen, read_picture(path))


def test_each_result_comes_in_order_and_after_its_files(model, photos, tmp_path):
    out, left_out = tmp_path / "out", []
    for number, outcome in enumerate(foveal.predict(model.folder, photos, out=out)):
        if isinstance(outcome, foveal.FovealError):
            left_out.append(number)
            continue
        assert (out / f"{number:02}.png").is_file()
        np.testing.assert_array_equal(Image.open(out / f"masks/{number:02}.png"), np.roll(MASK, number, 1))
    assert (left_out, number) == ([5], 11)


@pytest.mark.parametrize("options", [{"threshold": 50}, {"labels": "yolo"}])
def test_a_wrong_option_is_refused_at_the_call(model, photos, options):
    with pytest.raises(foveal.FovealError, match=next(iter(options))):
        foveal.predict(model, photos, **options)


def test_a_model_takes_a_folder(model, photos):
    outcomes = list(model.predict(photos))
    assert [each.source.stem for each in outcomes[:5]] == ["00", "01", "02", "03", "04"]
    assert len(outcomes) == 12


def test_labels_are_a_whole_set_when_the_caller_stops(model, photos, tmp_path):
    outcomes = foveal.predict(model, photos, out=tmp_path / "out", labels="masks")
    next(outcomes), next(outcomes), outcomes.close()
    assert len(read_dataset(tmp_path / "out").splits["all"]) == 2
