import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from headseg_runtime.support import limits
from headseg_train.annotation.reader import annotation_files
from tests.train.importers.exports import GREY, MASK, RGB, as_bytes, coco, head_in, imported, refusal, runs, write

FILES = {"images/a.jpg": as_bytes(RGB, "JPEG"), "masks/a.png": as_bytes(GREY, "PNG")}


def zipped(files):
    with zipfile.ZipFile("export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "export.zip"


def nothing_is_unpacked():
    return [path.name for path in Path().rglob("*") if path.is_file()] == ["export.zip"]


@pytest.mark.parametrize(("top", "slash"), [("", "/"), ("my set/", "/"), ("", "\\")])
def test_the_photos_outlast_the_zip(top, slash):
    files = {top + name.replace("/", slash): content for name, content in FILES.items()}
    assert imported(zipped(files | {"__MACOSX/masks/._a.png": b"fork"}))["without_photo"] == 0
    Path("export.zip").unlink()
    assert np.array_equal(head_in(), MASK)


def test_build_does_not_see_the_exports_own_json():
    source = zipped({"a.jpg": FILES["images/a.jpg"], "result.json": json.dumps(coco(("head", runs(MASK))))})
    imported(source)
    assert imported(source)["existing"] == 1
    assert annotation_files(Path("out")) == [Path("out/a.json")]
    assert len(list(Path("out").rglob("a.jpg"))) == 1


@pytest.mark.parametrize("name", ["../up.txt", "masks/../../../../up.txt", "..\\up.txt", "C:/up.txt", "{here}/up.txt"])
def test_an_entry_cannot_leave_the_folder(name):
    assert "outside the folder" in refusal(zipped(FILES | {name.format(here=Path.cwd()): "x"}))
    assert nothing_is_unpacked()


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("EXPORT_FILES", 2, "has 3 files"), ("EXPORT_BYTES", 10**6, "size limit"), ("ANNOTATION_BYTES", 1, "size limit")],
)
def test_the_size_limits(limit, value, cause, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    assert cause in refusal(zipped(FILES | {"zeros": bytes(4 * 10**6)}))
    assert nothing_is_unpacked()


@pytest.mark.parametrize("damage", [lambda data: data[:-30], lambda data: data[:200] + bytes(50) + data[250:]])
def test_a_damaged_zip_leaves_nothing(damage):
    write("export.zip", damage(Path(zipped(FILES)).read_bytes()))
    assert "export.zip cannot be unpacked" in refusal("export.zip")
    assert nothing_is_unpacked()
