"""Draws the README's animation: a clip, beside what `headseg segment --all --size` makes of its two people."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from headseg_runtime.cli import app

from .common import ROOT, arguments
from .video import frames_of

CLIP, STRETCH, MILLISECONDS = "head-pose-face-detection-female-and-male.mp4", (515, 557), 83
HEIGHT, BACKGROUND = 180, "#7fc8a9"


def main() -> None:
    options = arguments(__doc__, clips={"required": True, "type": Path, "help": "a clone of the sample videos"})
    frames = [Image.fromarray(rgb) for rgb in frames_of(options.clips / CLIP, *STRETCH)]
    with tempfile.TemporaryDirectory() as folder:
        frames[0].save(f"{folder}/clip.tif", save_all=True, append_images=frames[1:])
        layout = ["--all", "--size", str(HEIGHT), "--background", BACKGROUND, "--bundle", options.bundle]
        app(["segment", f"{folder}/clip.tif", "-o", folder, "--format", "webp", *layout], standalone_mode=False)
        columns = [[frame.resize((HEIGHT * frame.width // frame.height, HEIGHT)) for frame in frames]]
        for result in sorted(Path(folder).glob("*.webp")):
            columns.append([frame.convert("RGB") for frame in ImageSequence.Iterator(Image.open(result))])
    first, *others = (Image.fromarray(np.hstack(row)) for row in zip(*columns, strict=True))
    first.save(ROOT / "docs/following.webp", save_all=True, append_images=others, duration=MILLISECONDS, quality=65)


if __name__ == "__main__":
    main()
