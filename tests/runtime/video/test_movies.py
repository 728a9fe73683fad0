"""Video files, made by the ffmpeg program and checked with it."""

import base64
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from headseg_runtime.image.masks import shrunk
from headseg_train.metrics import iou
from tests.clips import actor, at, clip
from tests.commands import ROOT, headseg, module, program

module("av")
FFMPEG, FFPROBE = program("ffmpeg"), program("ffprobe")
[STILL] = clip((actor(), at(130)), count=1, noise=0)
ON_HEAD = STILL.alphas[0] > 0.5
INSIDE = shrunk(ON_HEAD, 3)
# A beep from 0.2 s on.
BEEP = ("-f", "lavfi", "-i", "aevalsrc='sin(3000*t)*gte(t,0.2)/2':d=0.4")
BT_709 = ("-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709")


def ffmpeg(*arguments):
    return subprocess.check_output([FFMPEG, "-v", "error", "-y", *map(str, arguments)])


def movie(name, *options, rgb=STILL.rgb, frames=4, inputs=()):
    Image.fromarray(rgb).save("still.png")
    layout = () if "-pix_fmt" in options else ("-pix_fmt", "yuv420p")
    ffmpeg("-loop", 1, "-r", 10, "-t", frames / 10, "-i", "still.png", *inputs, *layout, "-crf", 8, *options, name)
    Path("still.png").unlink()
    return name


def probed(name, *options):
    return json.loads(subprocess.check_output([FFPROBE, "-v", "error", "-of", "json", "-show_streams", *options, name]))


def times_of(name):
    return [float(frame["pts_time"]) for frame in probed(name, "-show_frames", "-select_streams", "v")["frames"]]


def first_frame(name):
    decoder = ("-c:v", "libvpx-vp9") if name.endswith(".webm") else ()
    ffmpeg(
        *decoder, "-i", name, "-frames", 1, "-pix_fmt", "rgba", "-sws_flags", "accurate_rnd+full_chroma_int", "f.png"
    )
    return np.asarray(Image.open("f.png"))


def color_error(rgba, rgb=STILL.rgb):
    """The worst of the mean errors in the head's dark, middling and bright pixels."""
    errors, tones = (rgba[..., :3] - rgb.astype(int))[INSIDE], rgb[INSIDE][:, 0] // 86
    return max(np.abs(errors[tones == tone].mean(axis=0)).max() for tone in range(3))


def beep_time(name):
    sound = ffmpeg("-copyts", "-i", name, "-af", "aresample=8000:async=1:first_pts=0", "-ac", 1, "-f", "f32le", "-")
    return np.argmax(np.abs(np.frombuffer(sound, np.float32)) > 0.15) / 8000


@pytest.mark.parametrize(
    ("result", "video", "sound"), [("b.webm", "vp9", "opus"), ("b.mov", "prores", "aac"), ("b.mp4", "h264", "aac")]
)
def test_each_format_has_the_head_its_colours_and_the_sound(result, video, sound):
    headseg("segment", movie("a.mp4", *BT_709, inputs=BEEP), "-o", result)
    picture, audio = probed(result)["streams"]
    assert (picture["codec_name"], audio["codec_name"], picture["color_space"]) == (video, sound, "bt709")
    assert times_of(result) == pytest.approx([0, 0.1, 0.2, 0.3], abs=0.01)
    assert beep_time(result) == pytest.approx(0.2, abs=0.015)
    rgba = first_frame(result)
    assert color_error(rgba) < 2
    if result == "b.mp4":
        assert rgba[:20].min() >= 254
    else:
        assert iou(rgba[..., 3] > 127, ON_HEAD) > 0.95 and rgba[:20, :, 3].max() == 0
    assert result != "b.mov" or picture["profile"] == "4444"


@pytest.mark.parametrize("matrix", ["bt709", "bt470bg", None])
@pytest.mark.parametrize("levels", ["tv", "pc"])
def test_range_and_matrix_are_heeded(matrix, levels):
    conversion = f"scale=out_color_matrix={'bt709' if matrix == 'bt709' else 'bt601'}:out_range={levels}"
    tags = ("-color_range", levels, *(("-colorspace", matrix) if matrix else ()))
    headseg("segment", movie("a.mkv", "-vf", conversion, *tags, frames=1), "-o", "out")
    assert color_error(np.asarray(Image.open("out/a/000000.png"))) < 1.5


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_gets_natural_colours(transfer):
    to_hdr = f"format=gbrp,zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    tags = ("-color_trc", transfer, "-color_primaries", "bt2020", "-colorspace", "bt2020nc", "-pix_fmt", "yuv420p10le")
    movie("a.mov", "-vf", to_hdr, *tags, "-c:v", "libx265", "-x265-params", "log-level=0", frames=1)
    headseg("segment", "a.mov", "-o", "b.webm")
    assert color_error(first_frame("b.webm")) < 5
    assert probed("b.webm")["streams"][0]["color_transfer"] == "bt709"


@pytest.mark.parametrize(("degrees", "mirror"), [(90, False), (180, False), (270, False), (0, True), (90, True)])
def test_a_phones_rotation_is_applied(degrees, mirror):
    stored = np.rot90(STILL.rgb[:, ::-1] if mirror else STILL.rgb, -degrees // 90)
    av = module("av")
    with av.open(movie("a.mp4", rgb=stored, frames=1)) as source, av.open("turned.mp4", "w") as turned:
        stream = turned.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees, hflip=mirror)
        packet = next(source.demux())
        packet.stream = stream
        turned.mux(packet)
    headseg("segment", "turned.mp4", "-o", "b.mov")
    assert iou(first_frame("b.mov")[..., 3] > 127, ON_HEAD) > 0.95


def test_pixels_that_are_not_square_are_stretched():
    headseg("segment", movie("a.mp4", "-vf", "scale=240:240,setsar=4/3", frames=1), "-o", "b.mov")
    assert iou(first_frame("b.mov")[..., 3] > 127, ON_HEAD) > 0.93


@pytest.mark.parametrize(("result", "size"), [("b.webm", (239, 319)), ("b.mov", (239, 319)), ("b.mp4", (240, 320))])
def test_odd_sizes_and_variable_rates_stay(result, size):
    timing = ("-vf", "settb=1/1000,setpts=N*N*23+N*10", "-vsync", "passthrough", "-enc_time_base", "1/1000")
    movie("a.mkv", *timing, "-pix_fmt", "yuv444p", rgb=STILL.rgb[:239, :319])
    headseg("segment", "a.mkv", "-o", result, "--output", "mask")
    assert times_of(result) == pytest.approx([0, 0.033, 0.112, 0.237], abs=1e-4)
    mask = first_frame(result)[..., 0]
    assert mask.shape == size and iou(mask[:239, :319] > 127, ON_HEAD[:239, :319]) > 0.93
    assert np.median(mask[:239, :319][ON_HEAD[:239, :319]]) == 255 and mask[:20].max() <= 2


@pytest.mark.parametrize(
    ("source", "options"),
    [("a.ts", ("-c:a", "ac3", "-ac", 6)), ("a.avi", ("-c:v", "mjpeg", "-pix_fmt", "yuvj420p", "-c:a", "pcm_u8"))],
)
def test_other_containers_keep_sound_and_picture_together(source, options):
    headseg("segment", movie(source, *options, inputs=BEEP), "-o", "b.mp4")
    times = times_of("b.mp4")
    assert len(times) == 4 and beep_time("b.mp4") - times[0] == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("result", ["b.mp4", "b.webm"])
def test_a_track_that_begins_late_gets_its_own_stretch_of_the_sound(result):
    movie("a.mp4", "-vf", "drawbox=t=fill:enable='lt(t,0.05)'", inputs=BEEP)
    [report] = headseg("segment", "a.mp4", "--all", "-o", result, "--json")["clips"]
    [track] = report["tracks"]
    assert (track["start"], report["empty_frames"]) == (0.1, 1)
    assert times_of(track["file"]) == pytest.approx([0, 0.1, 0.2], abs=0.01)
    assert beep_time(track["file"]) == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("a.mp4", ("-movflags", "+faststart"), "cut off or damaged after"),
        ("a.ts", (), "cut off or damaged after"),
        ("a.mkv", (), "cut off or damaged after"),
        ("a.avi", ("-c:v", "mjpeg", "-pix_fmt", "yuvj420p"), "cut off or damaged after"),
        ("a.mov", (), "not one frame could be read"),
    ],
)
def test_a_truncated_file_says_how_far_it_got_and_leaves_nothing(source, options, message):
    whole = Path(movie(source, "-g", 1, *options, frames=12)).read_bytes()
    Path(source).write_bytes(whole[: len(whole) * 2 // 5])
    assert message in headseg("segment", source, "-o", "b.webm", status=2)
    assert [file.name for file in Path().iterdir()] == [source]


def test_what_is_no_video_is_refused():
    ffmpeg(*BEEP, "sound.mp4")
    Path("list.mp4").write_text(f"ffconcat version 1.0\nfile {movie('a.mp4')}\n")
    Path("empty.mp4").touch()
    report = headseg("segment", "sound.mp4", "list.mp4", "empty.mp4", "-o", "out", "--json", status=2)
    errors = [failure["error"] for failure in report["failures"]]
    assert errors == ["it holds no video", *["cut off, or no video; not one frame could be read"] * 2]


def test_a_folder_of_clips_twice_over():
    movie("file:a:1 ü.mp4", frames=1)
    assert "for its clips, give --format" in headseg("segment", ".", "-o", "out", status=2)
    command = ("segment", ".", "-o", ".", "--format", "webm")
    headseg(*command)
    assert "give --overwrite" in headseg(*command, status=2)
    assert "Wrote 1 of 1" in headseg(*command, "--overwrite")
    movie("mine.mp4", frames=1)
    assert "never replaced" in headseg("segment", "a:1 ü.mp4", "-o", "mine.mp4", "--overwrite", status=2)


@pytest.mark.parametrize("result", ["b.mp4", "b.webm"])
def test_joined_clips_whose_sound_overlaps_are_written(result):
    ffmpeg("-stream_loop", 2, "-i", movie("a.mp4", inputs=BEEP), "-c", "copy", "joined.mp4")
    headseg("segment", "joined.mp4", "-o", result)
    assert times_of(result) == pytest.approx(times_of("joined.mp4"), abs=0.01)
    assert beep_time(result) == pytest.approx(0.2, abs=0.015)


def test_a_transparent_source_stays_so():
    headseg("segment", movie("a.mp4", frames=1), "-o", "b.webm", "--without", "hair")
    headseg("segment", "b.webm", "-o", "c.mov")
    assert not (first_frame("c.mov")[..., 3] > 127)[first_frame("b.webm")[..., 3] < 100].any()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(stop):
    ffmpeg("-stream_loop", 999, "-i", movie("short.mp4"), "-c", "copy", "a.mp4")
    command = [
        sys.executable,
        "-c",
        "from headseg_runtime.cli import app; app()",
        "segment",
        "a.mp4",
        "-o",
        "out/b.mov",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | {"PYTHONPATH": str(ROOT)}) as run:
        while run.poll() is None and not any(Path().glob("out/.*")):
            time.sleep(0.02)
        run.send_signal(stop)
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == 128 + stop and not list(Path("out").iterdir())


def test_chromium_plays_the_webm_with_its_transparency(page):
    headseg("segment", movie("a.mp4", *BT_709, inputs=BEEP), "-o", "b.webm")
    source = base64.b64encode(Path("b.webm").read_bytes()).decode()
    page.set_content(f'<body style="margin:0"><video muted src="data:video/webm;base64,{source}">')
    page.evaluate(
        "new Promise(done => { const video = document.querySelector('video'); video.onended = done; video.play() })"
    )
    page.screenshot(path="shot.png", omit_background=True, clip={"x": 0, "y": 0, "width": 320, "height": 240})
    rgba = np.asarray(Image.open("shot.png").convert("RGBA"))
    assert iou(rgba[..., 3] > 127, ON_HEAD) > 0.95
    assert color_error(rgba) < 3
