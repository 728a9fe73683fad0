"""The packages inside the latest releases of the tools that apps are built with, without any setting."""

import json
import os
import shutil
import signal
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.commands import free_port, program, train
from tests.london import FRONT

pytestmark = pytest.mark.skipif(not os.environ.get("HEADSEG_ALL_TESTS"), reason="installs packages; .ci/run runs it")

VITE = "node node_modules/vite/bin/vite.js"
PAGE = """<link rel="icon" href="data:,"><script type="module">
import { cutout } from "acme-heads";
const photo = await (await fetch(new URL("./photo.jpg", import.meta.url))).blob();
const area = ({ data }) => data.filter((level, at) => at % 4 == 3 && level > 127).length;
document.title = await cutout(photo).then(area, String);
</script>"""
ROUTE = """import { cutout } from "acme-heads";
import sharp from "sharp";
export async function POST(request) {
  const { data, info } = await sharp(await request.bytes()).raw().toBuffer({ resolveWithObject: true });
  const head = await cutout({ data, width: info.width, height: info.height });
  return Response.json(head.data.filter((level, at) => at % 4 == 3 && level > 127).length);
}"""


@pytest.fixture(scope="module")
def area(segmenter):
    return pytest.approx((segmenter.segment(FRONT).alpha > 0.5).sum(), rel=0.03)


@pytest.fixture(scope="module")
def app(npm_package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "package.json").write_text('{"type": "module"}')
    tools = ["vite", "vite-7@npm:vite@7", "next", "react", "react-dom", "sharp"]
    subprocess.run([program("npm"), "install", npm_package, *tools], cwd=folder, check=True)
    shutil.copy(FRONT, folder / "photo.jpg")
    (folder / "index.html").write_text(PAGE)
    (folder / "app/api").mkdir(parents=True)
    (folder / "app/api/route.js").write_text(ROUTE)
    return folder


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    monkeypatch.setenv("NEXT_TELEMETRY_DISABLED", "1")


@contextmanager
def serving(command, folder):
    port = free_port()
    with subprocess.Popen(command.format(port=port), shell=True, cwd=folder, start_new_session=True) as server:
        try:
            waiting = ["curl", "-so", os.devnull, "--retry", "180", "--retry-delay", "1", "--retry-connrefused"]
            subprocess.run([*waiting, f"http://127.0.0.1:{port}/favicon.ico"], check=True)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    "command", [VITE, f"{VITE} build && {VITE} preview", "node node_modules/vite-7/bin/vite.js --force"]
)
def test_vite(app, page, area, command):
    with serving(command + " --host 127.0.0.1 --port {port}", app) as address:
        page.goto(address)
        page.wait_for_function("document.title", timeout=120_000)
        assert int(page.title()) == area


@pytest.mark.parametrize("command", ["npx next dev", "npx next build && npx next start"])
def test_a_server_route_of_next(app, area, command):
    with serving(command + " --hostname 127.0.0.1 --port {port}", app) as address:
        assert json.load(urllib.request.urlopen(f"{address}/api", FRONT.read_bytes())) == area


def test_node_loads_the_model_from_a_path(app, area):
    script = """
    import { cutout, load } from "acme-heads";
    import sharp from "sharp";
    await load("missing.onnx").catch((error) => console.log(error.code));
    await load(process.argv[1]);
    const { data, info } = await sharp("photo.jpg").raw().toBuffer({ resolveWithObject: true });
    console.log((await cutout({ data, ...info })).data.filter((level, at) => at % 4 == 3 && level > 127).length);
    """
    moved = shutil.copy(app / "node_modules/acme-heads/heads.onnx", Path("a model.onnx").resolve())
    command = ["node", "--input-type=module", "-e", script, os.path.relpath(moved, app)]
    refusal, found = subprocess.check_output(command, cwd=app, text=True).split()
    assert (refusal, int(found)) == ("ENOENT", area)


def test_pyinstaller(area):
    wheel = train("package", "default", "--name", "acme_heads", "--json")["file"]
    subprocess.run([sys.executable, "-m", "venv", "app"], check=True)
    subprocess.run(["app/bin/pip", "install", "-q", wheel, "pyinstaller"], check=True)
    code = "import sys, acme_heads; print(sum(acme_heads.cutout(sys.argv[1]).getchannel('A').histogram()[128:]))"
    Path("frozen.py").write_text(code)
    subprocess.run(["app/bin/pyinstaller", "--log-level", "ERROR", "frozen.py"], check=True)
    shutil.rmtree("app")
    assert int(subprocess.check_output(["dist/frozen/frozen", FRONT])) == area
