"""The frames of a video file, upright and with their times."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import ImageError
from qualitylib.core.locations import location
from qualitylib.images.limits import check_dimensions, check_square_pixels

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi"})
VIDEO_SIGNATURE_BYTES = 16
MAX_FRAMES = 20_000

# A closed list: FFmpeg would otherwise follow a playlist to other files and hosts.
_CONTAINERS = {
    rb"....(ftyp(?!hei|hev|mif|msf|avi[fs]|crx|jp2)|moov|mdat|wide|free)": "mov",
    rb"\x1a\x45\xdf\xa3": "matroska",
    rb"RIFF....AVI ": "avi",
}
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, in ITU-T H.273
_CLIP_PIXELS = 30_000_000
_CLIP_FRAMES = (4, 32)


@dataclass(frozen=True)
class Clip:
    """A few frames of a video: its path, URL or bytes, and their times in seconds."""

    video: str | bytes
    times: tuple[float, ...]


def container_of(start: bytes) -> str | None:
    """FFmpeg's name for the kind of video that a file begins as, if it is one that is read."""
    matching = (name for sign, name in _CONTAINERS.items() if re.match(sign, start, re.DOTALL))
    return next(matching, None)


def frame_name(path: str, time: float) -> str:
    """The name of one frame, which `open_picture` takes too.

    >>> frame_name("clip.mp4", 1.5)
    'clip.mp4#t=1.500'
    """
    return f"{path}#t={time:.3f}"


def clips_of(video: str | bytes) -> list[Clip]:
    """All the frames, in pieces for workers. Nothing is decoded.

    Raises:
        ImageError: The video cannot be read, or has no frames or too many.
    """
    times: set[float] = set()
    with _opened(video) as stream:
        pixels = stream.width * stream.height
        for packet in stream.container.demux(stream):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and packet.size and not packet.is_discard:
                times.add(_seconds(stream, stamp))
            if len(times) > MAX_FRAMES:
                raise ImageError(f"the video is over the limit of {MAX_FRAMES:,} frames: cut it")
    if not times:
        raise ImageError("the video has no frames")
    ordered = sorted(times)
    step = int(np.clip(_CLIP_PIXELS // max(pixels, 1), *_CLIP_FRAMES))
    return [Clip(video, tuple(ordered[at : at + step])) for at in range(0, len(ordered), step)]


def frames_of(clip: Clip) -> Iterator[tuple[float, Array]]:
    """Each frame's time and RGB pixels.

    Raises:
        ImageError: The video is damaged, or of a kind that would give wrong values.
    """
    with _opened(clip.video) as stream:
        first = round(clip.times[0] / stream.time_base) + (stream.start_time or 0)
        stream.container.seek(first, stream=stream)
        is_found = False
        for frame in stream.container.decode(stream):
            time = _seconds(stream, frame.dts if frame.pts is None else frame.pts)
            if time > clip.times[-1] and is_found:
                return
            if time >= clip.times[0]:
                is_found = True
                yield time, _upright_rgb(frame)
        if not is_found:
            raise ImageError("the video ends before its frames do")


def frame_at(video: str, time: float) -> Array:
    """The RGB pixels of the frame nearest to a time. Raises ImageError if there is none."""
    times: Sequence[float] = [each for clip in clips_of(video) for each in clip.times]
    nearest = min(times, key=lambda each: abs(each - time))
    if time > times[-1] + 1:
        raise ImageError(f"the video ends after {times[-1]:g} seconds")
    return next(frames_of(Clip(video, (nearest,))))[1]


@contextmanager
def _opened(video: str | bytes) -> Iterator[Any]:
    """The first video stream."""
    try:
        import av
    except ImportError as error:
        raise ImageError("a video needs the package av, which is not installed") from error

    try:
        with ExitStack() as stack:
            opened = io.BytesIO(video) if isinstance(video, bytes) else location(video).open("rb")
            file = stack.enter_context(opened)
            kind = container_of(file.read(VIDEO_SIGNATURE_BYTES))
            if kind is None:
                raise ImageError("not an MP4, QuickTime, WebM, Matroska or AVI video")
            file.seek(0)
            container = stack.enter_context(av.open(file, "r", kind, metadata_errors="ignore"))
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise ImageError("the file holds no video that can be decoded")
            stream = container.streams.video[0]
            _check_stream(stream)
            yield stream
    except av.FFmpegError as error:
        raise ImageError(f"truncated or damaged video: {error.strerror}") from error
    except OSError as error:
        raise ImageError(error.strerror or f"cannot read it: {error}") from error


def _check_stream(stream: Any) -> None:
    check_dimensions(max(stream.width, 1), max(stream.height, 1))
    if stream.codec_context.color_trc in _HDR_TRANSFERS:
        raise ImageError("an HDR video is not read: record or export it with HDR off")
    if shape := stream.sample_aspect_ratio:
        check_square_pixels(shape.denominator, shape.numerator)
    stream.codec_context.thread_count = 1  # a batch uses the cores through its processes


def _seconds(stream: Any, stamp: int) -> float:
    return round(float((stamp - (stream.start_time or 0)) * stream.time_base), 3)


def _upright_rgb(frame: Any) -> Array:
    check_dimensions(frame.width, frame.height)
    rgb = frame.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)))
