import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.commands import ROOT, program
from tests.drawn import astronaut

pytestmark = pytest.mark.skipif(not os.environ.get("HEADSEG_ALL_TESTS"), reason="installs packages; .ci/run runs it")


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the work tree as it is now."""
    folder, git = tmp_path_factory.mktemp("checkout"), program("git")
    for name in run(git, "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for step in (["init", "-q"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "test"]):
        run(git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def plain_environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_runs_outside_the_checkout(checkout, plain_environment, source):
    pip = plain_environment / "pip"
    target = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "-q", "--no-deps", "-w", "dist", checkout)
        [target] = Path("dist").iterdir()
    run(pip, "uninstall", "-qy", "headseg")
    run(pip, "install", "-q", "--no-compile", target)

    run(plain_environment / "headseg-train", "init", "project")
    assert "v1" in run(plain_environment / "headseg-train", "build", cwd="project")
    Image.fromarray(astronaut()).save("project/a.jpg")
    for method in ("network", "color"):
        run(
            plain_environment / "headseg",
            "segment",
            "a.jpg",
            "-o",
            method,
            "--bundle",
            "latest",
            "--method",
            method,
            cwd="project",
        )
        cutout = Image.open(f"project/{method}/a.png")
        assert (cutout.getpixel((225, 120))[3], cutout.getpixel((450, 400))[3]) == (255, 0)
    assert list(plain_environment.parent.glob("lib/*/site-packages/headseg_runtime/editor/page/editor.js"))
