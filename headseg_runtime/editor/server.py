"""The editor's web server. It answers its own page on this machine, and nothing else."""

import logging
import secrets
import socket
import webbrowser

import typer
from flask import Flask, Response, abort, make_response, request
from werkzeug.serving import make_server

from ..errors import HeadsegError, describe_failure
from ..service.access import is_from_another_site
from ..support.limits import MEGABYTE
from .routes import routes_for
from .workspace import ConflictError, Workspace

_HOST = "127.0.0.1"
_OLD_ADDRESS = (
    "This address is from an earlier run of headseg edit. Open the one that it printed last; your work is there."
)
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
    photos = "1 photo" if len(workspace.jobs) == 1 else f"{len(workspace.jobs)} photos"
    typer.echo(f"Editing {photos} at {address}\nResults go to {workspace.folder.resolve()}. Press Ctrl+C to stop.")
    if open_browser:
        webbrowser.open(address)
    server.serve_forever()


def make_app(workspace: Workspace, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    # The host check stops a site that points its own name at loopback.
    app.config.update(TRUSTED_HOSTS=[_HOST, "localhost"], MAX_CONTENT_LENGTH=10 * MEGABYTE)
    app.register_blueprint(routes_for(workspace), url_prefix=f"/{token}")

    @app.before_request
    def refuse_other_sites() -> None:
        if is_from_another_site(request.headers.get, request.host_url.rstrip("/")):
            abort(403)
        if (request.view_args or {}).get("index", 0) >= len(workspace.jobs):
            abort(404)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(404)
    def unknown_address(error: Exception) -> Response:
        if request.accept_mimetypes.best == "application/json":
            return make_response({"error": _OLD_ADDRESS}, 404)
        return Response(_OLD_ADDRESS, 404, mimetype="text/plain")

    @app.errorhandler(HeadsegError)
    @app.errorhandler(OSError)
    def refusal(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": describe_failure(error)}, 409 if isinstance(error, ConflictError) else 422

    return app
