"""The editor's web server. It answers its own page on this machine, and nothing else."""

import io
import logging
import secrets
import socket
import webbrowser
from pathlib import Path
from typing import Any

import typer
from flask import Blueprint, Flask, Response, abort, request, send_from_directory
from PIL import Image
from pydantic import ValidationError
from werkzeug.serving import make_server

from ..errors import ArgumentError, HeadsegError, NoFaceError, describe_failure
from ..results.encoding import png
from ..settings import describe
from ..support.limits import MEGABYTE
from .workspace import Edit, Workspace

_HOST = "127.0.0.1"
_PAGE = Path(__file__).with_name("page")
_PHOTO_SIDE = 4096
_PREVIEW_SIDE = 2048
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def serve(workspace: Workspace, *, port: int, open_browser: bool) -> None:
    # Other users of this machine can reach loopback too, but cannot guess the address.
    token = secrets.token_urlsafe(16)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # Bound here, since werkzeug would exit with the status of a failed gate if the port is taken.
    with socket.create_server((_HOST, port)) as listener:
        port = listener.getsockname()[1]
        server = make_server(_HOST, port, make_app(workspace, token), threaded=True, fd=listener.fileno())
    address = f"http://{_HOST}:{port}/{token}/"
    typer.echo(f"Editing {len(workspace.jobs)} photos at {address}\nPress Ctrl+C to stop.")
    if open_browser:
        webbrowser.open(address)
    server.serve_forever()


def make_app(workspace: Workspace, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    # The host check stops a site that points its own name at loopback.
    app.config.update(TRUSTED_HOSTS=[_HOST, "localhost"], MAX_CONTENT_LENGTH=MEGABYTE)
    app.register_blueprint(_routes(workspace), url_prefix=f"/{token}")

    @app.before_request
    def refuse_other_sites() -> None:
        own = request.host_url.rstrip("/")
        if request.headers.get("Origin", own) != own or request.headers.get("Sec-Fetch-Site") in (
            "cross-site",
            "same-site",
        ):
            abort(403)
        if (request.view_args or {}).get("index", 0) >= len(workspace.jobs):
            abort(404)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HeadsegError)
    @app.errorhandler(OSError)
    def refusal(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": describe_failure(error)}, 422

    return app


def _routes(workspace: Workspace) -> Blueprint:
    routes = Blueprint("editor", __name__)

    @routes.get("/", defaults={"name": "index.html"})
    @routes.get("/<name>")
    def page(name: str) -> Response:
        return send_from_directory(_PAGE, name)

    @routes.get("/photos")
    def names() -> list[str]:
        return [job.source.name for job in workspace.jobs]

    @routes.get("/photos/<int:index>")
    def state(index: int) -> dict[str, Any]:
        progress = workspace.progress(index).model_dump(include={"edit", "saved_edit"})
        return progress | {
            "size": workspace.photo(index).size,
            "existing": [p.name for p in workspace.others_files(index)],
        }

    @routes.get("/photos/<int:index>/picture")
    def picture(index: int) -> Response:
        image, stream = Image.fromarray(workspace.photo(index).image), io.BytesIO()
        image.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE))
        image.save(stream, "JPEG", quality=92)
        return Response(stream.getvalue(), mimetype="image/jpeg")

    @routes.post("/photos/<int:index>/outline")
    def outline(index: int) -> dict[str, Any]:
        edit = _posted_edit()
        answer: dict[str, Any] = {"eyes": edit.eyes or [], "outline": [], "notice": "Click each eye."}
        if edit.eyes is None or len(edit.eyes) >= 2:
            try:
                head = workspace.head(index, edit)
                answer = {"eyes": edit.eyes or head.eyes.tolist(), "outline": head.outline.round(2).tolist()}
            except (NoFaceError, ArgumentError) as error:
                answer["notice"] = "No face found. Click each eye." if edit.eyes is None else str(error)
        workspace.remember(index, edit)
        return answer

    @routes.post("/photos/<int:index>/preview")
    def preview(index: int) -> Response:
        cutout = workspace.head(index, _posted_edit()).cutout()
        cutout.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE))
        return Response(png(cutout), mimetype="image/png")

    @routes.post("/photos/<int:index>/save")
    def save(index: int) -> dict[str, Any]:
        return {"backups": [path.name for path in workspace.save(index, _posted_edit())]}

    return routes


def _posted_edit() -> Edit:
    try:
        return Edit.model_validate(request.get_json())
    except ValidationError as error:
        raise ArgumentError(describe(error)) from error
