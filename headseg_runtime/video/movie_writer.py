"""Writes a video file with PyAV."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from PIL import Image

from ..errors import HeadsegError
from .clip import Clip, Moment
from .sound import Sound


class _Codec(NamedTuple):
    name: str
    opaque: str
    transparent: str | None
    options: dict[str, str]


# What the quickest preset lacks for a file as small and as true as the next one's, in two thirds of its time. Frames
# are stored in their own order, which keeps every duration exact.
_X264 = "cabac=1:deblock=0,0:8x8dct=1:bframes=0"
_CODECS = {
    "mp4": _Codec("libx264", "yuv420p", None, {"preset": "ultrafast", "crf": "20", "x264-params": _X264}),
    "webm": _Codec(
        "libvpx-vp9", "yuv420p", "yuva420p", {"deadline": "realtime", "cpu-used": "7", "crf": "20", "b": "0"}
    ),
    # One quantiser for all, 4 in FFmpeg's steps of 118, spares a slow search for each slice's own.
    "mov": _Codec(
        "prores_ks", "yuv444p10le", "yuva444p10le", {"profile": "4444", "flags": "+qscale", "global_quality": "472"}
    ),
}
# Clear pixels take the colour of the head's within about two blocks of this many pixels.
_BLEED = 8


class MovieWriter:
    """In BT.709 and limited range, which is what every player expects."""

    def __init__(self, path: Path, container: str, clip: Clip, comment: str, *, start: Fraction | None) -> None:
        """With a `start`, it holds only a stretch of the clip, and only the sound of that."""
        self._container, self._clip, self._start = container, clip, start
        self._codec, self._reformatter = _CODECS[container], VideoReformatter()
        options = {"movflags": "+faststart"} if container == "mp4" else {}
        self._movie = av.open(f"file:{path}", "w", format=container, container_options=options)
        self._movie.metadata["comment"] = comment
        self._stream: Any = None
        self._sound: Sound | None = None
        self._durations: dict[int, int] = {}
        self._end = Fraction(0)

    def write(self, picture: Image.Image, moment: Moment) -> None:
        # FFmpeg would tint a grey picture. Four bytes a pixel are twice as quick as three, for Pillow and for it.
        has_alpha, picture = picture.mode == "RGBA", picture.convert("RGB") if picture.mode == "L" else picture
        pixels: Any = np.frombuffer(picture.tobytes("raw", "RGBA" if has_alpha else "RGBX"), np.uint8)
        pixels = pixels.reshape(picture.height, picture.width, 4)
        if self._container == "mp4" and (picture.width % 2 or picture.height % 2):
            # H.264 shares colours among pairs of pixels.
            pixels = cv2.copyMakeBorder(pixels, 0, picture.height % 2, 0, picture.width % 2, cv2.BORDER_REPLICATE)
        elif self._container == "webm" and has_alpha:
            pixels = _bled(pixels)
        frame = av.VideoFrame.from_numpy_buffer(pixels, "rgba")
        frame.color_range = ColorRange.JPEG
        with _failing_clearly():
            self._stream = self._stream or self._begin(frame, has_alpha=has_alpha)
            frame = self._reformatter.reformat(
                frame,
                format=self._stream.cctx.pix_fmt,
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            start, tick = moment.start - (self._start or 0), self._clip.tick
            frame.time_base, frame.pts, self._end = tick, round(start / tick), start + moment.duration
            self._durations[frame.pts] = round(moment.duration / tick)
            self._encode(frame)
            if self._sound:
                self._sound.write_until(start)

    def finish(self) -> None:
        with _failing_clearly():
            self._encode(None)
            if self._sound:
                self._sound.write_until(math.inf if self._start is None else self._end)
                self._sound.finish()
            self._movie.close()

    def close(self) -> None:
        with suppress(av.FFmpegError):
            self._movie.close()
        if self._sound:
            self._sound.close()

    def _begin(self, frame: av.VideoFrame, *, has_alpha: bool) -> av.VideoStream:
        codec, tick = self._codec, self._clip.tick
        stream: Any = self._movie.add_stream(codec.name, self._clip.rate, codec.options)
        context = stream.cctx
        context.width, context.height, context.time_base, stream.time_base = frame.width, frame.height, tick, tick
        context.pix_fmt = (has_alpha and codec.transparent) or codec.opaque
        context.colorspace, context.color_range = Colorspace.ITU709, ColorRange.MPEG
        context.color_primaries, context.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        context.thread_type = "AUTO"
        if self._clip.sound:
            self._sound = Sound(self._clip.sound, self._movie, self._container, self._start or Fraction(0))
        return stream

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts)
            self._movie.mux(packet)


@contextmanager
def _failing_clearly() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise HeadsegError(f"the result cannot be written: {error.strerror}") from error


def _bled(rgba: np.ndarray) -> np.ndarray:
    """VP9 blurs colours across the edge, so black under the clear pixels would draw a dark line around the head."""
    (height, width), alpha = rgba.shape[:2], cv2.extractChannel(rgba, 3)
    blocks = (math.ceil(width / _BLEED), math.ceil(height / _BLEED))
    sums = cv2.resize(cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA), blocks, interpolation=cv2.INTER_AREA)
    sums = cv2.blur(sums.astype(np.float32), (5, 5))
    around = cv2.resize(cv2.convertScaleAbs(sums * (255 / np.maximum(sums[..., 3:], 0.01))), (width, height))
    return cv2.insertChannel(alpha, cv2.copyTo(rgba, alpha, around), 3)
