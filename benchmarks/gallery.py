"""Draws the README's gallery, from photos that the default bundle was not trained on."""

from pathlib import Path

from PIL import Image, ImageDraw

from headseg_runtime import Segmenter

from .common import arguments

CASES = {
    "Curly hair": "fairface-7370.webp",
    "A profile": "london-001-neutral-left-profile.webp",
    "A hat": "fairface-2010.webp",
    "A group": "fairface-9270.webp",
    "Dark on dark": "fairface-5570.webp",
    "A failure": "fairface-7270.webp",
}
SIDE, CAPTION = 320, 44
GREEN = (0, 177, 106)


def main() -> None:
    options = arguments(__doc__, output={"type": Path, "default": Path("docs/gallery.jpg")})
    segmenter = Segmenter.load(options.bundle)
    sheet = Image.new("RGB", (SIDE * len(CASES), 2 * SIDE + CAPTION), "white")
    for column, (caption, name) in enumerate(CASES.items()):
        path = options.data / "heads/test" / name
        photo = Image.open(path).convert("RGB")
        result = Image.new("RGB", photo.size, GREEN)
        for head in segmenter.segment_all(path) if caption == "A group" else [segmenter.segment(path)]:
            result.paste(cutout := head.cutout(), mask=cutout)
        for row, picture in enumerate((photo, result)):
            sheet.paste(picture.resize((SIDE - 4, SIDE - 4), Image.Resampling.LANCZOS), (SIDE * column + 2, SIDE * row))
        place = (SIDE * (column + 0.5), 2 * SIDE + CAPTION / 2)
        ImageDraw.Draw(sheet).text(place, caption, "black", anchor="mm", font_size=28)
    sheet.save(options.output, quality=88)


if __name__ == "__main__":
    main()
