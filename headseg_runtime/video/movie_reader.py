"""Reads a video file with PyAV."""

from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Colorspace, VideoReformatter

from ..errors import PhotoError
from ..image.photo import Photo, check_size, read_photo
from . import tones
from .clip import Clip, Moment, cut_off

# FFmpeg also reads playlists, whatever their ending, and those name other files and hosts.
_ONLY_VIDEOS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,flv,ogg,mxf", "protocol_whitelist": "file"}
_USUAL_RATE = Fraction(30)
# In seconds. A whole file may end this much, and two frames, before the length that it states.
_SLACK = 0.25
_UNSPECIFIED = 2
# In bytes. A transport stream states no length, but consists of packets of one of these sizes.
_TS_PACKETS = (188, 192, 204)


def opened_movie(path: Path) -> InputContainer:
    return av.open(f"file:{path}", container_options=dict(_ONLY_VIDEOS))


def seconds(ticks: int, unit: Any) -> Fraction:
    return ticks * Fraction(unit.numerator, unit.denominator)


def origin_of(movie: InputContainer) -> Fraction:
    """The time at which it begins to play."""
    return Fraction(max(movie.start_time or 0, 0), av.time_base)


def tags_of(path: Path) -> dict[str, str]:
    try:
        with opened_movie(path) as movie:
            return {key.lower(): value for key, value in movie.metadata.items()}
    except av.FFmpegError:
        return {}  # whoever decodes it will say what is wrong


def open_movie(path: Path) -> Clip:
    try:
        with opened_movie(path) as movie:
            stream = _picture_of(movie)
            rate = seconds(1, stream.guessed_rate or stream.average_rate or _USUAL_RATE)
            count = stream.frames or round((movie.duration or 0) / av.time_base * rate)
            # A browser's recording does not state its length.
            count = count or sum(1 for _ in movie.demux(stream))
            return Clip(
                _frames(path, rate), count, rate, seconds(1, stream.time_base), path if movie.streams.audio else None
            )
    except av.FFmpegError as error:
        reason = "Permission denied" if isinstance(error, PermissionError) else "cut off, or no video"
        raise cut_off(0, None, reason) from error


def _picture_of(movie: InputContainer) -> av.VideoStream:
    streams = [one for one in movie.streams.video if not one.disposition & av.stream.Disposition.attached_pic]
    if not streams:
        raise PhotoError("it holds no video")
    if streams[0].cctx is None:
        raise PhotoError("its video is in a codec that cannot be read")
    if streams[0].cctx.width:
        check_size((streams[0].cctx.width, streams[0].cctx.height))
    return streams[0]


def _frames(path: Path, rate: Fraction) -> Generator[tuple[Photo, Moment]]:
    count, moment, reformatter = 0, None, VideoReformatter()
    try:
        with opened_movie(path) as movie:
            stream, origin = _picture_of(movie), origin_of(movie)
            tick = seconds(1, stream.time_base)
            for frame in _decoded(movie, stream, path.stat().st_size, rate):
                ticks = frame.best_effort_timestamp
                start = None if ticks is None else round(ticks - origin / tick) * tick
                if start is None or (moment and start <= moment.start):
                    start = moment.end if moment else Fraction(0)
                photo = _photo_of(frame, stream, reformatter)
                count, moment = count + 1, Moment(start, (frame.duration or max(round(1 / rate / tick), 1)) * tick)
                yield photo, moment
    except (av.FFmpegError, EOFError) as error:
        raise cut_off(count, moment) from error
    if not count:
        raise cut_off(0, None)


def _decoded(movie: InputContainer, stream: av.VideoStream, size: int, rate: Fraction) -> Iterator[av.VideoFrame]:
    """Raises EOFError after the last frame of a file that was cut off, at which FFmpeg itself only stops."""
    decoder, reached, has_begun, is_whole = _decoder_of(stream), Fraction(0), False, True
    for packet in movie.demux():
        if packet.pts is not None or packet.dts is not None:
            end = (packet.dts or 0 if packet.pts is None else packet.pts) + (packet.duration or 0)
            reached = max(reached, seconds(end, packet.time_base))
        if packet.stream is not stream or not packet.size:
            continue
        is_whole = not packet.is_corrupt
        try:
            frames = decoder.decode(packet)
        except av.InvalidDataError:
            # A recording of a broadcast may begin between two key frames.
            if has_begun:
                raise
            continue
        has_begun |= bool(frames)
        yield from frames
    yield from decoder.decode(None)
    stated = 0 if movie.duration_estimation_method != "stream" else (movie.duration or 0) / av.time_base
    if movie.format.name == "avi":
        stated = float(seconds(stream.frames, stream.time_base))
    if movie.format.name == "mpegts":
        is_whole &= any(size % length == 0 for length in _TS_PACKETS)
    is_beyond = any(entry.pos + entry.size > size for entry in stream.index_entries[-1:])
    if not is_whole or is_beyond or ("mp4" not in movie.format.name and stated - reached > _SLACK + 2 / rate):
        raise EOFError


def _decoder_of(stream: av.VideoStream) -> Any:
    """Only libvpx decodes the transparency of a WebM."""
    tags, name = {key.lower(): value for key, value in stream.metadata.items()}, stream.cctx.name
    if tags.get("alpha_mode") == "1" and name in ("vp8", "vp9"):
        return av.CodecContext.create("libvpx" if name == "vp8" else "libvpx-vp9", "r")
    return stream.cctx


def _photo_of(frame: av.VideoFrame, stream: av.VideoStream, reformatter: VideoReformatter) -> Photo:
    # Pixels that are not square are stretched, as a player does.
    width = max(round(frame.width * float(stream.sample_aspect_ratio or 1)), 1)
    check_size((width, frame.height))
    matrix = None
    if frame.colorspace == _UNSPECIFIED:
        # As players guess.
        is_hd = min(frame.width, frame.height) > 576 or max(frame.width, frame.height) >= 1280
        matrix = Colorspace.ITU709 if is_hd and "jpeg" not in stream.cctx.name else Colorspace.ITU601
    is_wide = tones.is_wide(frame.color_trc, frame.color_primaries)
    layout = "rgb48le" if is_wide else "rgba" if any(part.is_alpha for part in frame.format.components) else "rgb24"
    pixels = reformatter.reformat(frame, width, format=layout, src_colorspace=matrix, threads=1).to_ndarray()
    pixels = _upright(tones.in_srgb(pixels, frame.color_trc, frame.color_primaries) if is_wide else pixels, frame)
    return Photo(np.ascontiguousarray(pixels)) if pixels.shape[2] == 3 else read_photo(pixels)


def _upright(pixels: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    """A phone stores its sensor's picture, and a matrix that turns or mirrors it."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return pixels
    turn = np.frombuffer(bytes(stored), np.int32).reshape(3, 3)[:2, :2]
    if abs(turn[0, 1]) > abs(turn[0, 0]):
        pixels, turn = cv2.transpose(pixels), turn[::-1]
    for is_mirrored, axis in ((turn[0, 0] < 0, 1), (turn[1, 1] < 0, 0)):
        pixels = cv2.flip(pixels, axis) if is_mirrored else pixels
    return pixels
