"""Keeps other web pages from using the viewer, and the viewer's page from using anything else."""

import re

from flask import Response, abort, request

PAGE_HEADER = "X-Lifestore"

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def check_request() -> None:
    # Another site's name can be made to resolve to this machine. Any port will do, for ssh tunnels.
    host = request.headers.get("Host", "")
    if not _LOOPBACK.fullmatch(host):
        abort(403, "the viewer answers only to 127.0.0.1 and localhost")
    # Links are refused too, since the address can name a generation that takes days to compute.
    site, origin = request.headers.get("Sec-Fetch-Site", "none"), request.headers.get("Origin")
    if site not in ("none", "same-origin") or origin not in (None, f"http://{host}"):
        abort(403, "another page cannot open the viewer: paste the address into the address bar")
    # Older browsers say nothing of the site, but none lets a foreign page add a header unasked.
    if request.path.startswith("/api/") and PAGE_HEADER not in request.headers:
        abort(403, f"the request lacks the header {PAGE_HEADER}")


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
