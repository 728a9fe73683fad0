"""Carries a clip's sound into a result: as it is where the file can hold it, and else encoded anew."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import av
from av.container import OutputContainer

from ..errors import PhotoError
from .movie_reader import opened_movie, origin_of, seconds

# For each container: the codecs that its players know, and the encoder for any other.
_CODECS = {
    "webm": ({"opus", "vorbis"}, "libopus"),
    "mp4": ({"aac"}, "aac"),
    "mov": ({"aac", "alac", "pcm_s16le", "pcm_s24le"}, "aac"),
}
_SAMPLE_RATE, _BITS_PER_CHANNEL = 48_000, 80_000
# In seconds before its start: a decoder needs so much to settle.
_RUN_UP = Fraction(1, 20)


class Sound:
    """From `start`, in seconds of the clip."""

    def __init__(self, source: Path, result: OutputContainer, container: str, start: Fraction) -> None:
        self._movie, self._result = opened_movie(source), result
        stream = cast(av.AudioStream, self._movie.streams.best("audio"))
        if not getattr(stream, "cctx", None):
            self._movie.close()
            raise PhotoError("its sound is in a codec that cannot be read")
        self._start, self._reached = origin_of(self._movie) + start, Fraction(-1)
        self._last = -(2**62)
        known, encoder = _CODECS[container]
        self._is_copied = stream.cctx.codec.canonical_name in known
        if self._is_copied:
            self._stream: Any = result.add_stream_from_template(stream)
        else:
            channels = min(stream.cctx.channels, 2)
            layout = "mono" if channels == 1 else "stereo"
            self._stream = result.add_stream(
                encoder, _SAMPLE_RATE, layout=layout, bit_rate=_BITS_PER_CHANNEL * channels
            )
            # Times that overlap or leave gaps, as in joined clips, are evened out by trimming and by silence.
            self._resampler = av.AudioResampler(self._stream.cctx.format, layout, _SAMPLE_RATE, options={"async": "1"})
        # Only a WebM cannot hold what lies before its start, and would delay the picture for it.
        self._run_up = _RUN_UP if container != "webm" or not start else 0
        self._packets: Iterator[Any] = self._movie.demux(stream)

    def write_until(self, time: Fraction | float) -> None:
        """In seconds of the result."""
        while self._reached < time and (packet := next(self._packets, None)) is not None:
            if packet.pts is None:
                continue
            shift = round(self._start / seconds(1, packet.time_base))
            if seconds(packet.pts - shift, packet.time_base) < -self._run_up:
                continue
            # No file takes two packets of one time, or an earlier after a later.
            packet.pts = packet.dts = self._last = max(packet.pts - shift, self._last + 1)
            self._reached = seconds(packet.pts + (packet.duration or 0), packet.time_base)
            if self._is_copied:
                packet.stream = self._stream
                self._result.mux(packet)
            else:
                self._encode(packet)

    def finish(self) -> None:
        if not self._is_copied:
            self._add(None)
            self._result.mux(self._stream.encode(None))

    def close(self) -> None:
        self._movie.close()

    def _encode(self, packet: Any) -> None:
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            return  # as a player skips it
        for frame in frames:
            self._add(frame)

    def _add(self, frame: av.AudioFrame | None) -> None:
        for even in self._resampler.resample(frame):
            self._result.mux(self._stream.encode(even))
