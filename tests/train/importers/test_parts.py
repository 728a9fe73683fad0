"""Parts keep their labels, and the pieces of one head are one head."""

from pathlib import Path

import numpy as np
import pytest

from headseg_runtime.labelme.labels import LabelSettings
from headseg_train.annotation.reader import Annotation
from tests.london import TWO, labelled
from tests.train.importers.exports import (
    EYES,
    HAIR,
    IDS,
    MASK,
    NOSE,
    RGB,
    SKIN,
    assert_parts,
    coco,
    head_in,
    imported,
    patch,
    runs,
    write,
)

ROWS = np.arange(len(MASK))[:, None]
HAT = HAIR & (np.argwhere(HAIR)[:, 0].mean() > ROWS)
NECK = SKIN & (np.argwhere(SKIN)[:, 0].max() - 15 < ROWS)
PIECES = {"skin": SKIN & ~NECK, "nose": NOSE, "hair": HAIR & ~HAT, "headwear": HAT, "neck": NECK}
PARTS = {"face": MASK & ~HAIR & ~NECK, "hair": HAIR & ~HAT, "headwear": HAT, "neck": NECK}
BOTH_EYES = [patch(x, y, 3) for x, y in EYES]


@pytest.fixture(autouse=True)
def photo(own_folder):
    write("images/a.jpg", RGB)


def write_classes(pieces):
    write("masks/a.png", sum(number * piece for number, piece in enumerate(pieces.values(), 1)).astype(np.uint8))
    write("masks/class_names.txt", "\n".join(["_background_", *pieces]))


def test_in_a_mask_of_classes():
    write_classes(PIECES)
    imported("masks")
    assert_parts(**PARTS)


@pytest.mark.parametrize("name", ["{}/a.png", "a_{}.png", "a/{}.png"])
def test_in_one_file_a_class(name):
    for label, piece in PIECES.items():
        write("masks/" + name.format(label), piece)
    assert imported("masks")["written"] == 1
    assert_parts(**PARTS)


def test_a_file_of_the_whole_does_not_cover_the_parts():
    for label, piece in {"face": MASK & ~HAIR, "hair": HAIR, "headwear": HAT, "head": MASK, "person": MASK}.items():
        write(f"masks/{label}/a.png", piece)
    imported("masks")
    assert_parts(face=MASK & ~HAIR, hair=HAIR & ~HAT, headwear=HAT)


def test_in_coco_instances():
    imported(write("c.json", coco(*((label, runs(piece)) for label, piece in PIECES.items()))))
    assert_parts(**PARTS)
    assert np.array_equal(head_in(), MASK)


def test_the_nose_goes_with_the_face_that_head_names():
    write("masks/a.png", IDS)
    write("masks/classes.txt", "background\nskin\nhair\nnose")
    assert imported("masks", "--head", "skin")["unused_labels"] == ["hair"]
    assert_parts(face=MASK & ~HAIR)


@pytest.mark.parametrize("as_coco", [True, False])
@pytest.mark.parametrize(
    "eyes", [dict(zip(["r_eye", "l_eye"], BOTH_EYES, strict=True)), {"eyes": np.any(BOTH_EYES, 0)}]
)
def test_eyes_that_are_cut_out_of_the_skin_leave_no_holes(eyes, as_coco):
    pieces = {"skin": MASK & ~HAIR & ~np.any(BOTH_EYES, 0), "hair": HAIR} | eyes
    write_classes(pieces)
    imported(write("c.json", coco(*((label, runs(piece)) for label, piece in pieces.items()))) if as_coco else "masks")
    assert_parts(face=MASK & ~HAIR, hair=HAIR)
    [head] = Annotation(Path("out/a.json")).decode(LabelSettings())[1]
    assert np.array_equal(head.frame.eyes, EYES.astype(int))


def test_touching_instances_with_one_face_are_one_head():
    imported(write("c.json", coco(("head", runs(HAIR)), ("head", runs(MASK & ~HAIR)))))
    assert np.array_equal(head_in(), MASK)


def test_each_of_two_heads_gets_its_own_pieces():
    rgb, heads = labelled(TWO)
    pieces = []
    for head in heads:
        top = head.mask & (np.arange(len(rgb)) < head.frame.origin[1] - 15)[:, None]
        pieces += [("hair", runs(top)), ("face", runs(head.mask & ~top))]
    write("images/a.jpg", rgb, quality=95)
    imported(write("c.json", coco(*pieces, size=rgb.shape[1::-1])))
    found = Annotation(Path("out/a.json")).decode(LabelSettings())[1]
    assert {head.mask.tobytes() for head in found} == {head.mask.tobytes() for head in heads}


def test_eye_masks_go_to_their_own_heads():
    rgb, heads = labelled(TWO)
    rows, columns = np.indices(rgb.shape[:2])
    pieces = []
    for head in heads:
        eyes = [np.hypot(columns - x, rows - y) < 2.5 for x, y in head.frame.eyes]
        pieces += [("skin", runs(head.mask & ~np.any(eyes, 0))), *(("eye", runs(eye)) for eye in eyes)]
    write("images/a.jpg", rgb, quality=95)
    imported(write("c.json", coco(*pieces, size=rgb.shape[1::-1])))
    found = Annotation(Path("out/a.json")).decode(LabelSettings())[1]
    for one, head in zip(sorted(found, key=lambda head: head.frame.origin[0]), heads, strict=True):
        assert np.count_nonzero(head.mask & ~one.mask) == 0
        assert np.allclose(one.frame.eyes, head.frame.eyes, atol=1)
