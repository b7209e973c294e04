"""Putting the app together, and serving it on this computer alone."""

import logging
import secrets
import socket
import webbrowser
from pathlib import Path
from threading import Thread

import jinja2
import waitress
from filelock import FileLock, Timeout
from flask import Flask, render_template
from werkzeug.exceptions import HTTPException

from omisig.app.guard import guard
from omisig.app.jobs import Jobs
from omisig.app.pages import data, home, question, results, scoring, uploads
from omisig.app.words import in_app_words
from omisig.app.workspace import Workspace
from omisig.errors import InputError
from omisig.readers.cells.limits import MAX_BYTES
from omisig.report.terms import as_text, heading

_REPORT_TEMPLATES = Path(__file__).parents[1] / "report" / "templates"
_THREADS = 8


def create_app(workspace: Workspace, port: int, token: str) -> Flask:
    app = Flask("omisig.app")
    app.config.update(WORKSPACE=workspace, JOBS=Jobs(workspace), MAX_CONTENT_LENGTH=MAX_BYTES)
    app.jinja_loader = jinja2.FileSystemLoader(
        [Path(__file__).with_name("templates"), _REPORT_TEMPLATES]
    )
    app.jinja_env.filters |= {
        "cell": as_text,
        "heading": heading,
        "plain": in_app_words,
        "count": "{:,}".format,
    }
    guard(app, port, token)
    for module in home, uploads, data, question, results, scoring:
        app.register_blueprint(module.pages)

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[str, int]:
        return render_template("problem.html", message=str(error)), 400

    @app.errorhandler(OSError)
    def give_up(error: OSError) -> tuple[str, int]:
        message = f"{error.strerror}: {error.filename}. If it is open, as in Excel, close it and try again."
        return render_template("problem.html", message=message), 409

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[str, int]:
        message = (
            "This is not here. It may have been renamed or deleted."
            if error.code == 404
            else error.description
        )
        return render_template("problem.html", message=message), error.code or 500

    return app


def serve(folder: Path, port: int, open_browser: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".omisig-app.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"omisig app is already open on {folder}. Use the address that it printed, or another "
            "--workspace."
        ) from None
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError:
        raise InputError(f"Port {port} is not free. Leave out --port.") from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    app, address = (
        create_app(Workspace(folder.resolve()), port, token),
        f"http://127.0.0.1:{port}/?token={token}",
    )
    print(
        f"{address}\nYour studies are in {folder}. Keep this window open; Ctrl-C stops the app.",
        flush=True,
    )
    if open_browser:
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with lock, listener:
        waitress.serve(
            app, sockets=[listener], threads=_THREADS, max_request_body_size=MAX_BYTES, _quiet=True
        )
