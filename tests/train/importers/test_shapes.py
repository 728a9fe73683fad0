"""Shapes that are incomplete or unusual are read, or refused for their real cause."""

import base64

import numpy as np
import pytest

from tests.drawn import iou
from tests.train.importers.exports import (
    GREY,
    MASK,
    RGB,
    as_bytes,
    coco,
    head_in,
    imported,
    outline,
    refusal,
    ring,
    runs,
    studio,
    write,
)

BOX = '<box label="head" xtl="20" ytl="10" xbr="230" ybr="240"/>'
PERCENT = {"points": (outline() / 2.56).tolist(), "polygonlabels": ["head"]}
RECTANGLE = {"x": 20, "y": 10, "width": 60, "height": 80, "rectanglelabels": ["head"]}


@pytest.fixture(autouse=True)
def photo(own_folder):
    write("a.jpg", RGB)


def source(export):
    if not isinstance(export, str):
        return write("export.json", export)
    return write(
        "export.xml", f'<annotations><image name="a.jpg" width="256" height="256">{export}</image></annotations>'
    )


def bitmask(pixels):
    address = "data:image/png;base64," + base64.b64encode(as_bytes(pixels, "PNG")).decode()
    return studio("bitmasklabels", {"imageDataURL": address, "bitmasklabels": ["head"]})


READ = {
    "a box and an outline": BOX + f'<polygon label="head" points="{";".join(f"{x},{y}" for x, y in outline())}"/>',
    "null size": coco(("head", ring()), size=(None, None)),
    "null size of runs": coco(("head", runs(MASK)), size=(None, None)),
    "null size of percentages": studio("polygonlabels", PERCENT, size=(None, None)),
    "a bare polygon": coco(("head", ring()[0])),
    "a clear bitmask": bitmask(np.dstack([0 * RGB, GREY])),
    "a black bitmask": bitmask(GREY),
}
REFUSED = {
    "COCO's boxes": (coco(("head", [])), "only boxes"),
    "COCO's boxes with an empty ring": (coco(("head", [[]])), "only boxes"),
    "CVAT's boxes": (BOX, "only boxes"),
    "Label Studio's boxes": (studio("rectanglelabels", RECTANGLE), "only boxes"),
    "a polyline": ('<polyline label="head" points="1,1;9,9;1,9"/>', "head is a polyline"),
    "an unknown result": (studio("splinelabels", {"splinelabels": ["head"]}), "splinelabels result"),
    "an unknown result without a label": (studio("spline", {}), "spline result"),
    "no size and no photo": (coco(("head", ring()), name="b.jpg", size=(None, None)), "do not give its size"),
    "a brush without a size": (studio("brushlabels", {"rle": [], "brushlabels": ["head"]}, (None, None)), "no size"),
}


@pytest.mark.parametrize("export", READ.values(), ids=READ)
def test_read(export):
    imported(source(export))
    assert iou(head_in(), MASK) > 0.98


@pytest.mark.parametrize(("export", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused(export, cause):
    assert cause in refusal(source(export))
