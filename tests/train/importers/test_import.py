import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from headseg_runtime.labelme.labels import LabelSettings
from headseg_train.annotation.reader import Annotation
from tests.commands import module, train
from tests.drawn import draw_portrait, iou

PORTRAIT = draw_portrait(0)
MASK = PORTRAIT.mask.copy()
MASK[150:160, 95:105] = False
GREY = MASK * np.uint8(255)


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)


@pytest.fixture(autouse=True)
def photo(own_folder):
    save("images/a.png", PORTRAIT.rgb)


def imported(source, *options, name="a"):
    train("import", source, "--out", "out", *options)
    photo, [head] = Annotation(Path(f"out/{name}.json")).decode(LabelSettings())
    assert np.array_equal(photo.image, PORTRAIT.rgb)
    return head


def palette(indices):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.random.default_rng(0).integers(0, 256, 768).tolist())
    return image


def written(path, fields):
    Path(path).write_text(json.dumps(fields))
    return path


def coco(annotations, size=(200, 240), name="a.png"):
    categories = [{"id": 1, "name": "head", "keypoints": ["nose", "left_eye", "right_eye"]}, {"id": 2, "name": "dog"}]
    image = {"id": 5, "file_name": name, "width": size[0], "height": size[1]}
    annotations = [{"image_id": 5, "category_id": 1} | annotation for annotation in annotations]
    return written("coco.json", {"images": [image], "categories": categories, "annotations": annotations})


def label_studio(results, size=(200, 240)):
    frame = {"original_width": size[0], "original_height": size[1]}
    entries = [
        {"was_cancelled": True, "result": []},
        {"result": [frame | {"type": kind, "value": v} for kind, v in results]},
    ]
    return written("ls.json", [{"data": {"image": "/data/upload/3/0a1b2c3d-a.png"}, "annotations": entries}])


def runs_of(flat):
    return np.diff(np.flatnonzero(np.diff(np.r_[False, flat])), prepend=0, append=len(flat)).tolist()


@pytest.mark.parametrize(
    "mask",
    [
        MASK,
        MASK.astype(np.uint8),
        GREY,
        MASK * np.uint16(300),
        np.dstack([GREY, 0 * GREY, 0 * GREY]),
        palette(MASK),
        np.dstack([PORTRAIT.rgb, GREY]),
        cv2.resize(GREY, None, fx=2, fy=2, interpolation=0),
    ],
    ids=["1 bit", "0/1", "0/255", "16 bit", "red", "palette", "alpha", "twice the size"],
)
def test_binary_masks_with_their_holes(mask):
    save("masks/a.png", mask)
    assert np.array_equal(imported("masks").mask, MASK)


@pytest.mark.parametrize(("name", "mask"), [("a.jpg", GREY), ("a.png", cv2.GaussianBlur(GREY, (0, 0), 1.5))])
def test_soft_masks_are_cut_at_mid_grey(name, mask):
    save(f"masks/{name}", mask)
    assert iou(imported("masks").mask, MASK) > 0.995


@pytest.mark.parametrize(
    ("encode", "head", "eyes"),
    [
        (palette, "1-2", "4,5"),
        (lambda ids: (ids * 1000).astype(np.uint16), "1000,2000", "4000,5000"),
        (lambda ids: np.dstack([ids * 16, 0 * ids, ids]).astype(np.uint8), "#100001,#200002", "#400004,#500005"),
    ],
)
def test_masks_of_classes(encode, head, eyes):
    ids = MASK.astype(int)
    ids[:100] *= 2
    ids[230:] = 3
    ids[114:116, 84:86], ids[114:116, 114:116] = 4, 5
    save("masks/a.png", encode(ids))
    assert "--head" in train("import", "masks", "--out", "out", status=2)
    assert not Path("out").exists()
    result = imported("masks", "--head", head, "--eyes", eyes)
    assert np.array_equal(result.mask, MASK)
    assert result.frame.eyes.tolist() == [[85, 115], [115, 115]]


def test_masks_beside_their_photos():
    save("images/a_mask.png", GREY)
    assert np.array_equal(imported("images").mask, MASK)


def test_celebamask_hq_parts():
    save("set/CelebA-HQ-img/7.png", PORTRAIT.rgb)
    parts = {name: np.zeros_like(GREY) for name in ("skin", "hair", "l_eye", "r_eye", "cloth")}
    parts["skin"][100:], parts["hair"][:100], parts["cloth"][170:] = GREY[100:], GREY[:100], 255
    parts["r_eye"][114:116, 84:86] = parts["l_eye"][114:116, 114:116] = 255
    for name, part in parts.items():
        save(f"set/CelebAMask-HQ-mask-anno/0/00007_{name}.png", np.dstack([part] * 3))
    head = imported("set", name="7")
    assert np.array_equal(head.mask, MASK & (parts["cloth"] == 0))
    assert head.frame.eyes.tolist() == [[85, 115], [115, 115]]


@pytest.mark.parametrize("compressed", [True, False])
def test_coco_run_lengths(compressed):
    counts = runs_of(MASK.T.ravel())
    if compressed:
        counts = module("pycocotools.mask").encode(np.asfortranarray(MASK))["counts"].decode()
    keypoints = [0, 0, 0, *PORTRAIT.eyes[1], 2, *PORTRAIT.eyes[0], 2]
    head = imported(coco([{"segmentation": {"size": [240, 200], "counts": counts}, "keypoints": keypoints}]))
    assert np.array_equal(head.mask, MASK)
    assert np.allclose(head.frame.eyes, PORTRAIT.eyes, atol=0.001)


def test_coco_rings_agree_with_pycocotools():
    tools = module("pycocotools.mask")
    rings = [PORTRAIT.outline.ravel().tolist(), [90, 170, 110, 170, 110, 215, 90, 215]]
    dog = {"category_id": 2, "segmentation": [[0, 0, 30, 0, 0, 30]]}
    mask = imported(coco([{"segmentation": [[1, 1, 5, 5], *rings]}, dog])).mask
    expected = tools.decode(tools.merge(tools.frPyObjects(rings, 240, 200)))
    # labelme also fills the pixels under an edge, and no others.
    assert not (mask ^ (expected > 0))[cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0].any()
    assert iou(mask, expected > 0) > 0.97


@pytest.mark.parametrize("stored_frame", [True, False])
@pytest.mark.parametrize(("orientation", "turns"), [(6, 1), (8, -1)])
def test_the_frame_that_matches_the_stated_size(orientation, turns, stored_frame):
    exif = Image.Exif()
    exif[0x0112] = orientation
    save("images/a.png", np.rot90(PORTRAIT.rgb, turns), exif=exif)
    mask, eyes = MASK, PORTRAIT.eyes
    if stored_frame:
        mask = np.rot90(MASK, turns)
        eyes = eyes[:, ::-1] * (turns, -turns) + ((0, 200) if turns == 1 else (240, 0))
    segmentation = {"size": mask.shape, "counts": runs_of(mask.T.ravel())}
    head = imported(
        coco([{"segmentation": segmentation, "keypoints": [0, 0, 0, *eyes[0], 2, *eyes[1], 2]}], mask.shape[::-1])
    )
    assert np.array_equal(head.mask, MASK)
    assert np.allclose(head.frame.eyes, PORTRAIT.eyes, atol=0.001)


def test_label_studio_percentages():
    percent = np.array([100 / 200, 100 / 240])
    eyes = [("keypointlabels", {"x": x, "y": y, "keypointlabels": ["Eye"]}) for x, y in PORTRAIT.eyes * percent]
    outline = ("polygonlabels", {"points": (PORTRAIT.outline * percent).tolist(), "polygonlabels": ["Head"]})
    head = imported(label_studio([outline, *eyes]))
    assert iou(head.mask, PORTRAIT.mask) > 0.999
    assert np.allclose(head.frame.eyes, PORTRAIT.eyes, atol=0.001)


def test_label_studio_brush():
    # The header, one run of four listed values, and then runs of one repeated value with 16-bit lengths.
    bits = f"{MASK.size * 4:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}" + f"000{3:03b}" + "0" * 32
    for number, length in enumerate(runs_of(MASK.ravel()[1:])):
        bits += f"111{4 * length - 1:016b}{255 * (number % 2):08b}"
    packed = np.packbits([int(bit) for bit in bits]).tolist()
    assert np.array_equal(
        imported(label_studio([("brushlabels", {"rle": packed, "brushlabels": ["head"]})])).mask, MASK
    )


@pytest.mark.parametrize("as_mask", [True, False])
def test_cvat(as_mask):
    def points(array):
        return ";".join(f"{x},{y}" for x, y in array)

    runs = ", ".join(map(str, runs_of(MASK[20:220, 10:190].ravel())))
    mask = f'<mask label="head" rle="{runs}" left="10" top="20" width="180" height="200"/>'
    hole = '<box label="background" xtl="95" ytl="150" xbr="104" ybr="159" z_order="1"/>'
    polygon = f'{hole}<polygon label="head" points="{points(PORTRAIT.outline)}" z_order="0"/>'
    shapes = f'{mask if as_mask else polygon}<points label="eye" points="{points(PORTRAIT.eyes)}"/><tag label="x"/>'
    Path("cvat.xml").write_text(
        f'<annotations><image name="a.png" width="200" height="240">{shapes}</image></annotations>'
    )
    head = imported("cvat.xml")
    assert iou(head.mask, MASK) > 0.999
    assert np.allclose(head.frame.eyes, PORTRAIT.eyes, atol=0.001)


def test_an_existing_annotation_is_kept():
    save("masks/a.png", GREY)
    Path("out").mkdir()
    Path("out/a.json").write_text("mine")
    assert train("import", "masks", "--out", "out", "--json")["existing"] == 1
    assert Path("out/a.json").read_text() == "mine"


def test_a_name_cannot_leave_the_output_folder():
    source = coco([{"segmentation": [[0, 0, 30, 0, 0, 30]]}], name="../../up.png")
    assert train("import", source, "--out", "out", "--json")["without_photo"] == 1
    assert [path.name for path in Path("out").iterdir()] == ["up.json"]


def test_a_set_without_heads_lists_its_labels():
    source = coco([{"category_id": 2, "segmentation": [PORTRAIT.outline.ravel().tolist()]}])
    assert "its labels are dog" in train("import", source, "--out", "out", status=2)
    assert iou(imported(source, "--head", "Dog").mask, PORTRAIT.mask) > 0.999


def test_a_mask_of_other_proportions_gives_both_sizes():
    save("masks/a.png", GREY[:200])
    assert "200 x 240 pixels, but its labels 200 x 200" in train("import", "masks", "--out", "out", status=2)


@given(
    st.sampled_from(["coco", "brush", "xml"]),
    st.lists(st.integers(-5, 2**40) | st.floats() | st.text(max_size=4), max_size=7),
)
def test_broken_runs_are_refused(kind, runs):
    if kind == "coco":
        source = coco([{"segmentation": {"size": [240, 200], "counts": runs}}])
    elif kind == "brush":
        source = label_studio([("brushlabels", {"rle": runs, "brushlabels": ["head"]})])
    else:
        source = Path("cvat.xml")
        mask = f'<mask label="head" rle="{str(runs)[1:-1]}" left="0" top="0" width="90" height="90"/>'
        source.write_text(f'<annotations><image name="a" width="99" height="99">{mask}</image></annotations>', "utf-8")
    assert "not valid" in train("import", source, "--out", "out", status=2)
