"""A base bundle without a detector needs the export's eyes."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from headseg_runtime.labelme.labels import LabelSettings
from headseg_train.annotation.reader import Annotation
from tests.commands import train
from tests.drawn import draw_portrait
from tests.train.importers.exports import coco, head_in, imported, refusal, runs, write, yolo

PORTRAIT = draw_portrait(0)
ROWS, COLUMNS = np.indices(PORTRAIT.mask.shape)
EYES = np.any([np.hypot(COLUMNS - x, ROWS - y) < 3 for x, y in PORTRAIT.eyes], axis=0)


@pytest.fixture(autouse=True)
def loaded_once():
    """These tests load the bundle that they name."""


def test_eye_classes(color_bundle):
    write("images/a.png", PORTRAIT.rgb)
    write("masks/a.png", PORTRAIT.mask.astype(np.uint8) + EYES)
    report = imported("masks", "--head", "1", "--eyes", "2", "--bundle", color_bundle)
    assert (report["written"], report["unchecked"]) == (1, 0)
    assert np.array_equal(head_in(), PORTRAIT.mask)


@pytest.mark.parametrize("on_stored_pixels", [True, False])
def test_keypoints_tell_how_the_labels_lie(color_bundle, on_stored_pixels):
    exif = Image.Exif()
    exif[0x0112] = 3
    write("a.png", np.rot90(PORTRAIT.rgb, 2), exif=exif)
    size = PORTRAIT.mask.shape[::-1]
    mask, eyes = (
        (np.rot90(PORTRAIT.mask, 2), size - PORTRAIT.eyes) if on_stored_pixels else (PORTRAIT.mask, PORTRAIT.eyes)
    )
    export = coco(("head", runs(mask)), name="a.png", size=size)
    export["categories"][0]["keypoints"] = ["right_eye", "left_eye"]
    export["annotations"][0]["keypoints"] = [*eyes[0], 2, *eyes[1], 2]
    imported(write("c.json", export), "--bundle", color_bundle)
    [head] = Annotation(Path("out/a.json")).decode(LabelSettings())[1]
    assert np.array_equal(head.mask, PORTRAIT.mask)
    assert np.allclose(head.frame.eyes, PORTRAIT.eyes, atol=0.001)


def test_objects_that_touch_are_told_apart_by_their_eyes(color_bundle):
    columns = np.flatnonzero(PORTRAIT.mask.any(axis=0))
    window = np.s_[:, columns[0] : columns[-1] + 1]
    write("set/images/a.png", np.hstack([PORTRAIT.rgb[window]] * 2))
    pieces = [(0, PORTRAIT.mask), *((1, np.hypot(COLUMNS - x, ROWS - y) < 3) for x, y in PORTRAIT.eyes)]
    width = len(columns)
    lines = [
        yolo(kind, np.pad(mask[window], ((0, 0), pad))) for pad in ((0, width), (width, 0)) for kind, mask in pieces
    ]
    write("set/labels/a.txt", "".join(lines))
    imported("set", "--head", "0", "--eyes", "1", "--bundle", color_bundle)
    first, second = Annotation(Path("out/a.json")).decode(LabelSettings())[1]
    assert np.allclose(first.frame.eyes, PORTRAIT.eyes - (columns[0], 0), atol=1.5)
    assert np.allclose(second.frame.eyes, first.frame.eyes + np.array([width, 0]), atol=0.1)


def test_an_eyes_table_beside_the_photos(color_bundle):
    write("images/a.png", PORTRAIT.rgb)
    write("masks/a.png", PORTRAIT.mask.repeat(2, axis=0).repeat(2, axis=1))
    header = "file,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n"
    write("images/eyes.csv", header + "a.png,1,2,3")
    assert "eyes.csv: the eyes of 'a.png' must be four numbers" in refusal("masks", "--bundle", color_bundle)
    write("images/eyes.csv", header + ",".join(map(str, ["a.png", *PORTRAIT.eyes.ravel()])))
    imported("masks", "--bundle", color_bundle)
    [head] = Annotation(Path("out/a.json")).decode(LabelSettings())[1]
    assert np.allclose(head.frame.eyes, PORTRAIT.eyes, atol=0.001)
    assert train("build", "out", "--base", color_bundle, "--json")["samples"] == 1


def test_photos_without_eyes_share_one_message(color_bundle):
    for name in "abcd":
        write(f"images/{name}.png", PORTRAIT.rgb)
        write(f"masks/{name}.png", PORTRAIT.mask.astype(np.uint8) + EYES * (name == "a"))
    output = train("import", "masks", "--out", "out", "--head", "1", "--eyes", "2", "--bundle", color_bundle, status=2)
    [message] = [line for line in output.splitlines() if line.startswith("error:")]
    assert all(words in message for words in ("3 photo(s)", "b.png", "no detector", "--bundle"))
    assert "refused 3" in " ".join(output.split())
    assert [path.name for path in Path("out").glob("*.json")] == ["a.json"]
