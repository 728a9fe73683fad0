"""Who may use the service: the token, and what a web page can do to it."""

import http.server
import socket
import threading

import psutil
import pytest

from tests.commands import headseg
from tests.serving import PORTRAIT, serving

TOKEN = "open-sesame"


@pytest.fixture(scope="module")
def service():
    with serving() as service:
        yield service


@pytest.fixture(scope="module")
def guarded():
    with serving("--host", "0.0.0.0", token=TOKEN) as service:
        yield service


def test_it_listens_on_loopback_unless_told_otherwise(service, guarded):
    def addresses(of):
        return [each.laddr.ip for each in psutil.Process(of.process.pid).net_connections() if each.status == "LISTEN"]

    assert (addresses(service), addresses(guarded)) == (["127.0.0.1"], ["0.0.0.0"])


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
@pytest.mark.parametrize("token", ["", " \n"])
def test_it_does_not_start_beyond_loopback_without_a_token(monkeypatch, host, token):
    monkeypatch.setenv("HEADSEG_TOKEN", token)
    assert "set HEADSEG_TOKEN" in headseg("serve", "--host", host, "--port", 0, status=2)


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in headseg("serve", "--port", taken.getsockname()[1], status=2)


@pytest.mark.parametrize(
    "given", [None, "Bearer", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", "Bearer é"]
)
def test_each_path_demands_the_token(guarded, given):
    for path, operations in guarded.description["paths"].items():
        [method] = operations
        reply = guarded.ask(method.upper(), path, PORTRAIT.read_bytes(), {"Authorization": given})
        assert (*reply.refusal, reply.headers["WWW-Authenticate"]) == (401, "no_token", "Bearer")


def test_the_token_admits_under_any_name(guarded, service):
    assert guarded.post(headers={"Host": "heads.invalid", "Authorization": f"bearer {TOKEN}"}).status == 200
    assert (guarded.description["security"], service.description["security"]) == ([{"token": []}], [])
    assert TOKEN not in guarded.greeting + guarded.log


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Sec-Fetch-Site": "none"}, 200),
        ({"Host": "other.invalid"}, 403),
        ({"Host": "127.0.0.1.other.invalid", "Origin": "http://127.0.0.1.other.invalid"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_without_a_token_it_answers_no_other_site(service, headers, status):
    assert service.post(headers=headers).status == service.ask("GET", "/health", headers=headers).status == status


def test_a_page_in_a_browser_gets_no_work_done(service, page):
    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            form = f'<form method=post enctype=multipart/form-data action="{service.address}/heads">'
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{form}".encode())
            self.wfile.write(b"<input type=file name=photo><button>Send</button></form>")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    assert (
        page.evaluate("url => fetch(url).then(() => 'read', () => 'barred')", f"{service.address}/health") == "barred"
    )
    page.set_input_files("input", PORTRAIT)
    with page.expect_response(f"{service.address}/heads") as sent:
        page.click("button")
    assert sent.value.status == 403
