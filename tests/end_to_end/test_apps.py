"""Runs the examples of docs/apps.md as they are written, with a headseg that was installed outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from headseg_runtime.support.onnx_net import load_session
from headseg_train.shipping.single_file import single_file
from tests.commands import ROOT, module, program
from tests.drawn import iou
from tests.london import FRONT, labelled

pytestmark = pytest.mark.skipif(not os.environ.get("HEADSEG_ALL_TESTS"), reason="installs packages; .ci/run runs it")


def examples(section):
    text = (ROOT / "docs/apps.md").read_text().split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)```", text, re.DOTALL)


def shell(script, *folders):
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    subprocess.run(["bash", "-ec", script], env=os.environ | {"PATH": path}, check=True)


def assert_is_the_head(pixels, alpha):
    assert iou(pixels[..., 3] > 127, alpha > 0.5) > 0.985
    assert not pixels[pixels[..., 3] == 0].any()


def size_of(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if not path.is_symlink())


def test_the_wheel_works_alone(installed, segmenter):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(FRONT).rotate(90).save("photo.jpg", exif=exif, quality=98)
    subprocess.run([sys.executable, "-m", "venv", "app"], check=True)
    of_pip_itself = size_of("app")
    install, code = examples("Python")
    shell(install, Path("app/bin").resolve(), installed)
    subprocess.run(["app/bin/python", "-c", code], check=True)
    assert_is_the_head(np.asarray(Image.open("head.png")), segmenter.segment(FRONT).alpha)
    assert [Image.open(name).size for name in ("avatar-0.png", "badge.png")] == [(256, 256), (413, 531)]
    assert size_of("app") - of_pip_itself < 200e6
    assert not list(Path("app").glob("lib/*/site-packages/headseg*"))


def test_node_and_the_browser(installed, segmenter, page, web_server):
    program("npm")
    # The light matte misses a curl in this photo. test_single_file holds its graph to the runtime on many photos.
    [alpha] = load_session(single_file(segmenter.bundle, light=True)).run(["alpha"], {"image": labelled(FRONT)[0]})
    shutil.copy(FRONT, "photo.jpg")
    Path("package.json").write_text("{}")
    install, code = examples("Node")
    shell(install, installed)
    assert json.loads(Path("node_modules/acme-heads/package.json").read_text())["engines"] == {"node": ">=26"}
    subprocess.run([program("node"), "--input-type=module", "-e", code], check=True)
    assert_is_the_head(np.asarray(Image.open("head.png")), alpha)

    def canvas():
        pixels = "[...document.querySelector('canvas').getContext('2d').getImageData(0, 0, 256, 256).data]"
        return np.reshape(page.evaluate(pixels), (256, 256, 4))

    requests = []
    page.on("request", lambda request: requests.append((request.method, request.url)))
    Path("index.html").write_text(examples("The browser")[0])
    page.goto(f"{web_server.address}/index.html")
    page.wait_for_function("document.querySelector('canvas').width === 256")
    assert_is_the_head(canvas(), alpha)

    expect = module("playwright.sync_api").expect
    page.goto(f"{web_server.address}/node_modules/acme-heads/example.html")
    page.evaluate(
        """async () => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([await (await fetch("/photo.jpg")).blob()], "photo.jpg"));
          dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
    )
    expect(page.locator("#state")).to_have_text("Done.", timeout=60_000)
    assert_is_the_head(canvas(), alpha)
    Image.new("RGB", (99, 99)).save("wall.png")
    page.set_input_files("#file", "wall.png")
    expect(page.locator("#state")).to_have_text("No face found.")
    assert all(method == "GET" and web_server.address in url for method, url in requests)


def test_the_file_for_other_languages(installed):
    shell(examples("C#, Java, Swift, Rust and others")[0], installed)
    assert 1e6 < Path("heads.onnx").stat().st_size < 8e6
