"""Clips in the command, in the formats that need no extra."""

import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks.staging import placed
from headseg_train.metrics import iou
from tests.clips import actor, animation, at, clip, frames_of, wall
from tests.commands import headseg
from tests.london import FRONT


@pytest.fixture(scope="module")
def walk():
    return clip((actor(), at(100, speed=25)), count=4)


@pytest.fixture(scope="module")
def pair():
    """The one on the right is there only from the third frame to the fifth, and the other misses the fourth."""
    left = (actor("011"), lambda number: placed(80, 100 if number != 3 else 900, 32))
    right = (actor("081"), lambda number: placed(240, 100 if 2 <= number <= 4 else 900, 26))
    return clip(left, right, count=7)


@pytest.fixture(autouse=True)
def without_pyav(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)


def listing():
    return sorted(str(path) for path in Path().rglob("*"))


@pytest.mark.parametrize(("source", "result"), [("a.gif", "b.webp"), ("a.webp", "b.gif"), ("a.png", "b.webp")])
def test_each_frame_has_its_head_its_time_and_no_trail(walk, source, result):
    headseg("segment", animation(source, walk, duration=[40, 120, 70, 200]), "-o", result)
    frames = frames_of(result)
    assert [duration for _, duration in frames] == [40, 120, 70, 200]
    for (rgba, _), truth in zip(frames, walk, strict=True):
        assert iou(rgba[..., 3] > 127, truth.alphas[0] > 0.5) > 0.9
        assert np.abs(rgba[..., :3] - truth.rgb.astype(int))[rgba[..., 3] == 255].mean() < 9


def test_a_fast_clip_keeps_its_length_as_a_gif(walk):
    headseg("segment", animation("a.webp", walk * 2, duration=15), "-o", "b.gif")
    durations = [duration for _, duration in frames_of("b.gif")]
    assert min(durations) >= 20 and sum(durations) == pytest.approx(120, abs=10)


def test_pages_of_any_size_become_a_folder_of_pictures(walk):
    Image.fromarray(walk[0].rgb).save("a.tif", save_all=True, append_images=[Image.open(FRONT)])
    headseg("segment", "a.tif", FRONT, "-o", "out", "--output", "alpha", "--output", "parts")
    assert [Image.open(f"out/a/00000{number}.png").size for number in (0, 1)] == [(320, 240), Image.open(FRONT).size]
    assert set(np.unique(Image.open("out/a.parts/000001.png"))) == {0, 1, 2, 4}
    assert Path(f"out/{FRONT.stem}.png").exists()
    headseg("segment", "a.tif", "-o", "b.webp")
    assert [rgba.shape for rgba, _ in frames_of("b.webp")] == [(240, 320, 4)] * 2


def test_all_gives_each_track_a_file_and_a_span(pair):
    [report] = headseg("segment", animation("a.webp", pair, duration=50), "--all", "-o", "b.webp", "--json")["clips"]
    assert (report["frames"], report["empty_frames"], report["seconds"]) == (7, 0, 0.35)
    keys = ("track", "file", "first_frame", "last_frame", "frames", "start", "end")
    spans = [tuple(track[key] for key in keys) for track in report["tracks"]]
    assert spans == [(1, "b-1.webp", 0, 6, 6, 0, 0.35), (2, "b-2.webp", 2, 4, 3, 0.1, 0.25)]
    assert [rgba[..., 3].any() for rgba, _ in frames_of("b-1.webp")] == [True] * 3 + [False] + [True] * 3
    assert [rgba[100, 240, 3] for rgba, _ in frames_of("b-2.webp")] == [255] * 3


def test_one_head_stays_one_person_and_other_frames_are_empty(pair):
    animation("a.webp", pair, duration=50)
    assert "7 frames, 1 without a head" in headseg("segment", "a.webp", "-o", "largest.webp")
    assert not any(rgba[:, 160:, 3].any() for rgba, _ in frames_of("largest.webp"))
    said = headseg("segment", "a.webp", "-o", "near.gif", "--near", "240,100", "--background", "red", "--crop")
    assert "7 frames, 4 without a head" in said
    is_red = [(rgba == (255, 0, 0, 255)).all() for rgba, _ in frames_of("near.gif")]
    assert is_red == [True, True, False, False, False, True, True]


def test_a_frame_without_a_head_is_blurred_all_over(pair):
    sharp = np.kron(np.indices((60, 80)).sum(axis=0) % 2, np.full((4, 4), 255)).astype(np.uint8)
    animation("a.png", [pair[0], pair[0]._replace(rgb=np.dstack([sharp] * 3))])
    headseg("segment", "a.png", "-o", "out", "--background", "blur")
    assert np.abs(np.asarray(Image.open("out/a/000001.png")) - 127.0).max() < 20


@pytest.mark.parametrize(
    "options", [["--size", "96x120", "--shoulders", "--round"], ["--crop", "--level", "--border", 3]]
)
def test_a_cropped_clip_keeps_a_running_head_whole(walk, options):
    headseg("segment", animation("a.webp", walk, duration=33), "-o", "b.webp", "--without", "neck", *options)
    frames = [rgba[..., 3] for rgba, _ in frames_of("b.webp")]
    assert len(frames) == 4 and frames[0].shape[1] < 200
    for alpha in frames:
        assert alpha.mean() == pytest.approx(frames[0].mean(), rel=0.15)
        assert not alpha[: len(alpha) // 2, [0, -1]].any()


def test_the_camera_rests_for_a_sway_and_glides_after_a_step():
    places = [150, 151, 149, 151, 149, *[158] * 7]
    staged = clip((actor(), lambda number: placed(places[number], 100, 30)), count=len(places))
    headseg("segment", animation("a.png", staged, duration=100), "-o", "out", "--size", 200, "--output", "mask")
    across = np.array([np.argwhere(Image.open(file))[:, 1].mean() for file in sorted(Path("out/a").iterdir())])
    scale = 200 / (5.4 * 1.2 * 30)
    camera = np.array(places) - across / scale
    assert np.ptp(camera[:5]) < 0.5
    assert 1.5 < camera[-1] - camera[4] < 8 and np.diff(camera[4:]).max() < 1.5


@pytest.mark.parametrize("kind", ["webp", "gif", "png"])
def test_only_earlier_results_are_replaced(pair, kind):
    command = ("segment", animation("a.webp", pair[2:5:2]), "--all", "-o", "out", "--format", kind)
    headseg(*command)
    assert "give --overwrite" in headseg(*command, status=2)
    animation("a.webp", pair[:2])
    report = headseg(*command, "--overwrite", "--json")
    assert report["removed"] == ["out/a-2" + f".{kind}" * (kind != "png")]
    [first] = Path("out").iterdir()
    mine = first / "notes.txt" if kind == "png" else first
    mine.write_text("mine")
    assert "never replaced" in headseg(*command, "--overwrite", status=2)
    assert mine.read_text() == "mine"


def test_a_truncated_animation_says_how_far_it_got_and_leaves_nothing(walk):
    whole = Path(animation("a.gif", walk, duration=50)).read_bytes()
    Path("a.gif").write_bytes(whole[: len(whole) * 5 // 8])
    assert "a.gif: cut off or damaged after 2 frames, at 0.10 s" in headseg(
        "segment", "a.gif", "-o", "b.webp", status=2
    )
    assert listing() == ["a.gif"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.gif", "-o", "b.webm"], "headseg[video]"),
        (["a.mp4", "-o", "b.gif"], "headseg[video]"),
        (["gone.mp4", "-o", "b.gif"], "gone.mp4: No such file"),
        (["a.gif", "-o", "b.png"], "a.gif is a clip"),
        (["a.gif", "-o", "-"], "a.gif is a clip"),
        (["a.gif", "-o", "b.avi"], "ends in .webm"),
        (["a.gif", "-o", "a.gif", "--overwrite"], "is one of the photos"),
        (["a.gif", "-o", "b.gif", "--keep", "1,1"], "--keep"),
        (["a.gif", "-o", "b.gif", "--reject", "small"], "--reject"),
        (["a.gif", "-o", "b.gif", "--output", "parts"], "folder of PNGs"),
        (["a.gif", "-o", "b.gif"], "no head found in any of its 2 frames"),
        ([FRONT, "-o", "b.mp4"], "is no clip"),
    ],
)
def test_refusals(arguments, message):
    Image.fromarray(wall()[:60, :80]).save("a.gif", save_all=True, append_images=[Image.fromarray(wall(1)[:60, :80])])
    Path("a.mp4").write_bytes(b"x")
    assert message in headseg("segment", *arguments, status=2)
    assert listing() == ["a.gif", "a.mp4"]
