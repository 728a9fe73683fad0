"""The npm package in Node and in Chromium."""

import base64
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests import clips
from tests.commands import CHROMIUM_FLAGS, ROOT, module, program
from tests.drawn import iou
from tests.shipped import CASES, DESCRIBED, assert_agrees, assert_describes, save_photos

pytestmark = pytest.mark.skipif(not os.environ.get("HEADSEG_ALL_TESTS"), reason="installs packages; .ci/run runs it")

EXAMPLE = "node_modules/acme-heads/example.html"
SHOWN = "({ data, width, height }) => ({ width, height, data: new Uint8Array(data).toBase64() })"
TABLE = f"""async (heads, read, [cases, described]) => ({{
  pictures: await Array.fromAsync(cases, async ([photo, call, options]) => {{
    if (options.background === "wall.png") options.background = await read("wall");
    return [(await heads[call](await read(photo), options)) ?? []].flat().map({SHOWN});
  }}),
  heads: await Array.fromAsync(described, async (photo) =>
    (await heads.heads(await read(photo))).map(({{ cutout, ...facts }}) => facts)),
}})"""
IN_NODE = """import * as heads from "acme-heads";
import sharp from "sharp";
async function read(name) {
  const { data, info } = await sharp(`${name}.png`).raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height };
}
"""


@pytest.fixture(scope="module")
def app(npm_package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "package.json").write_text('{"type": "module"}')
    subprocess.run([program("npm"), "install", npm_package, "sharp", "typescript"], cwd=folder, check=True)
    save_photos(folder)
    return folder


@pytest.fixture
def address(app, web_server):
    for path in app.iterdir():
        Path(path.name).symlink_to(path)
    return web_server.address


def in_node(app, function, given=None):
    script = f"{IN_NODE}console.log(JSON.stringify(await ({function})(heads, read, {json.dumps(given)})));"
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=app))


def image_of(shown):
    return Image.frombytes("RGBA", (shown["width"], shown["height"]), base64.b64decode(shown["data"]))


def assert_table_agrees(segmenter, results, subtests):
    for case, pictures in zip(CASES, results["pictures"], strict=True):
        with subtests.test(str(case)):
            assert_agrees(segmenter, case, list(map(image_of, pictures)))
    for photo, heads in zip(DESCRIBED, results["heads"], strict=True):
        with subtests.test(photo):
            assert_describes(segmenter, photo, heads)


def test_the_table_in_node(app, segmenter, subtests):
    assert_table_agrees(segmenter, in_node(app, TABLE, [CASES, DESCRIBED]), subtests)


def test_the_table_in_chromium(address, page, segmenter, subtests):
    page.goto(f"{address}/{EXAMPLE}")
    read = "async (name) => (await fetch(`/${name}.png`)).blob()"
    script = f"async (table) => ({TABLE})(await import('./index.js'), {read}, table)"
    assert_table_agrees(segmenter, page.evaluate(script, [list(map(list, CASES)), DESCRIBED]), subtests)


REFUSALS = {
    '{ margin: -1 }': "from 0 to 5",
    '{ size: 12.5 }': "a whole number from 1 to 8192",
    '{ size: [1, 2, 3] }': "a width and a height",
    '{ border: "3" }': "the border",
    '{ preset: "constructor" }': "35x45 or 2x2",
    '{ preset: "2x2", crop: true }': "its own size",
    '{ without: ["face"] }': "hair or headwear or neck",
    '{ background: "whitish" }': "a colour such as",
    '{ background: "#12345" }': "a colour such as",
    '{ background: [1, 2] }': "a colour such as",
    '{ near: [900, 2] }': "lie in the photo",
    '{ near: { x: 1, y: 2 } }': "one [x, y]",
    '{ sholders: true }': "no option sholders",
}  # fmt: skip


def test_bad_input_is_refused_and_spoils_nothing(app):
    script = f"""async (heads, read) => {{
      const [photo, tried] = [await read("front"), (...given) => heads.cutout(...given).then(() => "", String)];
      const photos = [{{ ...photo, width: 9 }}, {{ data: new Uint8Array(120000), width: 40000, height: 1 }}, "a.jpg"];
      return [
        await heads.load("package.json").catch(String),
        ...await Array.fromAsync([{", ".join(REFUSALS)}], (options) => tried(photo, options)),
        ...await Array.fromAsync(photos, (bad) => tried(bad)),
        await tried(await read("large"), {{ crop: true, margin: 5, border: 1000 }}),
        String(await Promise.all([1, 2].map(async (size) => (await heads.cutout(photo, {{ size }})).width))),
      ];
    }}"""
    messages = ["not this package's", *REFUSALS.values(), "RGB or RGBA", "32000 pixels a side", "decode the photo"]
    for found, expected in zip(in_node(app, script), [*messages, "160 megapixels", "1,2"], strict=True):
        assert expected in found


def test_it_carries_the_licence_and_the_card(app, segmenter):
    assert (app / "node_modules/acme-heads/LICENSE").read_text().endswith((ROOT / "LICENSE").read_text())
    assert (app / "node_modules/acme-heads/card.md").read_text() == segmenter.bundle.card


def test_the_types(app):
    (app / "typed.ts").write_text("""import { cutout, cutouts, follow, heads } from "acme-heads";
    const photo = new Blob();
    const one: ImageData | null = await cutout(photo, { near: [1, 2], without: ["neck"], size: [3, 4] });
    const all: ImageData[] = await cutouts(photo, { background: [1, 2, 3], preset: "2x2" });
    const small: boolean = (await heads(photo))[0].flags.includes("small");
    for await (const [head] of follow(document.createElement("video"))) await head.cutout({ round: !head.track });
    // @ts-expect-error
    await cutouts(photo, { without: "face" });""")
    options = ["--strict", "--noEmit", "--module", "nodenext", "--target", "esnext"]
    subprocess.run(["npx", "tsc", *options, "typed.ts"], cwd=app, check=True)


FOLLOWING = f"""async (heads, read, [count, options]) => {{
  async function* frames() {{
    for (let number = 0; number < count; number++) yield read(`frame-${{number}}`);
  }}
  const results = [];
  for await (const [head] of heads.follow(frames())) {{
    results.push(head && {{ track: head.track, ...({SHOWN})(await head.cutout(options)) }});
  }}
  return results;
}}"""


def followed(app, frames, **options):
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(app / f"frame-{number}.png")
    results = in_node(app, FOLLOWING, [len(frames), options])
    alphas = [result and np.asarray(image_of(result))[..., 3] / 255 for result in results]
    return [result and result["track"] for result in results], alphas


@pytest.mark.parametrize("shoulders", [False, True])
def test_the_follower_keeps_up_with_a_moving_head(app, segmenter, shoulders):
    frames = [shot.rgb for shot in clips.clip((clips.actor(), clips.at(100, speed=5)), count=20)]
    tracks, alphas = followed(app, frames, shoulders=shoulders)
    assert tracks == [1] * 20
    for [head], alpha in zip(segmenter.follow(frames), alphas, strict=True):
        assert iou(alpha > 0.5, (head.with_shoulders() if shoulders else head).alpha > 0.5) > 0.94


def test_the_follower_is_steadier_than_stills(app, segmenter):
    frames = [shot.rgb for shot in clips.clip((clips.actor(), clips.at(160)), noise=4)]
    stills = [segmenter.segment(frame).alpha for frame in frames]
    assert np.abs(np.diff(followed(app, frames)[1], axis=0)).mean() < np.abs(np.diff(stills, axis=0)).mean() / 2


def test_a_followed_avatar_keeps_its_place(app):
    frames = [shot.rgb for shot in clips.clip((clips.actor(), clips.at(100, speed=5)), count=20)]
    middles = np.array([np.argwhere(alpha > 0.5).mean(axis=0) for alpha in followed(app, frames, size=200)[1]])
    assert np.abs(middles - 100).max() < 20 and np.abs(np.diff(middles[4:], axis=0)).max() < 3


def test_a_followed_head_gets_a_blurred_background(app):
    shots = clips.clip((clips.actor(), clips.at(100, speed=5)), count=3)
    followed(app, [shot.rgb for shot in shots])
    picture = np.asarray(image_of(in_node(app, FOLLOWING, [3, {"background": "blur"}])[-1]))
    is_kept = (picture[..., :3] == shots[-1].rgb).all(axis=2)
    assert (
        picture[..., 3].min() == 255 and is_kept[shots[-1].alphas[0] == 1].mean() > 0.9 > 0.1 > is_kept[:, 250:].mean()
    )


def test_the_follower_leaves_a_head_without_a_face_for_a_face(app):
    [shot] = clips.clip((clips.actor(), clips.at(80)), (clips.actor("011"), clips.at(240, unit=24)), count=1)
    faceless = shot.rgb.copy()
    faceless[80:150, 55:105] = faceless[72, 80]
    alphas = followed(app, [shot.rgb, *[faceless] * 8])[1]
    assert alphas[0][110, [80, 240]].tolist() == [1, 0] and alphas[-1][110, [80, 240]].tolist() == [0, 1]


def test_the_follower_lets_go_and_finds_again(app):
    [shot], empty = clips.clip((clips.actor(), clips.at(160)), count=1), clips.wall()[:240, :320]
    assert followed(app, [empty, shot.rgb, shot.rgb, empty, shot.rgb, shot.rgb[:200]])[0] == [None, 1, 1, None, 2, 3]


def test_the_example_shows_every_head_with_the_chosen_options(address, page):
    expect = module("playwright.sync_api").expect
    page.goto(f"{address}/{EXAMPLE}")
    page.set_input_files("#file", "four.png")
    expect(page.locator("#state")).to_have_text("Done.", timeout=120_000)
    page.select_option("[name=frame]", "size")
    page.check("[name=round]")
    expect(page.locator("canvas[width='256'][height='256']")).to_have_count(4, timeout=120_000)
    expect(page.locator("canvas")).to_have_count(4)
    page.set_input_files("#file", "package.json")
    expect(page.locator("#state")).to_have_text("This browser cannot read package.json as a photo.")


@pytest.mark.parametrize("missing", ["*.wasm", "ort.wasm.min.mjs", "heads.onnx"])
def test_the_example_says_that_it_cannot_load(address, page, missing):
    page.route(f"**/{missing}", lambda route: route.fulfill(status=404))
    page.goto(f"{address}/{EXAMPLE}")
    state = page.locator("#state")
    module("playwright.sync_api").expect(state).to_contain_text("Cannot load the runtime", timeout=60_000)


def test_the_follower_ends_with_a_video(address, page):
    av = module("av")
    with av.open("clip.webm", "w") as container:
        stream = container.add_stream("vp9", rate=4, width=320, height=240)
        for shot in clips.clip((clips.actor(), clips.at(140)), count=24):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(shot.rgb)))
        container.mux(stream.encode())
    page.goto(f"{address}/{EXAMPLE}")
    script = """async () => {
      const video = Object.assign(document.createElement("video"), { src: "/clip.webm", muted: true });
      await new Promise((resolve) => (video.onloadeddata = resolve));
      const places = [];
      for await (const [head] of (await import("./index.js")).follow(video)) {
        if (places.push(head.eyes[0][0]) === 1) await video.play();
      }
      return places;
    }"""
    places = page.evaluate(script)
    assert len(places) > 3 and np.allclose(places, 125, atol=3)


def test_the_example_follows_the_camera(address):
    api = module("playwright.sync_api")
    with Path("camera.mjpeg").open("wb") as file:
        for shot in clips.clip((clips.actor(), clips.at(140, speed=2)), count=20):
            Image.fromarray(shot.rgb).save(file, "JPEG", quality=95)
    camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={Path.cwd()}/camera.mjpeg"]
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=[*CHROMIUM_FLAGS, *camera])
        page = browser.new_page(permissions=["camera"])
        page.goto(f"{address}/{EXAMPLE}")
        for _ in range(2):
            page.get_by_role("button", name="Start the camera").click()
            api.expect(page.locator("#state")).to_contain_text("Following at", timeout=120_000)
            row = "(canvas) => [...canvas.getContext('2d').getImageData(0, canvas.height * 0.42, canvas.width, 1).data]"
            assert 0.15 < np.mean(page.locator("canvas").evaluate(row)[3::4]) / 255 < 0.45
            page.get_by_role("button", name="Stop the camera").click()
            api.expect(page.locator("#state")).to_have_text("The camera has stopped.")
