import numpy as np
import pytest

from headseg_runtime import ArgumentError, NoFaceError
from headseg_runtime.image import geometry
from headseg_runtime.image.raster import fill_outline
from headseg_runtime.network.tidying import tidied
from tests.drawn import draw_portrait, iou
from tests.london import FOUR, FRONT, TWO, labelled


def test_parts_fill_the_mask_and_the_box_holds_it(segmenter):
    head = segmenter.segment(FRONT)
    assert head.parts.dtype == np.uint8
    assert np.array_equal(head.parts > 0, head.mask)
    assert [head.parts[y, 128] for y in (10, 62, 130, 200)] == [0, 2, 1, 4]
    rows, columns = np.nonzero(head.mask)
    assert head.box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


def test_the_outline_is_that_of_the_mask(segmenter):
    head = segmenter.segment(FRONT)
    assert iou(fill_outline(head.outline, (256, 256)), head.mask) > 0.999


def test_gaps_and_separate_pieces_stay_and_specks_go():
    logits = np.full((96, 96), -8, np.float32)
    logits[20:70, 25:70] = 8
    # A sure gap, a doubtful speck, hair beyond a collar, and a blob far away.
    logits[30:40, 30:36], logits[50:53, 50:53], logits[73:85, 25:35], logits[2:10, 84:94] = -6, -1, 5, 5
    is_head = tidied(logits, np.ones((96, 96), bool), geometry.scaling(7 / 96, (-3.5, -3.15))) > 0
    assert [is_head[y, x] for y, x in ((35, 33), (51, 51), (80, 30), (5, 90))] == [False, True, True, False]


@pytest.mark.parametrize(
    ("names", "values"), [(["neck"], [4]), (["hair"], [2]), (["neck", "hair", "headwear"], [2, 3, 4])]
)
def test_without(segmenter, names, values):
    head = segmenter.segment(FRONT)
    before, less = head.mask.copy(), head.without(*names)
    dropped = np.isin(head.parts, values)
    assert np.array_equal(less.mask, head.mask & ~dropped)
    assert np.array_equal(less.parts, head.parts * ~dropped)
    assert less.alpha[dropped].mean() < 0.03
    assert iou(less.alpha > 0.5, less.mask) > 0.96
    assert np.array_equal(head.mask, before)


def test_a_correction_does_not_bring_a_dropped_part_back(segmenter):
    head = segmenter.segment(FRONT)
    corrected = head.without("neck").through((head.box[2] + 6, 100))
    assert corrected.mask[100, head.box[2] + 3]
    assert corrected.mask[head.parts == 4].mean() < 0.02


def test_parts_that_cannot_be_had(segmenter, color_segmenter):
    with pytest.raises(ArgumentError, match="hair, headwear or neck, not 'face'"):
        segmenter.segment(FRONT).without("face")
    with pytest.raises(ArgumentError, match="color method"):
        segmenter.segment(FRONT, method="color").without("neck")
    portrait = draw_portrait(100)
    with pytest.raises(ArgumentError, match="parts"):
        _ = color_segmenter.segment(portrait.rgb, eyes=portrait.eyes).parts


@pytest.mark.parametrize("photo", [FOUR, TWO], ids=["four", "two"])
def test_every_head_once_and_none_with_its_neighbour(segmenter, photo):
    heads, truths = segmenter.segment_all(photo), labelled(photo)[1]
    assert [head.frame.unit for head in heads] == sorted((head.frame.unit for head in heads), reverse=True)
    for head, truth in zip(sorted(heads, key=lambda head: head.frame.origin[0]), truths, strict=True):
        assert iou(head.mask, truth.mask) > 0.9
        assert all(head.alpha[other.mask].mean() < 0.03 for other in truths if other is not truth)
    assert iou(segmenter.segment(photo).mask, heads[0].mask) > 0.99


@pytest.mark.parametrize("method", ["network", "color"])
def test_no_two_heads_share_a_pixel(segmenter, method):
    heads = segmenter.segment_all(TWO, method=method)
    assert len(heads) == 2 and not (heads[0].mask & heads[1].mask).any()


def test_a_point_or_a_box_chooses_the_head(segmenter):
    for truth in labelled(FOUR)[1]:
        rows, columns = np.nonzero(truth.mask)
        on_top, on_neck = (columns[0], rows[0] + 4), (columns[-1], rows[-1] - 4)
        box = (columns.min() - 30, rows.min() - 30, columns.max() + 30, rows.max() + 30)
        for choice in ({"near": truth.frame.origin}, {"near": on_top}, {"near": on_neck}, {"box": box}):
            assert iou(segmenter.segment(FOUR, **choice).mask, truth.mask) > 0.9


@pytest.mark.parametrize(
    ("choice", "error", "message"),
    [
        ({"near": (470, 280)}, NoFaceError, r"no head found at \(470, 280\)"),
        ({"box": (400, 0, 480, 288)}, NoFaceError, "no face found in the box"),
        ({"near": (500, 10)}, ArgumentError, "outside 480 x 288"),
        ({"near": (1, 2, 3, 4)}, ArgumentError, "one"),
        ({"box": (200, 100, 100, 200)}, ArgumentError, "left, top, right, bottom"),
        ({"box": (1, 2, np.nan, 9)}, ArgumentError, "encloses no pixel"),
        ({"box": "left"}, ArgumentError, "a box must be"),
        ({"box": (0, 0, 9, 9), "near": (1, 1)}, ArgumentError, "one of eyes, near and box"),
    ],
)
def test_a_choice_that_names_no_head(segmenter, choice, error, message):
    with pytest.raises(error, match=message):
        segmenter.segment(TWO, **choice)
