import os
import queue
import shutil
import threading
import traceback
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from foveal import FovealError
from foveal.runtime.addresses import public_name
from foveal.runtime.video import VideoWriter, open_frames
from tests.runtime.streams import mjpeg, number_in, numbered, serving, whole, write_video

THIRTY = [numbered(number) for number in range(30)]


def read_until_fault(source, **options):
    shots = []
    with pytest.raises(FovealError) as fault, open_frames(source, **options) as frames:
        shots.extend(frames)
    return shots, fault.value


def read_with_opencv(path):
    capture, pictures = cv2.VideoCapture(str(path)), []
    while (reading := capture.read())[0]:
        pictures.append(reading[1][..., ::-1])
    return pictures


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a: 100%d.mp4", "h264"), ("a.mkv", "h264"), ("a.ts", "h264"), ("a.avi", "mpeg4"), ("a.h264", "h264")],
)
def test_a_video_gives_every_frame_with_its_time(tmp_path, name, codec):
    with open_frames(write_video(tmp_path / name, THIRTY, codec=codec)) as frames:
        shots = list(frames)
    assert (frames.live, frames.fps) == (False, 10)
    assert frames.count in (30, None)
    assert [shot.number for shot in shots] == [number_in(shot.picture) for shot in shots] == list(range(30))
    np.testing.assert_allclose([shot.time_s for shot in shots], np.arange(30) / 10, atol=1e-3)


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_phones_video_comes_upright_and_in_rgb_as_opencv_gives_it(tmp_path, degrees):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :32, 0] = 255
    with open_frames(path := write_video(tmp_path / "a.mp4", [picture], degrees=degrees)) as frames:
        (shot,) = frames
    assert shot.picture.shape == np.rot90(picture, degrees // 90).shape
    assert np.abs(shot.picture.astype(int) - read_with_opencv(path)[0]).mean() < 2


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", None), ("a.avi", None)]
)
def test_a_truncated_video_gives_what_it_has_and_then_says_so(tmp_path, name, options):
    pictures = list(np.random.default_rng(0).integers(0, 255, (30, 48, 64, 3), np.uint8))
    path = write_video(tmp_path / name, pictures, options=options)
    os.truncate(path, path.stat().st_size * 6 // 10)
    shots, fault = read_until_fault(path)
    assert 5 < len(shots) < 25
    assert f"cut short or damaged: {len(shots)} frames" in str(fault)


def test_a_tag_that_is_not_utf_8_does_no_harm(tmp_path):
    content = (path := write_video(tmp_path / "a.mp4", THIRTY)).read_bytes()
    assert b"Lavf" in content
    path.write_bytes(content.replace(b"Lavf", "café".encode("latin-1")))
    with open_frames(path) as frames:
        assert len(list(frames)) == 30


def test_a_folder_is_read_in_natural_order(tmp_path):
    for number in range(12):
        Image.fromarray(numbered(number)).save(tmp_path / f"frame{number}.png")
    (tmp_path / "._frame1.png").touch()
    with open_frames(tmp_path) as frames:
        assert [number_in(shot.picture) for shot in frames] == list(range(frames.count)) == list(range(12))


def test_a_list_of_other_files_is_no_video_on_disk_or_from_a_server(tmp_path):
    private = write_video(tmp_path / "private.ts", THIRTY)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.ts\n")
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nfile://{private}\n#EXT-X-ENDLIST\n"
    with serving(whole(playlist.encode())) as host:
        for source in (tmp_path / "list.mp4", f"http://{host}/a.m3u8", f"file://{private}"):
            assert read_until_fault(source)[0] == []


def test_a_video_on_a_server_is_not_live(tmp_path):
    video = write_video(tmp_path / "a.mp4", THIRTY, options={"movflags": "faststart"})
    with serving(whole(video.read_bytes())) as host, open_frames(f"http://{host}/a.mp4") as frames:
        assert [number_in(shot.picture) for shot in frames] == list(range(30))


@pytest.mark.parametrize(("stalls", "message"), [(False, "stopped sending"), (True, "no frame for 0.4 s")])
def test_a_stream_that_drops_or_stalls_gives_its_last_frame_and_then_says_so(stalls, message):
    over = threading.Event()
    with serving(mjpeg(THIRTY, then=lambda: stalls and over.wait())) as host:
        shots, fault = read_until_fault(f"http://me:hunter2@{host}/video", patience_s=0.4)
        over.set()
    assert (shots[0].time_s, number_in(shots[-1].picture)) == (0, 29)
    assert message in fault.cause
    assert fault.where == f"http://{host}/video"


def test_no_traceback_holds_a_password():
    with serving(lambda request: request.send_error(403)) as host:
        _, fault = read_until_fault(f"http://me:hunter2@{host}/video")
    assert "403" in fault.cause
    assert "hunter2" not in "".join(traceback.format_exception(fault))


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:hunter2@camera/live",
        "rtsp://me:a@b/c?d#hunter2@camera/live",
        "http://camera/live?user=me&pwd=hunter2",
        "http://camera/live?pwd=a@hunter2",
        "rtsp://camera/user=me_password=hunter2_channel=1",
        Path("rtsp://me:hunter2@camera/live"),
    ],
)
def test_a_name_holds_no_password(url):
    assert "hunter2" not in public_name(url)


class FakeCamera:
    """It sees what is put in `scene`, and is unplugged by None."""

    def __init__(self):
        self.scene, self.released, self.plugged = queue.Queue(), False, True

    def isOpened(self):
        return self.plugged

    def get(self, _):
        return 0

    def read(self):
        picture = self.scene.get()
        self.scene.task_done()
        return picture is not None, picture

    def release(self):
        self.released = True


def test_a_slow_reader_of_a_camera_gets_the_newest_frame(monkeypatch):
    camera = FakeCamera()
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: camera)
    with open_frames("0") as frames:
        camera.scene.put(np.full((4, 4, 3), (255, 0, 0), np.uint8))
        assert next(iter(frames)).picture[0, 0].tolist() == [0, 0, 255]
        for picture in (*THIRTY[1:], None):
            camera.scene.put(picture)
        camera.scene.join()
        shot = next(iter(frames))
        assert (frames.live, shot.number, number_in(shot.picture)) == (True, 29, 29)
        with pytest.raises(FovealError, match="camera 0: stopped sending"):
            next(iter(frames))
    assert camera.released
    camera.plugged = False
    assert "camera 3: can't be opened" in str(read_until_fault(3)[1])


def test_a_written_video_survives_ctrl_c_a_kill_and_a_change_of_size(tmp_path):
    def interrupted():
        with VideoWriter(tmp_path / "new" / "a.mp4", 10) as writer:
            for number in range(50):
                writer.write(numbered(number, 65, 49) if number < 25 else numbered(number, 320, 100))
            shutil.copy(writer.path, tmp_path / "killed.mp4")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(map(number_in, read_with_opencv(tmp_path / "new" / "a.mp4"))) == list(range(50))
    assert list(map(number_in, read_with_opencv(tmp_path / "killed.mp4")))[:30] == list(range(30))
    with av.open(tmp_path / "new" / "a.mp4") as container:
        (stream,) = container.streams
        assert (stream.name, stream.pix_fmt, container.duration) == ("h264", "yuv420p", 5_000_000)


def test_colours_and_times_come_back_as_written(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 30) as writer:
        for time_s in (0, 0.1, 0.75):
            writer.write(np.full((32, 32, 3), (200, 40, 90), np.uint8), time_s)
    with open_frames(writer.path) as frames:
        shots = list(frames)
    np.testing.assert_allclose([shot.time_s for shot in shots], [0, 0.1, 0.75], atol=1e-3)
    np.testing.assert_allclose(shots[-1].picture[16, 16], (200, 40, 90), atol=4)
