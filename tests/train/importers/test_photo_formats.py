"""Photos that exports and phones bring along."""

import numpy as np
import pytest
from PIL import features

from headseg_runtime.errors import PhotoError
from headseg_runtime.image.photo import decode_photo
from tests.commands import module, train, unavailable
from tests.train.importers.exports import GREY, MASK, RGB, as_bytes, head_in, imported, write


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(progressive):
    whole = as_bytes(RGB, "JPEG", progressive=progressive)
    assert np.array_equal(decode_photo(whole[:-2], "a").image, decode_photo(whole, "a").image)
    with pytest.raises(PhotoError):
        decode_photo(whole[:-500], "a")


def test_such_a_jpeg_is_imported():
    write("set/images/a.jpg", as_bytes(RGB, "JPEG")[:-2])
    write("set/masks/a.png", GREY)
    report = imported("set")
    assert (report["without_photo"], report["unchecked"]) == (0, 0)
    assert np.array_equal(head_in(), MASK)


@pytest.mark.parametrize("name", ["a.jpg", "a.avif", "a.HEIC"])
def test_annotate_says_which_photos_labelme_does_not_list(name):
    if name == "a.HEIC":
        module("pillow_heif").register_heif_opener()
    elif name == "a.avif" and not features.check("avif"):
        unavailable("Pillow with AVIF")
    write(f"photos/{name}", RGB)
    output = train("annotate", "photos", "--no-open")
    assert "Wrote 1 drafts" in output
    assert (f"such as {name}; mend those with `headseg edit`" in output) == (name != "a.jpg")
