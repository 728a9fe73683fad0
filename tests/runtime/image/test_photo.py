import io
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from skimage.color import rgb2lab

from headseg_runtime import PhotoError
from headseg_runtime.image.lab import unit_lab
from headseg_runtime.image.photo import decode_photo, read_photo
from tests.commands import module
from tests.drawn import astronaut, draw_portrait

RGB = astronaut()[20:140, 150:310].copy()
STORED_AS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def encoded(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def error_of(rgb, expected):
    return np.abs(rgb.astype(int) - expected).mean()


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_exif_orientation_gives_the_upright_photo(orientation, kind):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(Image.fromarray(STORED_AS[orientation](RGB)), kind, exif=exif)
    assert np.array_equal(decode_photo(data, "a").image, RGB)
    assert np.array_equal(read_photo(Image.open(io.BytesIO(data))).image, RGB)


@pytest.mark.parametrize(
    ("mode", "kind", "tolerance"),
    [
        ("RGB", "BMP", 0),
        ("RGB", "WEBP", 4),
        ("CMYK", "TIFF", 0),
        ("CMYK", "JPEG", 5),
        ("P", "PNG", 16),
        ("RGBA", "PNG", 0),
    ],
)
def test_modes_and_formats_become_rgb(mode, kind, tolerance):
    photo = decode_photo(encoded(Image.fromarray(RGB).convert(mode), kind), "a")
    assert error_of(photo.image, RGB) <= tolerance
    assert photo.opacity is None


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("depth", [np.uint8(1), np.uint16(257)])
def test_grey_of_either_depth_keeps_its_tones(kind, depth):
    grey = RGB[..., 1]
    assert np.array_equal(decode_photo(encoded(Image.fromarray(grey * depth), kind), "a").image, np.dstack([grey] * 3))


def test_transparent_pixels_are_never_head(color_segmenter):
    portrait = draw_portrait(100)
    opacity = np.full(portrait.mask.shape, 255, np.uint8)
    opacity[150:] = 0
    head = color_segmenter.segment(np.dstack([portrait.rgb, opacity]), eyes=portrait.eyes)
    assert head.mask[120, 100]
    assert not (head.mask[150:].any() or head.alpha[150:].any() or np.asarray(head.cutout())[150:].any())


def test_a_profile_is_judged_in_srgb_and_travels_with_the_cutout(color_segmenter):
    # sRGB with its red and blue primaries swapped, so that the right answer is exact.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    portrait = draw_portrait(100)
    photo = decode_photo(encoded(Image.fromarray(portrait.rgb[..., ::-1]), "PNG", icc_profile=swapped), "a")
    assert error_of(photo.image, portrait.rgb) < 0.5
    saved = encoded(color_segmenter.segment(photo, eyes=portrait.eyes).cutout(), "PNG")
    assert error_of(decode_photo(saved, "b").image[110:130, 90:110], portrait.rgb[110:130, 90:110]) < 0.5


def test_heic_with_the_extra():
    module("pillow_heif").register_heif_opener()
    assert error_of(decode_photo(encoded(Image.fromarray(RGB), "HEIF", quality=95), "a").image, RGB) < 4


def test_heic_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(PhotoError, match=r"a\.heic.*headseg\[heic\]"):
        decode_photo(b"\0\0\0\x18ftypheic" + bytes(40), "a.heic")


@pytest.mark.parametrize("data", [b"", b"text", encoded(Image.fromarray(RGB), "JPEG")[:2000]], ids=len)
def test_a_broken_file_is_named(tmp_path, data):
    (tmp_path / "bröken.jpg").write_bytes(data)
    with pytest.raises(PhotoError, match="bröken.jpg"):
        read_photo(tmp_path / "bröken.jpg")


@pytest.mark.parametrize("size", [(13_000, 13_000), (30_000, 30_000), (40_000, 10)])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_photo_is_refused_from_its_header(size):
    data = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(PhotoError, match="limit of 160 megapixels"):
        decode_photo(bytes(data), "a")


@pytest.mark.parametrize(
    "source", [RGB / 255, RGB.transpose(2, 0, 1), RGB[:0], np.zeros(3, np.uint8), None, "absent.jpg"]
)
def test_what_is_no_photo_is_refused(source):
    with pytest.raises(PhotoError):
        read_photo(source)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "TIFF"]), st.integers(0, 200), st.integers(0, 255))
def test_a_changed_byte_gives_a_photo_or_a_refusal(kind, place, value):
    data = bytearray(encoded(Image.fromarray(RGB[:24, :24]), kind))
    data[place % len(data)] = value
    try:
        assert decode_photo(bytes(data), "a").image.shape[2] == 3
    except PhotoError as error:
        assert str(error).startswith("a: ")


def test_lab_agrees_with_scikit_image():
    assert np.allclose(unit_lab(RGB) * (100, 255, 255) - (0, 128, 128), rgb2lab(RGB), atol=0.05)
