import os
import subprocess

import pytest
from PIL import Image

from tests.drawn import astronaut

pytestmark = pytest.mark.skipif(not os.environ.get("HEADSEG_ALL_TESTS"), reason="installs packages; .ci/run runs it")


def test_a_plain_install_runs_outside_the_checkout(installed):
    subprocess.run([installed / "headseg-train", "init", "project"], check=True)
    assert "v1" in subprocess.check_output([installed / "headseg-train", "build"], cwd="project", text=True)
    Image.fromarray(astronaut()).save("project/a.jpg")
    for method in ("network", "color"):
        options = ["-o", method, "--bundle", "latest", "--method", method, "--keep", "300,100"]
        subprocess.run([installed / "headseg", "segment", "a.jpg", *options], cwd="project", check=True)
        cutout = Image.open(f"project/{method}/a.png")
        assert (cutout.getpixel((225, 120))[3], cutout.getpixel((450, 400))[3]) == (255, 0)
    assert list(installed.parent.glob("lib/*/site-packages/headseg_runtime/editor/page/editor.js"))
