"""An import shows its work."""

from pathlib import Path

import numpy as np
from PIL import Image

from tests.commands import train
from tests.train.importers.exports import GREY, MASK, RGB, coco, imported, ring, write


def test_the_contact_sheet_has_the_outlines_with_the_most_doubtful_first():
    for name, mask in {"a": GREY, "b": GREY * (np.arange(256) < 150)[:, None]}.items():
        write(f"images/{name}.jpg", RGB)
        write(f"masks/{name}.png", mask)
    sheet = np.asarray(Image.open(imported("masks")["contact_sheet"]), int)
    assert sheet.shape == (218, 400, 3)
    is_green = sheet[..., 1] - sheet[..., 0] > 80
    lowest = [np.argwhere(tile)[:, 0].max() * 256 / 196 for tile in np.hsplit(is_green, 2)]
    assert np.allclose(lowest, [150, np.argwhere(MASK)[:, 0].max()], atol=6)


def test_only_an_earlier_contact_sheet_is_replaced():
    mine = write("out/contact-sheet.jpg", RGB).read_bytes()
    for name in "ab":
        write(f"images/{name}.jpg", RGB)
        write(f"masks/{name}.png", GREY)
        assert Path(imported("masks")["contact_sheet"]) == Path("out/contact-sheet-1.jpg")
    assert Path("out/contact-sheet.jpg").read_bytes() == mine


def test_the_summary_names_the_sheet_within_20_lines():
    write("a.jpg", RGB)
    write("out/kept.json", "{}")
    export = coco(("head", ring()), *((f"class {number}", ring()) for number in range(200)))
    for name in ["kept", "no photo", "no head", *range(40)]:
        export["images"].append(export["images"][0] | {"id": str(name), "file_name": f"{name}.jpg"})
        if name != "no head":
            outlines = ring() if isinstance(name, str) else []
            export["annotations"].append(export["annotations"][0] | {"image_id": str(name), "segmentation": outlines})
    summary = train("import", write("c.json", export), "--out", "out", status=2)
    assert "contact-sheet.jpg" in summary
    assert "and 30 more" in summary
    assert len(summary.splitlines()) <= 20
    assert max(map(len, summary.splitlines())) < 240
