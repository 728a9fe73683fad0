"""The eyes.csv of a folder of face crops, as spreadsheets save it."""

from pathlib import Path

import pytest

from headseg_runtime.errors import SettingsError
from headseg_train.samples.extra_photos import _face_crops
from tests.train.importers.exports import RGB, write

TABLE = "file,right_eye_x,right_eye_y,left_eye_x,left_eye_y\na.jpg,10.5,20,30,21\n"
SAVED = {
    "plain": TABLE,
    "semicolons and decimal commas": TABLE.replace(",", ";").replace("10.5", "10,5"),
    "tabs in UTF-16": TABLE.replace(",", "\t").encode("utf-16"),
    "a BOM and CRLF": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "capitals and spaces": TABLE.replace("file", "File").replace("right_eye_x", "Right Eye X").replace(",", " , "),
    "a title and empty rows": "Eyes,,,,\n\n" + TABLE + ",,,,\n\n",
    "other columns": "note,left_eye_x,left_eye_y,right_eye_x,right_eye_y,file\nfine,30,21,10.5,20,a.jpg",
}


@pytest.mark.parametrize("table", SAVED.values(), ids=SAVED)
def test_read(table):
    write("faces/a.jpg", RGB)
    write("faces/eyes.csv", table)
    [crop] = _face_crops(Path("faces"))
    assert crop.eyes == (10.5, 20, 30, 21)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.replace(",21", ""), "four numbers"),
        (TABLE.replace(",21", ",nan"), "four numbers"),
        (TABLE.replace("file", "x"), "under the columns"),
    ],
)
def test_refused(table, cause):
    write("faces/eyes.csv", table)
    with pytest.raises(SettingsError, match=cause):
        _face_crops(Path("faces"))
