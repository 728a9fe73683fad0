import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

from headseg_runtime import NoFaceError
from headseg_runtime.image import geometry
from headseg_runtime.image.frame import Frame
from headseg_runtime.image.pyramid import Pyramid
from tests.drawn import iou
from tests.london import FRONT, PROFILE, SINGLES, labelled


def placed(photo, unit, degrees, size=(700, 600), centre=(350, 300)):
    """The photo with its face at this scale and tilt, and the head's mask and frame there."""
    rgb, [truth] = labelled(photo)
    axis = unit / truth.frame.unit * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    matrix = geometry.similarity(axis, centre) @ geometry.scaling(1, -truth.frame.origin)
    picture, mask = (
        Pyramid(image).warp(np.linalg.inv(matrix), size, outside=0) for image in (rgb, truth.mask * np.uint8(255))
    )
    return picture, mask > 127, truth.frame.moved(matrix)


def test_a_frame_holds_from_the_front_in_profile_and_upside_down():
    front = Frame.of(np.array([[60.0, 50], [40, 50]]), np.array([50.0, 70]))
    assert np.allclose(front.to_photo, geometry.scaling(20, (50, 50)))
    profile = Frame.of(np.array([[50.0, 49.8], [50, 50.2]]), np.array([50.0, 75]))
    assert np.allclose(profile.to_photo, geometry.scaling(23, (50, 50)), atol=0.01)
    inverted = Frame.of(np.array([[40.0, 50], [60, 50]]), np.array([50.0, 30]))
    assert np.allclose(inverted.to_photo, geometry.scaling(-20, (50, 50)))
    assert inverted.eyes.tolist() == [[40, 50], [60, 50]]


@pytest.mark.parametrize("photo", [FRONT, PROFILE], ids=["front", "profile"])
@pytest.mark.parametrize(("unit", "degrees"), [(11, 0), (25, 45), (40, 90), (40, 180), (60, -130), (230, 0)])
def test_faces_of_every_size_and_tilt(segmenter, photo, unit, degrees):
    picture, mask, frame = placed(photo, unit, degrees)
    [head] = segmenter.segment_all(picture)
    assert frame.distance_to(head.frame.origin) < 0.25
    assert np.allclose(head.frame.to_photo[:2, 0], frame.to_photo[:2, 0], atol=0.3 * unit)
    assert iou(head.mask, mask) > (0.85 if unit < 20 else 0.92)


@pytest.mark.parametrize("width", [440, 450, 460])
def test_the_largest_face_wins_where_a_search_sees_only_a_smaller_one(segmenter, width):
    larger, smaller = (
        placed(photo, unit, degrees, (width // 2, 300), (width / 4, 140))[0]
        for photo, unit, degrees in ((SINGLES[5], 52, 0), (FRONT, 46, 0))
    )
    picture = np.hstack([larger, smaller])
    assert np.array_equal(segmenter.segment(picture).eyes, segmenter.segment_all(picture)[0].eyes)


def test_small_faces_all_over_twelve_megapixels(segmenter):
    canvas, places = cv2.resize(data.rocket(), (4000, 3000)), []
    # In a diagonal row, so that some fall on the seams between the search's tiles.
    for number, photo in enumerate(SINGLES):
        left, top = 20 + 225 * number, 2880 - 165 * number
        canvas[top : top + 100, left : left + 100] = placed(photo, 12, 0, (100, 100), (50, 45))[0]
        places.append((left + 50, top + 45))
    found = sorted(head.frame.origin.tolist() for head in segmenter.segment_all(canvas))
    assert np.allclose(found, places, atol=4)


@pytest.mark.parametrize("name", ["coffee", "chelsea", "rocket", "brick", "page", "gravel", "coins"])
def test_no_face(segmenter, name):
    assert segmenter.segment_all(getattr(data, name)()) == []
    with pytest.raises(NoFaceError):
        segmenter.segment(getattr(data, name)())


@pytest.mark.parametrize("size", [(1, 1), (3, 2000), (2000, 3)])
def test_slivers_of_photos(segmenter, size):
    assert segmenter.segment_all(np.zeros((*size, 3), np.uint8)) == []


def test_find_eyes_takes_what_segment_takes(segmenter):
    rgb, [truth] = labelled(FRONT)
    with FRONT.open("rb") as file:
        for photo in (FRONT, str(FRONT), rgb, Image.open(FRONT), FRONT.read_bytes(), file):
            assert np.allclose(segmenter.find_eyes(photo), truth.frame.eyes, atol=2.5)


@pytest.mark.parametrize(("photo", "degrees"), [(PROFILE, 0), (FRONT, 180)], ids=["profile", "upside down"])
def test_given_eyes_do_not_have_to_be_frontal_or_upright(segmenter, photo, degrees):
    picture, mask, _ = placed(photo, 45, degrees)
    eyes = segmenter.find_eyes(picture)
    head = segmenter.segment(picture, eyes=eyes)
    assert np.array_equal(head.eyes, eyes)
    assert iou(head.mask, mask) > 0.94
