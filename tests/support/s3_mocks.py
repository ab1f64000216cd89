"""Mocks on loopback: a bucket in memory that can have a server's quirks, and the sources of credentials."""

import hashlib
import json
import re
import ssl
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from support.servers import serving

FAR_OFF = "2999-01-01T00:00:00Z"


class Request(NamedTuple):
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def signer(self):
        """The key's id and the region, or None if it is unsigned."""
        found = re.search(r"Credential=([^/]+)/\d+/([^/]+)/", self.headers.get("Authorization", ""))
        return found and found.groups()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(request := Request(self.command, self.path, self.headers, body))
        self.respond(request)

    do_HEAD = do_PUT = do_POST = do_GET

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def etag(data):
    return hashlib.sha256(data).hexdigest()[:32]


class Bucket(Handler):
    """Its listings are empty, which only makes a push send a part again."""

    def respond(self, request):
        path = unquote(urlsplit(request.path).path)
        if request.method == "PUT":
            self.write(path, request.body)
        elif "list-type" in request.path:
            self.answer(200, b"<ListBucketResult/>")
        elif path in self.server.files:
            self.read(path, self.server.files[path])
        else:
            self.answer(404)

    def read(self, path, data):
        self.answer(200, data, {"ETag": f'"{etag(data)}"'})

    def matches(self, given, actual):
        return given == f'"{actual}"'

    def allows(self, old):
        if given := self.headers["If-Match"]:
            return old is not None and self.matches(given, etag(old))
        return old is None or "If-None-Match" not in self.headers

    def write(self, path, data):
        if not self.allows(self.server.files.get(path)):
            return self.refuse()
        self.server.files[path] = data
        self.answer(200, headers={"ETag": f'"{etag(data)}"'})

    def refuse(self):
        self.answer(412, b"<Error><Code>PreconditionFailed</Code></Error>")


class Roles(Handler):
    """STS, a container's endpoint and an instance's metadata service. Each gives a key of its own name."""

    def respond(self, request):
        if request.method == "POST":
            action = dict(parse_qsl(request.body.decode()))["Action"]
            keys = f"<AccessKeyId>{action}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
            keys += f"<SessionToken>t</SessionToken><Expiration>{FAR_OFF}</Expiration>"
            result = f"<{action}Result><Credentials>{keys}</Credentials></{action}Result>"
            text = f"<{action}Response>{result}</{action}Response>"
        elif request.path.endswith(("/token", "/security-credentials/")):
            text = "instance"
        else:
            name = request.path.rpartition("/")[2]
            text = json.dumps(
                {"AccessKeyId": name, "SecretAccessKey": "s", "Token": "t", "Expiration": FAR_OFF}
            )
        self.answer(200, text.encode())


@contextmanager
def mock(handler=Bucket, certificate=None):
    """Gives a server that has its `url`, its `files` and the `requests` that it got."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.files, server.requests = {}, []
    if certificate:
        certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        server.socket = context.wrap_socket(server.socket, server_side=True)
    with serving(server) as url:
        server.url = url.replace("http:", "https:") if certificate else url
        yield server
