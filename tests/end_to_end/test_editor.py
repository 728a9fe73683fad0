import json
import re
import socket
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from headseg_runtime.editor.server import make_app
from headseg_runtime.editor.workspace import Workspace
from headseg_runtime.results.batch import plan
from tests.commands import SCRIPTS, headseg, module, train
from tests.drawn import astronaut, draw_portrait

NASTY = "c<img src=x onerror=alert(1)>.png"


@pytest.fixture(autouse=True)
def photos(own_folder):
    Path("photos").mkdir()
    Image.fromarray(astronaut()).save("photos/a.png")
    Image.fromarray(draw_portrait(0).rgb).save("photos/b.png")
    Path("photos", NASTY).write_bytes(b"junk")


@pytest.fixture
def start_editor():
    processes = []

    def start(*options):
        for process in processes:
            process.kill()
        command = [SCRIPTS / "headseg", "edit", "photos", "-o", "out", "--no-browser", *options]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return re.search(r"http://127\.0\.0\.1:\S+", processes[-1].stdout.readline())[0]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def expect(locator):
    assertions = module("playwright.sync_api").expect
    assertions.set_options(timeout=30_000)
    return assertions(locator)


def on_screen(page, point):
    return page.evaluate(
        "p => (({x, y}) => [x, y])(new DOMPoint(...p).matrixTransform(stage.getScreenCTM()))", list(point)
    )


def wait_until_outline_passes(page, point):
    passes = "([x, y]) => [...outline.points].some(p => Math.hypot(p.x - x, p.y - y) < 1.5)"
    for _ in range(300):
        if page.evaluate(passes, list(point)):
            return
        page.wait_for_timeout(100)
    pytest.fail(f"the outline does not pass through {point}")


def test_correcting_and_saving(page, start_editor):
    page.goto(start_editor())
    expect(page.locator("circle.eyes")).to_have_count(2)
    page.mouse.click(*on_screen(page, (320, 80)))
    wait_until_outline_passes(page, (320, 80))

    page.mouse.down()
    page.mouse.move(*on_screen(page, (335, 100)), steps=5)
    page.mouse.up()
    wait_until_outline_passes(page, (335, 100))
    page.keyboard.press("z")
    wait_until_outline_passes(page, (320, 80))
    page.locator("circle.points").click(button="right")
    expect(page.locator("circle.points")).to_have_count(0)
    page.keyboard.press("Control+z")

    page.mouse.wheel(0, -500)
    expect(page.locator("#stage")).not_to_have_attribute("viewBox", "0 0 512 512")
    page.mouse.click(*on_screen(page, (290, 130)))
    wait_until_outline_passes(page, (290, 130))
    page.keyboard.press("p")
    expect(page.locator("#picture")).to_have_attribute("href", re.compile("^blob:"))
    page.keyboard.press("s")
    expect(page.locator("#state")).to_have_text("saved")

    outline = np.float32(json.loads(Path("out/a.json").read_text())["shapes"][0]["points"])
    assert abs(cv2.pointPolygonTest(outline, (320, 80), True)) < 2
    assert Image.open("out/a.png").getpixel((305, 80))[3] > 200
    built = train("build", "out", "--base", "none", "--json")
    assert (built["samples"], built["drafts"], built["without_photo"]) == (1, 0, 0)


def test_unsaved_work_outlives_the_page_and_the_server(page, start_editor):
    page.goto(start_editor())
    expect(page.locator("circle.eyes")).to_have_count(2)
    page.mouse.click(*on_screen(page, (320, 80)))
    wait_until_outline_passes(page, (320, 80))
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#name")).to_have_text(f"{NASTY} (3 of 3)")
    expect(page.locator("#notice")).to_contain_text("not a photo")
    page.goto(start_editor())
    wait_until_outline_passes(page, (320, 80))
    expect(page.locator("#state")).to_have_text("not saved")


def test_eyes_by_hand_where_no_face_is_found(page, start_editor):
    page.goto(start_editor("--method", "color") + "#2")
    expect(page.locator("#notice")).to_contain_text("No face found")
    for eye in draw_portrait(0).eyes:
        page.mouse.click(*on_screen(page, eye))
    page.click("#save")
    expect(page.locator("#state")).to_have_text("saved")
    eyes = [shape["points"][0] for shape in json.loads(Path("out/b.json").read_text())["shapes"][-2:]]
    assert np.allclose(eyes, draw_portrait(0).eyes, atol=1)


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "in use" in headseg("edit", "photos", "-o", "out", "--port", other.getsockname()[1], status=2)


@pytest.fixture
def client(segmenter):
    return make_app(Workspace(plan([Path("photos")], Path("out"), ".png"), segmenter, "network"), "key").test_client()


def test_an_existing_annotation_is_kept(client):
    Path("out").mkdir()
    Path("out/a.json").write_text("a day's work")
    assert client.get("/key/photos/0").json["existing"] == ["a.json"]
    assert client.post("/key/photos/0/save", json={}).json["backups"] == ["a.json.bak"]
    assert client.post("/key/photos/0/save", json={"points": [[320, 80]]}).json["backups"] == []
    Path("out/a.json").write_text("changed in labelme")
    client.post("/key/photos/0/save", json={})
    assert [Path(f"out/a.json.{end}").read_text() for end in ("bak", "bak2")] == ["a day's work", "changed in labelme"]


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/key/photos/0/picture", {}, 200),
        ("/key/photos/0/picture", {"Origin": "http://other.invalid"}, 403),
        ("/key/photos/0/picture", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/key/photos/0/picture", {"Host": "other.invalid"}, 400),
        ("/guess/photos/0/picture", {}, 404),
        ("/key/photos/3/picture", {}, 404),
        ("/key/..%2fserver.py", {}, 404),
    ],
)
def test_it_serves_its_own_page_its_own_photos(client, path, headers, status):
    assert client.get(path, headers=headers).status_code == status


@pytest.mark.parametrize("edit", [{"points": [[1]]}, {"points": [[1e9, 0]]}, {"eyes": [[1, 1]]}, []])
def test_a_bad_edit_saves_nothing(client, edit):
    assert client.post("/key/photos/0/save", json=edit).status_code == 422
    assert not Path("out").exists()
