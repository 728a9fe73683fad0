"""What the service gives: the command's files, its refusals, and its description."""

import http.server
import io
import json
import re
import shutil
import subprocess
import threading
import zipfile
from pathlib import Path
from urllib.parse import urlencode

import pytest
import typer
from PIL import Image

from headseg_runtime.cli import app
from headseg_runtime.service.messages import Code
from tests.commands import ROOT, headseg, module, program
from tests.serving import PAIR, PORTRAIT, blank, serving

# Between them, they use every option.
CASES = [
    "",
    "--crop --margin 0.3 --border 4 --without neck --without hair --format webp",
    "--size 120x160 --level --round --background #dde6ee80 --near 270,120",
    "--shoulders --background blur --format jpeg --box 200,40,340,280",
    "--eyes 143,125,188,134 --keep 160,40 --drop 160,260 --through 100,150 --method network --output overlay",
    "--preset 35x45 --all --reject small",
    "--output mask --output parts --output alpha --output cutout --size 64",
    "--output labelme",
]
MANUAL = (ROOT / "docs/serving.md").read_text()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def service(folder):
    with serving(folder=folder) as service:
        yield service


def options_of(case):
    return re.findall(r"--(\w+)(?: (?!--)(\S+))?", case)


def files_in(reply):
    with zipfile.ZipFile(io.BytesIO(reply.body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def parameters(service, path):
    return {each["name"]: each["schema"] for each in service.description["paths"][path]["post"]["parameters"]}


@pytest.mark.parametrize("case", CASES)
def test_a_cutout_is_the_commands_file_byte_for_byte(service, case):
    shutil.copy(PAIR, "photo")
    headseg("segment", "photo", "-o", ".", *case.split())
    written = {file.name: file.read_bytes() for file in Path().glob("photo?*")}
    query = service.post(f"/cutout?{urlencode(options_of(case))}", PAIR)
    form = service.post_form("/cutout", [("photo", PAIR), *options_of(case)])
    for reply in (query, form):
        if len(written) > 1:
            assert files_in(reply) == written
        else:
            [(name, content)] = written.items()
            assert reply.body == content
            assert reply.headers["Content-Type"].endswith(name.rpartition(".")[2].replace("jpg", "jpeg"))


def test_a_background_picture_is_a_second_file(service):
    headseg("segment", PAIR, "-o", "a.png", "--background", PORTRAIT)
    assert service.post_form("/cutout", [("photo", PAIR), ("background", PORTRAIT)]).body == Path("a.png").read_bytes()


def test_a_photo_may_come_in_chunks_or_as_a_field_without_a_file_name(service):
    data, expected = PORTRAIT.read_bytes(), service.post().body
    assert service.post(photo=iter([data[:100], data[100:]])).body == expected
    assert service.post_form("/cutout", [("photo", data)]).body == expected


@pytest.mark.parametrize("case", ["", "--shoulders --without hair --method network", "--reject small"])
def test_heads_are_those_of_the_commands_report(service, case):
    Image.open(PAIR).reduce(3 if "small" in case else 1).save("a.png")
    report = headseg("segment", "a.png", "-o", "out", "--all", "--json", *case.split())
    found = service.post(f"/heads?{urlencode(options_of(case))}", Path("a.png")).json
    assert (found["width"], found["height"]) == Image.open("a.png").size
    assert found["rejected" if "small" in case else "heads"]
    for key in ("heads", "rejected"):
        assert found[key] == [
            {k: v for k, v in head.items() if k not in ("photo", "file", "files")} for head in report[key]
        ]


def test_health_and_each_result_name_the_bundle(service, segmenter):
    assert service.health["digest"] == service.post().headers["Headseg-Digest"] == segmenter.bundle.digest
    assert service.health["alias_problem"] is None


def test_a_photo_without_a_face(service):
    assert service.post("/heads", blank(64, 48)).json == {"width": 64, "height": 48, "heads": [], "rejected": []}
    assert service.post("/cutout", blank(64, 48)).refusal == (422, "no_face")


def test_a_rejected_head_is_a_refusal(service):
    Image.open(PAIR).reduce(3).save("a.png")
    reply = service.post("/cutout?reject=small", Path("a.png"))
    assert reply.refusal == (422, "rejected")
    assert reply.json["error"] == "each head is rejected: small"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("size=big", "size takes pixels"),
        ("size=9000", "from 1 to 8192"),
        ("near=1", "near takes X,Y"),
        ("near=nan,5000", "must lie in the photo"),
        ("all&near=1,1", "give one of all, near, box and eyes"),
        ("without=nose", "'hair', 'headwear' or 'neck'"),
        ("crop=perhaps", "crop: "),
        ("margin=nan", "the margin must be"),
        ("output=parts&format=jpeg", "JPEG would blur"),
        ("background=", "%231e90ff in a URL"),
        ("background=rgb(999,0,0)", "from 0 to 255"),
        ("bundle=default", "there is no option 'bundle'"),
        ("%ff=%ff", "there is no option"),
        pytest.param("size=" + "1" * 5000, "longer than 200", id="long"),
    ],
)
def test_a_wrong_option_is_named(service, query, message):
    reply = service.post(f"/cutout?{query}")
    assert reply.refusal == (400, "bad_request")
    assert message in reply.json["error"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ([("crop", "1")], "no file named photo"),
        ([("file", PAIR)], "one file named photo"),
        ([("photo", PAIR), ("photo", PAIR)], "one file named photo"),
        ([("photo", PAIR), ("background", PAIR), ("background", "red")], "not as both"),
        ([("photo", PAIR), *[("crop", "1")] * 1000], "more than 1000 fields"),
    ],
)
def test_a_wrong_form_is_explained(service, fields, message):
    reply = service.post_form("/cutout", fields)
    assert reply.refusal == (400, "bad_request")
    assert message in reply.json["error"]


@pytest.mark.parametrize("boundary", ["", "; boundary=x", "; boundary=y"])
def test_a_form_that_is_cut_off(service, boundary):
    body = b'--x\r\nContent-Disposition: form-data; name="photo"\r\n\r\n' + PORTRAIT.read_bytes()
    assert service.post(photo=body, headers={"Content-Type": f"multipart/form-data{boundary}"}).status == 400


@pytest.mark.parametrize("body", [b"", b"text", PORTRAIT.read_bytes()[:3000]], ids=["empty", "text", "half"])
def test_what_is_no_photo(service, body):
    assert service.post(photo=body).refusal == (422, "bad_photo")


def test_other_paths_and_methods(service):
    assert service.unchecked("GET", "/").refusal == (404, "no_endpoint")
    reply = service.unchecked("GET", "/cutout")
    assert (*reply.refusal, reply.headers["Allow"]) == (405, "wrong_method", "POST")


def test_no_file_that_a_request_names_is_opened(service, folder):
    for name in ("beach.jpg", "white"):
        shutil.copy(PAIR, folder / name)
    for path in ("beach.jpg", str(folder / "beach.jpg")):
        assert service.post(f"/cutout?background={path}").refusal == (400, "bad_request")
        assert service.post(photo=path.encode()).refusal == (422, "bad_photo")
        assert service.post_form("/cutout", [("photo", path)]).refusal == (422, "bad_photo")
    assert Image.open(io.BytesIO(service.post("/cutout?background=white").body)).getpixel((0, 0)) == (255, 255, 255)
    assert sorted(file.name for file in folder.iterdir()) == ["beach.jpg", "white"]


def test_no_url_that_a_request_names_is_fetched(service):
    asked = []

    class Photos(http.server.BaseHTTPRequestHandler):
        def handle(self):
            asked.append(self.client_address)

    with http.server.HTTPServer(("127.0.0.1", 0), Photos) as photos:
        threading.Thread(target=photos.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{photos.server_port}/a.jpg"
        statuses = [service.post(f"/cutout?{name}={url}").status for name in ("background", "url")]
        statuses += [service.post(photo=url.encode()).status, service.post_form("/cutout", [("photo", url)]).status]
        photos.shutdown()
    assert (statuses, asked) == ([400, 400, 422, 422], [])


def test_the_description_has_the_commands_options_and_defaults(service):
    about_files_and_machines = {"out", "bundle", "overwrite", "jobs", "scheduler", "json"}
    command = typer.main.get_command(app).commands["segment"]
    defaults = {each.opts[0][2:]: each.default for each in command.params if each.opts[0].startswith("--")}
    described = parameters(service, "/cutout")
    assert described.keys() == defaults.keys() - about_files_and_machines
    assert all(defaults[name] in (None, schema.get("default")) for name, schema in described.items())
    assert described.keys() == {name for case in CASES for name, _ in options_of(case)}


def test_the_description_is_valid_and_fits_the_answers(service):
    module("openapi_spec_validator").validate(service.description)
    validate, replies = module("jsonschema").validate, {}
    replies["/health", "get"] = [service.ask("GET", "/health")]
    replies["/heads", "post"] = [service.post("/heads", PAIR), service.post("/heads?crop"), service.post("/heads", b"")]
    for (path, method), each in replies.items():
        for reply in each:
            promised = service.description["paths"][path][method]["responses"][str(reply.status)]
            schema = promised["content"]["application/json"]["schema"]
            validate(reply.json, schema | {"components": service.description["components"]})


def test_the_manual_has_each_refusal_and_option(service):
    for code in Code:
        assert f"| {code.status} | `{code}` | {code.meaning} |" in MANUAL
    assert all(f"`{name}`" in MANUAL for name in parameters(service, "/cutout"))


@pytest.mark.parametrize(
    ("language", "runner"), [("sh", ["bash", "-ec"]), ("js", ["node", "--input-type=module", "-e"])]
)
def test_the_manuals_examples(service, language, runner):
    program("curl")
    shutil.copy(PORTRAIT, "photo.jpg")
    shutil.copy(PORTRAIT, "beach.jpg")
    shutil.copy(PAIR, "team.jpg")
    blocks = [
        block for block in re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL) if "127.0.0.1:8000" in block
    ]
    script = "".join(blocks).replace("http://127.0.0.1:8000", service.address)
    printed = subprocess.check_output([program(runner[0]), *runner[1:], script])
    made = set(re.findall(r'(?:-o |writeFile\(")([\w.]+)', script))
    assert made
    assert all(zipfile.is_zipfile(name) or Image.open(name).size for name in made)
    assert language == "js" or len(json.JSONDecoder().raw_decode(printed.decode())[0]["heads"]) == 2
