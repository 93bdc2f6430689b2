import random

import av
import cv2
import numpy as np
import pytest
from support import put_photos, read_rows, with_eyes_shut, write_video

from qualitylib import ImageError, assess, assess_many
from qualitylib.degradation import pixels
from qualitylib.images import video
from qualitylib.images.video import clips_of, frames_of


def all_frames(source):
    return [frame for clip in clips_of(source) for frame in frames_of(clip)]


def ramp(count=70):
    return [np.full((48, 64, 3), 3 * step + 10, np.uint8) for step in range(count)]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.webm", "libvpx"), ("a.avi", "mpeg4")]
)
def test_every_frame_comes_once_with_its_time(tmp_path, name, codec):
    frames = all_frames(str(write_video(tmp_path / name, ramp(), codec)))
    assert [time for time, _ in frames] == pytest.approx(np.arange(70) / 25)
    assert [rgb.mean() for _, rgb in frames] == pytest.approx(3 * np.arange(70) + 10, abs=2.9)


@pytest.mark.parametrize(("matrix", "range_"), [("ITU709", 1), ("ITU601", 1), ("ITU601", 2)])
def test_colour_tags_are_followed(tmp_path, matrix, range_):
    red = av.VideoFrame.from_ndarray(np.full((48, 64, 3), (200, 90, 40), np.uint8), "rgb24")
    coded = red.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=range_)
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=25, width=64, height=48)
        stream.codec_context.colorspace = 1 if matrix == "ITU709" else 5
        stream.codec_context.color_range = range_
        container.mux([*stream.encode(coded), *stream.encode()])
    ((_, rgb),) = all_frames(str(tmp_path / "a.mp4"))
    assert rgb[20, 20].tolist() == pytest.approx([200, 90, 40], abs=4)


def test_a_phone_held_upright_gives_upright_frames(tmp_path, hopper):
    data = bytearray(write_video(tmp_path / "a.mp4", [np.rot90(hopper).copy()]).read_bytes())
    matrix = data.index(b"tkhd") + 44
    quarter_clockwise = np.array([0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30], ">i4")
    data[matrix : matrix + 36] = quarter_clockwise.tobytes()
    assert cv2.PSNR(all_frames(bytes(data))[0][1], hopper) > 25


def test_times_follow_a_changing_frame_rate(shared):
    times = [
        time
        for clip in clips_of(str(shared / "data/videos/face_noface.mov"))
        for time in clip.times
    ]
    assert len(times) == 169
    assert times[72] == pytest.approx(2.4, abs=0.02)


def test_what_would_be_wrong_or_endless_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ImageError, match="HDR"):
        clips_of(str(write_video(tmp_path / "a.mp4", ramp(2), "libx264", color_trc=18)))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(ImageError, match="not an MP4"):
        clips_of(str(tmp_path / "list.mp4"))
    monkeypatch.setattr(video, "MAX_FRAMES", 5)
    with pytest.raises(ImageError, match="over the limit of 5 frames"):
        clips_of(str(write_video(tmp_path / "b.mp4", ramp(9))))


def test_damage_gives_frames_or_an_image_error(tmp_path):
    whole = write_video(tmp_path / "a.mp4", ramp(12)).read_bytes()
    chance = random.Random(0)
    outcomes = set()
    for _ in range(150):
        data = bytearray(whole)
        for _ in range(4):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            outcomes.add(bool(all_frames(bytes(data))))
        except ImageError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_a_row_names_a_frame_that_can_be_opened(tmp_path, hopper):
    file = write_video(tmp_path / "a.mp4", [np.zeros_like(hopper), hopper])
    empty, face = assess_many(file, workers=0)
    assert (empty.status, face.path, face.frame_time) == ("no_face", f"{file}#t=0.040", 0.04)
    assert assess(face.path).natives == face.natives


def test_the_best_frame_is_sharp_and_no_blink(facequal, loose_rgb, tmp_path):
    frames = [pixels.defocus(loose_rgb, 5), with_eyes_shut(loose_rgb), loose_rgb, 0 * loose_rgb]
    write_video(tmp_path / "a.mp4", frames)
    outcome = facequal("check", "a.mp4", "--best", "--crop", "out", "--format", "csv")
    (row,) = read_rows(outcome.out)
    assert (row["frame_time"], row["verdict"]) == ("0.08", "accept")
    assert [f"out/{file.name}" for file in (tmp_path / "out").iterdir()] == [row["crop"]]


def test_a_folder_gives_its_videos_but_not_a_live_photos(tmp_path):
    put_photos(tmp_path / "a.jpg")
    for name in ("a.mov", "b.mov"):
        write_video(tmp_path / name, ramp(2))
    paths = [each.path.rpartition("/")[2] for each in assess_many(tmp_path, workers=0)]
    assert paths == ["a.jpg", "b.mov#t=0.000", "b.mov#t=0.040"]
