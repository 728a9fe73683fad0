import cv2
import numpy as np
import pytest
from PIL import Image

from headseg_runtime import ArgumentError, NoFaceError, extract_face
from headseg_runtime.studio.rows import between_outermost
from tests.commands import headseg


def studio(skin, wall, scale=1):
    """A portrait on a plain wall, and the masks of its face, its hair and its shirt."""
    parts = np.zeros((450, 400), np.uint8)
    cv2.ellipse(parts, (200, 450), (170, 100), 0, 0, 360, 3, -1)
    cv2.rectangle(parts, (165, 280), (235, 360), 4, -1)
    cv2.ellipse(parts, (200, 160), (98, 110), 0, 0, 360, 2, -1)
    cv2.ellipse(parts, (200, 210), (78, 105), 0, 0, 360, 1, -1)
    rgb = np.array([wall, skin, (22, 20, 26), (30, 120, 70), skin], float)[parts]
    for x in (168, 232):
        cv2.circle(rgb, (x, 190), 9, (250, 250, 250), -1)
    rgb = np.clip(rgb + np.random.default_rng(0).normal(0, 2, rgb.shape), 0, 255).astype(np.uint8)
    rgb, parts = (cv2.resize(a, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST) for a in (rgb, parts))
    return rgb, parts == 1, parts == 2, parts == 3


@pytest.mark.parametrize("scale", [0.4, 1, 5])
@pytest.mark.parametrize(("skin", "wall"), [((225, 170, 145), (60, 90, 200)), ((85, 55, 40), (235, 235, 235))])
def test_gauss_remove_keeps_the_face_alone(skin, wall, scale):
    rgb, face, hair, shirt = studio(skin, wall, scale)
    mask = extract_face(rgb)
    assert mask[face].mean() > 0.92
    assert mask[hair].mean() < 0.05
    assert not mask[shirt].any()


def test_ext_wark_goes_by_the_ratio_of_red_to_green():
    rgb, face, hair, _ = studio((225, 170, 145), (60, 90, 200))
    mask = extract_face(rgb, method="ext-wark")
    assert mask[face].mean() > 0.99
    assert mask[hair].mean() < 0.05
    with pytest.raises(NoFaceError):
        extract_face(studio((225, 120, 100), (60, 90, 200))[0], method="ext-wark")


def test_rows_are_filled_between_their_outermost_pixels():
    rows = np.array([[0, 1, 0, 1, 0], [0, 0, 0, 0, 0], [1, 0, 0, 0, 0]], bool)
    assert between_outermost(rows).tolist() == [[0, 1, 1, 1, 0], [0, 0, 0, 0, 0], [1, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    "rgb",
    [np.full((90, 90, 3), 200, np.uint8), np.zeros((1, 700, 3), np.uint8), studio((40, 60, 220), (240, 240, 240))[0]],
    ids=["wall", "line", "blue"],
)
def test_no_face_is_said(rgb):
    with pytest.raises(NoFaceError):
        extract_face(rgb)


def test_an_unknown_method():
    with pytest.raises(ArgumentError, match="gauss-remove or ext-wark"):
        extract_face(np.zeros((9, 9, 3), np.uint8), method="wark")


def test_the_command():
    rgb = studio((225, 170, 145), (60, 90, 200))[0]
    Image.fromarray(rgb).save("a.png")
    Image.new("RGB", (50, 50)).save("wall.png")
    assert "wall.png: no face" in headseg("face", "a.png", "wall.png", "-o", "out", status=2)
    mask = extract_face(rgb)
    assert np.array_equal(Image.open("out/a.png"), np.dstack([rgb, mask * 255]) * mask[..., None])
    headseg("face", "a.png", "-o", "masks", "--output", "mask", "--method", "ext-wark")
    assert np.array_equal(Image.open("masks/a.png"), extract_face(rgb, "ext-wark") * 255)
