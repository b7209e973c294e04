"""Only the person who started the app gets in: no other user of this computer, and no website."""

import secrets

from flask import Flask, Response, abort, redirect, request
from werkzeug.wrappers import Response as AnyResponse

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Back and reload then show what is saved, and patient data stay out of the browser's cache.
    "Cache-Control": "no-store",
}


def guard(app: Flask, port: int, token: str) -> None:
    # Browsers share cookies between ports, so each app names its own.
    cookie, hosts = f"omisig-{port}", {f"127.0.0.1:{port}", f"localhost:{port}"}

    def is_token(text: str) -> bool:
        return secrets.compare_digest(text.encode(), token.encode())

    @app.before_request
    def admit() -> AnyResponse | None:
        host = request.headers.get("Host")
        is_ours = host in hosts and request.headers.get("Origin") in (None, f"http://{host}")
        is_in_address = is_token(request.args.get("token", ""))
        # A page on another port of this computer could send the cookie along.
        is_from_here = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        has_cookie = is_from_here and is_token(request.cookies.get(cookie, ""))
        if not (is_ours and (is_in_address or has_cookie)):
            abort(
                Response(
                    "Open the whole address that omisig app printed when it started.",
                    403,
                    mimetype="text/plain",
                )
            )
        if not (is_in_address and request.path == "/"):
            return None
        response = redirect("/")
        response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        return response

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response
