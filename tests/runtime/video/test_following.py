import gc
import itertools
import weakref

import numpy as np
import pytest

from benchmarks.staging import placed
from headseg_runtime import ArgumentError, PhotoError
from headseg_runtime.image import geometry
from headseg_runtime.image.photo import Photo
from headseg_runtime.video import following, motion
from headseg_train.metrics import iou
from tests.clips import actor, at, clip, wall
from tests.london import FOUR, FRONT


def follow(segmenter, staged, **options):
    return list(segmenter.follow((frame.rgb for frame in staged), **options))


def tracks_on(staged, followed, who):
    """The numbers of the heads that lie on this actor, in the frames that show nearly all of that head."""
    whole = max(frame.alphas[who].sum() for frame in staged)
    return [
        next((head.track for head in heads if iou(head.mask, frame.alphas[who] > 0.5) > 0.6), None)
        for frame, heads in zip(staged, followed, strict=True)
        if frame.alphas[who].sum() > 0.9 * whole
    ]


def flicker(alphas):
    return np.mean([np.abs(one - other).sum() / one.sum() for one, other in itertools.pairwise(alphas)])


def test_the_first_frame_is_as_a_still(segmenter):
    [heads], stills = segmenter.follow([FOUR]), segmenter.segment_all(FOUR)
    assert [head.track for head in heads] == [1, 2, 3, 4]
    assert all(still.track is None for still in stills)
    for head, still in zip(heads, stills, strict=True):
        assert iou(head.mask, still.mask) > 0.999
        assert np.abs(head.alpha - still.alpha).mean() < 1e-4
        assert (head.parts == still.parts).mean() > 0.9999
        assert (head.flags, head.confidence) == (still.flags, pytest.approx(still.confidence, abs=1e-3))


def test_it_does_not_look_ahead_and_keeps_no_frames(segmenter):
    frames, asked = clip((actor(), at(140, speed=3)), count=4), []

    def camera():
        buffer = np.empty_like(frames[0].rgb)
        for frame in itertools.cycle(frames):
            asked.append(frame)
            buffer[:] = frame.rgb
            yield buffer

    photos = []
    for number, [head] in enumerate(itertools.islice(live := segmenter.follow(camera()), 6), 1):
        assert len(asked) == number and head.alpha.max() == 1
        photos.append(weakref.ref(head.photo))
    gc.collect()
    assert live and not any(photo() for photo in photos[:-1])


@pytest.mark.parametrize("change", [lambda head: head, lambda head: head.with_shoulders().without("hair")])
def test_a_still_scene_is_steady(segmenter, change):
    staged = clip((actor(), at(160)), count=5, noise=5)
    steady = [change(head).alpha for [head] in follow(segmenter, staged)]
    stills = [change(segmenter.segment(frame.rgb)).alpha for frame in staged]
    assert flicker(steady) < flicker(stills) / 4
    assert iou(steady[-1] > 0.5, stills[-1] > 0.5) > 0.95


def test_a_head_that_starts_jumps_and_stops_leaves_no_ghost(segmenter):
    places = [90, 90, 90, 93, 110, 150, 220, 220, 219]
    staged = clip(
        (actor(), lambda number: placed(places[number], 100, 30, (places[number] - 90) / 400)), count=9, pan=3
    )
    for frame, [head] in zip(staged, follow(segmenter, staged), strict=True):
        truth, still = frame.alphas[0] > 0.5, segmenter.segment(frame.rgb)
        assert head.track == 1
        assert iou(head.mask, truth) > iou(still.mask, truth) - 0.02
        assert iou(head.alpha > 0.5, truth) > iou(still.alpha > 0.5, truth) - 0.02


def test_mattes_may_be_asked_for_in_any_order(segmenter):
    staged = clip((actor(), at(100, speed=15)), count=6)
    followed = follow(segmenter, staged)
    for number in (4, 0, 5, 2):
        assert iou(followed[number][0].alpha > 0.5, staged[number].alphas[0] > 0.5) > 0.9


def test_the_network_rests_while_a_head_only_shifts(segmenter, monkeypatch):
    glances = []
    monkeypatch.setattr(
        following, "glance", lambda *given, glance=following.glance: glances.append(1) or glance(*given)
    )
    frames = [np.roll(clip((actor(), at(140)), count=1)[0].rgb, 2 * number, axis=1) for number in range(10)]
    boxes = np.array([head.box for [head] in segmenter.follow(frames)])
    assert len(glances) <= 1
    assert np.abs(boxes[:, 0] - boxes[0, 0] - 2 * np.arange(10)).max() <= 1


def test_alignment_finds_a_known_motion():
    [before], [after] = (
        clip((actor(), lambda _, way=way: way), count=1) for way in (placed(160, 100, 30), placed(171, 95, 32, 0.1))
    )
    to_photo = placed(160, 100, 30) @ geometry.scaling(7 / motion.SIDE, (-3.5, -3.2))
    templates = [
        motion.template_of(
            motion.glimpse(Photo(before.rgb), to_photo, side),
            geometry.warp(before.alphas[0], to_photo @ geometry.scaling(motion.SIDE / side), (side, side)),
        )
        for side in (motion.SIDE, motion.SIDE // 2)
    ]
    found, _, likeness = motion.aligned(Photo(after.rgb), to_photo, np.zeros(2), *templates)
    assert found @ geometry.inverse(to_photo) @ placed(160, 100, 30) == pytest.approx(placed(171, 95, 32, 0.1), abs=0.5)
    assert likeness > 0.9


def test_numbers_stay_through_a_crossing(segmenter):
    staged = clip((actor("011"), at(60, speed=10)), (actor("081", (150, 40, 40)), at(260, speed=-10)), count=21)
    followed = follow(segmenter, staged)
    behind, in_front = ({*tracks_on(staged, followed, who)} for who in (0, 1))
    assert {*behind, *in_front} == {1, 2} and len(behind) == len(in_front) == 1
    assert len(followed[10]) == 1
    assert not any((heads[0].mask & heads[-1].mask).any() for heads in followed if len(heads) > 1)


def test_a_covered_face_is_kept_and_a_hidden_head_comes_back_with_its_number(segmenter):
    staged = clip((actor(), at(160)), count=9)
    for frame in staged[2:4]:
        frame.rgb[85:135, 130:190] = (200, 150, 125)
    for frame in staged[5:7]:
        frame.rgb[:, 80:240] = wall(1)[:240, :160]
    followed = follow(segmenter, staged)
    assert [[head.track for head in heads] for heads in followed] == [[1]] * 5 + [[]] * 2 + [[1]] * 2
    assert iou(followed[3][0].mask, staged[3].alphas[0] > 0.5) > 0.7


def test_a_board_that_sweeps_past_is_no_head_and_no_cut(segmenter):
    staged = clip((actor(), at(160)), count=9)
    for number, frame in enumerate(staged):
        frame.rgb[:, max(50 * number - 150, 0) : 50 * number] = 0
    tracks = [[head.track for head in heads] for heads in follow(segmenter, staged)]
    assert tracks[5] == [] and tracks[-1] == [1] and {*itertools.chain(*tracks)} == {1}


@pytest.mark.parametrize("scene", [0, 1])
def test_someone_else_after_a_cut_has_another_number(segmenter, scene):
    first, second = clip((actor("011"), at(160)), count=2), clip((actor("081"), at(160)), count=2, seed=scene)
    followed = follow(segmenter, first + second + first)
    assert [head.track for [head] in followed] == [1, 1, 2, 2, 1, 1]
    assert iou(followed[2][0].mask, second[0].alphas[0] > 0.5) > 0.9


def test_a_change_of_light_or_of_size_keeps_the_number(segmenter):
    [frame] = clip((actor(), at(160)), count=1)
    frames = [frame.rgb, frame.rgb // 2, frame.rgb, frame.rgb[:200, 20:]]
    assert [head.track for [head] in segmenter.follow(frames)] == [1, 1, 1, 1]


def test_a_head_that_runs_into_a_shadow_keeps_its_number(segmenter):
    frames = [frame.rgb for frame in clip((actor(), at(120, speed=20)), count=3)]
    frames[2][60:170, 150:200] //= 2
    assert [head.track for [head] in segmenter.follow(frames)] == [1, 1, 1]


def test_a_newcomer_is_found_and_a_leaver_is_gone(segmenter):
    staged = clip((actor("011"), at(80, speed=-9)), (actor("081"), at(370, speed=-9)), count=18)
    followed = follow(segmenter, staged)
    assert set(tracks_on(staged, followed, 1)) == {2}
    assert [head.track for head in followed[-1]] == [2]


def test_the_color_method_is_followed_too(segmenter):
    frames = list(segmenter.follow([FRONT] * 2, method="color"))
    assert [(head.method, head.track) for [head] in frames] == [("color", 1)] * 2
    assert iou(frames[1][0].mask, segmenter.segment(FRONT, method="color").mask) > 0.98


def test_frames_without_heads_are_empty(segmenter):
    frames = [wall(), wall(), np.zeros((1, 1, 3), np.uint8), np.zeros((1, 300), np.uint8), np.zeros((1, 300), np.uint8)]
    assert list(segmenter.follow(frames)) == [[]] * 5
    assert list(segmenter.follow([])) == []


def test_bad_input_is_refused(segmenter, color_segmenter):
    for frames in ("clip.mp4", FRONT, None, wall()):
        with pytest.raises(ArgumentError, match="iterable"):
            segmenter.follow(frames)
    with pytest.raises(PhotoError, match="NoneType"):
        list(segmenter.follow([None]))
    with pytest.raises(ArgumentError, match="no detector"):
        color_segmenter.follow([FRONT])
