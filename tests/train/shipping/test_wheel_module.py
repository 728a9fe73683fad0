import importlib.metadata
import io
import subprocess
import sys
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.commands import ROOT, train
from tests.drawn import iou
from tests.london import FRONT, SINGLES
from tests.shipped import CASES, DESCRIBED, PHOTOS, assert_agrees, assert_describes


@pytest.fixture(scope="module")
def heads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    zipfile.ZipFile(train("package", "default", "--name", "tried_heads", "-o", folder, "--json")["file"]).extractall(
        folder
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("tried_heads")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_table(heads, segmenter, case):
    Image.fromarray(PHOTOS["wall"]()).save("wall.png")
    try:
        found = getattr(heads, case.call)(PHOTOS[case.photo](), **case.options)
    except heads.NoFaceError:
        found = []
    assert_agrees(segmenter, case, found if isinstance(found, list) else [found])


@pytest.mark.parametrize("photo", DESCRIBED)
def test_it_describes_each_head(heads, segmenter, photo):
    names = ("box", "eyes", "score", "confidence", "flags")
    found = [{name: getattr(head, name) for name in names} for head in heads.heads(PHOTOS[photo]())]
    assert_describes(segmenter, photo, found)


@pytest.mark.parametrize(
    "options",
    [{"preset": "2x2"}, {"background": "blur"}, {"background": "#0008"}, {"background": "red", "round": True}],
)
def test_a_pictures_mode_and_resolution_are_headsegs(heads, segmenter, options):
    found, expected = heads.cutout(FRONT, **options), segmenter.segment(FRONT).cutout(**options)
    assert (found.mode, found.info) == (expected.mode, expected.info)


def test_threads_share_the_model_and_the_heads(heads):
    found = heads.heads(PHOTOS["two"]()) * 2
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(lambda head: head.cutout(shoulders=True, size=64).tobytes(), found))
    assert pictures[0] == pictures[2] != pictures[1] == pictures[3]


def test_a_picture_can_be_drawn_on(heads):
    picture = heads.cutout(FRONT)
    picture.load()[0, 0] = (1, 2, 3, 4)
    assert picture.getpixel((0, 0)) == (1, 2, 3, 4)


@pytest.mark.parametrize("background", [None, "white"])
def test_another_colour_profile(heads, segmenter, background):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # Red and blue change places, in the profile and in the pixels.
    profile = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    photo = saved(Image.fromarray(PHOTOS["front"]()[..., ::-1]), "PNG", icc_profile=profile)
    found, expected = heads.cutout(photo, background=background), segmenter.segment(photo).cutout(background=background)
    assert found.info == expected.info == ({} if background else {"icc_profile": profile})
    assert np.abs(np.asarray(found, float) - expected).mean() < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 0}, "whole number"),
        ({"without": "face"}, "hair, headwear or neck"),
        ({"near": (900, 2)}, "in the photo"),
        ({"background": b"text"}, "not a photo"),
    ],
)
def test_bad_options(heads, options, message):
    with pytest.raises(ValueError, match=message):
        heads.cutout(FRONT, **options)


def test_a_bundle_without_bodies_and_parts():
    bundle = ROOT / "tests/released/format-1-networks.zip"
    zipfile.ZipFile(train("package", bundle, "--name", "old", "--version", "1", "--json")["file"]).extractall()
    script = """if True:
        import sys, old
        [head] = old.heads(sys.argv[1])
        print(head.cutout(size=50, background="blur").size, 0.8 < head.confidence < 1)
        for options in {"shoulders": True}, {"without": "neck"}:
            try:
                head.cutout(**options)
            except old.ArgumentError as error:
                print(error)"""
    made, *refusals = subprocess.check_output([sys.executable, "-c", script, FRONT], text=True).splitlines()
    assert made == "(50, 50) True" and "no shoulders" in refusals[0] and "knows no parts" in refusals[1]


def test_its_floors_are_the_projects(heads):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [wheel] = importlib.metadata.distributions(path=[str(Path(heads.__file__).parents[1])])
    assert wheel.metadata["Requires-Python"] == project["requires-python"]
    assert len(wheel.requires) == 3 and set(wheel.requires) <= set(project["dependencies"])


def saved(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


FORMS = {
    "an array": np.asarray,
    "grey": lambda image: image.convert("L"),
    "16-bit grey": lambda image: saved(Image.fromarray(np.asarray(image.convert("L")) * np.uint16(257)), "PNG"),
    "a palette": lambda image: saved(image.quantize(), "PNG"),
    "CMYK": lambda image: saved(image.convert("CMYK"), "JPEG", quality=95),
    "a JPEG without its end": lambda image: saved(image, "JPEG", quality=95)[:-2],
    "a 16-bit array": lambda image: np.asarray(image) * np.uint16(257),
    "a bytearray": lambda image: bytearray(saved(image, "PNG")),
    "an open file": lambda image: io.BytesIO(saved(image, "WEBP", lossless=True)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_photo_gives_headsegs_cutout(heads, segmenter, form):
    # Short hair, since a loose curl may fall either way and this is about decoding.
    found, expected = (
        np.asarray(cut(FORMS[form](Image.open(SINGLES[3]))))
        for cut in (heads.cutout, lambda photo: segmenter.segment(photo).cutout())
    )
    assert iou(found[..., 3] > 127, expected[..., 3] > 127) > 0.985
    opaque = (found[..., 3] == 255) & (expected[..., 3] == 255)
    assert np.array_equal(found[opaque], expected[opaque])
    assert not found[found[..., 3] == 0].any()


def test_what_was_transparent_stays_so(heads):
    rgba = np.array(Image.open(FRONT).convert("RGBA"))
    rgba[150:160, 120:130, 3], rgba[160:170, 120:130, 3] = 0, 100
    found = np.asarray(heads.cutout(rgba))
    assert not found[150:160, 120:130].any()
    assert np.array_equal(found[160:170, 120:130], rgba[160:170, 120:130])


def test_a_files_metadata_counts_as_in_headseg(heads):
    photo, turn = Image.open(FRONT), b'<x tiff:Orientation="6"/>'
    heads.cutout(saved(photo.crop((0, 0, 250, 280)), "JPEG", dpi=(240, 240), xmp=turn)).save("a.png")
    assert Image.open("a.png").size == (250, 280)
    assert Image.open("a.png").info["dpi"] == pytest.approx((240, 240), abs=0.1)
    with pytest.raises(ValueError, match="2 frames"):
        heads.cutout(saved(photo, "GIF", save_all=True, append_images=[photo.rotate(90)]))
    assert not any("headseg_runtime" in path.read_text() for path in Path(heads.__file__).parent.rglob("*.py"))


def test_no_face(heads):
    with pytest.raises(heads.NoFaceError):
        heads.cutout(Image.new("RGB", (99, 70)))


def test_it_has_headsegs_limits(heads):
    with pytest.raises(ValueError, match="32000 pixels a side"):
        heads.cutout(np.zeros((1, 40_000, 3), np.uint8))


MEMORY = """
import sys, numpy, PIL.Image, tried_heads
def megabytes(name):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(name)) / 1000
photo = PIL.Image.open(sys.argv[1])
tried_heads.cutout(photo)
before = megabytes("VmRSS")
for shape in (1, 32_000, 3), (32_000, 1, 3):
    try:
        tried_heads.cutout(numpy.zeros(shape, numpy.uint8))
    except tried_heads.NoFaceError:
        print(megabytes("VmHWM") - before)
tried_heads.cutout(photo.resize((4000, 4000)))
print(megabytes("VmRSS") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_strip_takes_little_memory_and_a_large_photo_keeps_little(heads):
    printed = subprocess.check_output([sys.executable, "-c", MEMORY, FRONT], cwd=Path(heads.__file__).parents[1])
    wide, tall, kept = map(float, printed.split())
    assert max(wide, tall, kept) < 100


def test_it_carries_the_licence_and_the_card(heads, segmenter):
    [wheel] = importlib.metadata.distributions(path=[str(Path(heads.__file__).parents[1])])
    assert wheel.metadata.get_all("License-File") == ["LICENSE", "card.md"]
    assert wheel.read_text("licenses/LICENSE").endswith((ROOT / "LICENSE").read_text())
    assert wheel.read_text("licenses/card.md") == segmenter.bundle.card


def test_a_bundle_file_needs_a_version(color_bundle):
    assert "give --version" in " ".join(train("package", color_bundle, status=2).split())
    assert "-1.10-" in train("package", color_bundle, "--version", "1.10", "--json")["file"]
