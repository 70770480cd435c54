import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from foveal.core.pictures import write_picture
from tests.follow.peers import JsonReader, until, write_frames
from tests.runtime.colours import scene, write_segmenter


@pytest.fixture
def segmenter(tmp_path):
    """A model, with frames whose hero is small and to the right."""
    for number in range(9):
        write_picture(tmp_path / "frames" / f"{number}.png", np.roll(scene()[1], number // 3, axis=1))
    return write_segmenter(tmp_path / "model")


def test_a_class_of_a_saved_model_is_followed_a_line_a_frame(foveal, segmenter):
    status, out, err = foveal("follow", "frames", "--model", segmenter, "--target", "hero", "--height-m", 3)
    lines = [json.loads(line) for line in out.splitlines()]
    assert (status, [line["frame"] for line in lines]) == (0, list(range(9)))
    assert (lines[0]["state"], lines[0]["box"], lines[-1]["state"]) == ("searching", None, "following")
    assert lines[-1]["box"] == pytest.approx([42, 10, 52, 30], abs=1)
    assert lines[-1]["command"]["yaw_rate"] < 0 < lines[-1]["command"]["forward"]
    assert "Nothing avoids obstacles" in err


def test_a_drawn_box_needs_no_model_and_keeps_its_size(foveal, tmp_path):
    status, out, _ = foveal("follow", write_frames(tmp_path / "f", 9), "--target", "70,90,90,150", "--json")
    last = json.loads(out.splitlines()[-1])
    assert (status, last["box"]) == (0, pytest.approx([78, 90, 98, 150], abs=3))
    assert last["range"] == pytest.approx(4, abs=0.3)
    assert last["command"]["yaw_rate"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model model --target cat", "background, person, hero"),
        ("--target hero", "--model"),
        ("--target -30,5,20,20", "outside the frame"),
        ("--target 5,5,20,20 --link ros://robot", "mavlink://"),
        ("--target 5,5,20,20 --speed-m-s nan", "speed_m_s"),
    ],
)
def test_a_fault_is_one_message(foveal, segmenter, options, message):
    status, out, err = foveal("follow", "frames", *options.split())
    assert (status, out) == (2, "")
    assert message in err


def test_being_told_to_end_stops_the_vehicle(tmp_path):
    reader, first = JsonReader(), write_frames(tmp_path, 1) / "0.png"
    for number in range(1, 900):
        (tmp_path / f"{number}.png").hardlink_to(first)
    arguments = ["follow", tmp_path, "--target", "70,90,90,150", "--link", reader.url]
    with subprocess.Popen([sys.executable, "-m", "foveal", *arguments], stdout=subprocess.DEVNULL) as process:
        until(lambda: reader.lines and reader.lines[-1]["command"]["yaw_rate"] > 0)
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, reader.speeds_at_the_end()[-1]) == (130, (0, 0))
