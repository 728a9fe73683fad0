import hashlib
import io
import json
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headseg_runtime import (
    BundleError,
    DamagedBundleError,
    ForeignBundleError,
    HeadsegError,
    NewerBundleError,
    Segmenter,
)
from headseg_runtime.bundle.manifest import FORMAT_VERSION
from headseg_runtime.bundle.reader import read_bundle
from headseg_runtime.bundle.refs import DEFAULT_FILE
from headseg_train.registry.packing import zipped
from tests.drawn import draw_portrait, iou

RELEASED = Path(__file__).parents[1] / "released"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, members=None, **fields):
    """With matching hashes, as a careful forger would leave it."""
    files = members_of(path) | (members or {})
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != "manifest.json"}
    manifest = json.loads(files["manifest.json"]) | {"members": hashes} | fields
    return zipped(files | {"manifest.json": json.dumps(manifest).encode()})


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("name", members_of(DEFAULT_FILE))
def test_a_flipped_byte_names_its_member(name):
    # Not deflated, where a flipped bit can unpack to the same member.
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for member, content in members_of(DEFAULT_FILE).items():
            archive.writestr(member, content)
    data, entry = bytearray(stream.getvalue()), archive.getinfo(name)
    data[entry.header_offset + 30 + len(name) + entry.compress_size // 2] ^= 0x10
    with pytest.raises(DamagedBundleError, match=f"damaged.*{name}"):
        read_bundle(bytes(data), "b.zip")


def test_a_member_replaced_in_a_valid_zip_fails_its_hash(color_bundle):
    with pytest.raises(DamagedBundleError, match="card.md does not match its hash"):
        read_bundle(zipped(members_of(color_bundle) | {"card.md": b"another"}), "b.zip")


def test_a_cut_off_file(color_bundle):
    with pytest.raises(DamagedBundleError, match="cut off"):
        read_bundle(color_bundle.read_bytes()[:-100], "b.zip")


@pytest.mark.parametrize("name", ["../x.npy", "/etc/x.npy", "..\\x.npy", ".."])
def test_a_member_name_that_leaves_the_bundle(color_bundle, name):
    with pytest.raises(DamagedBundleError, match="not allowed"):
        read_bundle(rewritten(color_bundle, {name: b""}), "b.zip")


@pytest.mark.parametrize(("claimed", "message"), [(300_000_000, "past the size limit"), (10, "card.md")])
def test_a_member_is_never_unpacked_past_its_stated_size(color_bundle, claimed, message):
    data = bytearray(rewritten(color_bundle, {"card.md": bytes(1_000_000)}))
    struct.pack_into("<I", data, data.rindex(b"card.md") - 22, claimed)
    with pytest.raises(DamagedBundleError, match=message):
        read_bundle(bytes(data), "b.zip")


@pytest.mark.parametrize(
    "content",
    [pickle.dumps([1]), npy(np.array([{}])), npy(np.zeros(419, "f4")), npy(np.full(420, np.nan, "f4"))],
    ids=["pickle", "objects", "length", "nan"],
)
def test_an_array_must_be_what_the_format_says(color_bundle, content):
    with pytest.raises(DamagedBundleError, match="shape_mean.npy"):
        read_bundle(rewritten(color_bundle, {"shape_mean.npy": content}), "b.zip")


@pytest.mark.parametrize("data", [b"hello", zipped({"a.txt": b""}), zipped({"manifest.json": b'{"name": "an app"}'})])
def test_a_foreign_file(data):
    with pytest.raises(ForeignBundleError, match="b.zip is not a headseg bundle"):
        read_bundle(data, "b.zip")


def test_a_newer_bundle(color_bundle):
    with pytest.raises(NewerBundleError, match="upgrade headseg"):
        read_bundle(rewritten(color_bundle, {"new/kind.bin": b""}, format_version=99, more=1), "b.zip")


def test_a_network_that_is_no_onnx_is_refused():
    bundle = read_bundle(rewritten(DEFAULT_FILE, {"locator.onnx": b"junk"}), "b.zip")
    with pytest.raises(BundleError, match="cannot run"):
        Segmenter(bundle).segment(draw_portrait(0).rgb)


@given(st.integers(-900, 100), st.integers(1, 255))
def test_a_changed_zip_header_gives_the_same_bundle_or_a_refusal(color_bundle, color_segmenter, place, bits):
    data = bytearray(color_bundle.read_bytes())
    data[place] ^= bits
    try:
        assert np.array_equal(read_bundle(bytes(data), "b.zip").prior, color_segmenter.bundle.prior)
    except BundleError as error:
        assert str(error).startswith("b.zip is ")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_released_format_still_opens(version):
    segmenter = Segmenter.load(f"{RELEASED / f'format-{version}'}@production")
    portrait = draw_portrait(100)
    assert len(segmenter.bundle.manifest.samples) == 12
    assert iou(segmenter.segment(portrait.rgb, eyes=portrait.eyes).mask, portrait.mask) > 0.97


@pytest.mark.parametrize("ref", ["absent.zip", "x" * 5000, "", "."])
def test_a_ref_that_names_nothing(ref):
    with pytest.raises(HeadsegError):
        Segmenter.load(ref)
