"""Real servers on loopback: SeaweedFS and MinIO for S3, a static server, and a relay that falls silent."""

import json
import os
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

KEY, SECRET, BUCKET = "made-up-key", "made-up-secret", "life"

needs_weed = pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS's `weed` is not on PATH")
needs_minio = pytest.mark.skipif(not shutil.which("minio"), reason="MinIO's `minio` is not on PATH")


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]


def isolate(monkeypatch, endpoint=None):
    """No proxy and no real AWS settings: a client knows only this endpoint and these credentials."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith(("_proxy", "_ca_bundle")):
            monkeypatch.delenv(name)
    settings = {
        "no_proxy": "*",
        "BOTO_CONFIG": os.devnull,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": endpoint or f"http://127.0.0.1:{free_ports(1)[0]}",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


def s3_client(endpoint):
    from obstore.store import S3Store

    return S3Store(
        BUCKET,
        endpoint=endpoint,
        aws_endpoint_url_s3=endpoint,
        access_key_id=KEY,
        secret_access_key=SECRET,
        client_options={"allow_http": True, "timeout": "60s"},
        retry_config={"max_retries": 4},  # It answers 500 now and then, when writers contend.
    )


@contextmanager
def _s3_server(command, settings, folder, port):
    """Gives the endpoint of an S3 server that has one bucket, once it takes writes."""
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.session import Session

    endpoint = f"http://127.0.0.1:{port}"
    config = Config(retries={"total_max_attempts": 1}, request_checksum_calculation="when_required")
    client = Session().create_client("s3", "us-east-1", endpoint_url=endpoint, config=config)
    settings = settings | {"PATH": os.environ["PATH"]}
    with open(folder / "log", "wb") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env=settings)
    try:
        deadline = time.monotonic() + 90
        while True:
            try:
                with suppress(ClientError):  # An earlier try may have made it.
                    client.create_bucket(Bucket=BUCKET)
                client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
                break
            except (BotoCoreError, ClientError):
                is_starting = server.poll() is None and time.monotonic() < deadline
                assert is_starting, (folder / "log").read_text()[-3000:]
                time.sleep(0.2)
        yield endpoint
    finally:
        server.kill()
        server.wait()


def minio(folder):
    (port,) = free_ports(1)
    settings = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    return _s3_server(
        ["minio", "server", "--quiet", f"--address=127.0.0.1:{port}", "data"], settings, folder, port
    )


@contextmanager
def seaweedfs(folder):
    identity = {
        "name": "tester",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        *("weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
        *("-dir=.", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.peers=none"),
        *("-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    # A bucket would get seven volumes, and all but the first only after a wait of 15 seconds.
    settings = {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
    try:
        with _s3_server(command, settings, folder, ports["s3.port"]) as endpoint:
            yield endpoint
    finally:
        for name, port in ports.items():
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()
        server.server_close()


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def static_server(folder, handler=Files):
    return serving(ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)))


class Relay(socketserver.ThreadingTCPServer):
    """Passes traffic on to a loopback server until so many bytes have gone by, and then swallows it."""

    daemon_threads = True

    def __init__(self, url, allowance):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.allowance, self.silent = int(url.rpartition(":")[2]), allowance, threading.Event()

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            threading.Thread(target=self._pass_on, args=(server, client), daemon=True).start()
            self._pass_on(client, server)

    def _pass_on(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.allowance -= len(data)
                if self.allowance < 0:
                    self.silent.set()
                else:
                    target.sendall(data)
        with suppress(OSError):
            if not self.silent.is_set():
                target.shutdown(socket.SHUT_WR)

    def kill_when_silent(self, process):
        try:
            assert self.silent.wait(60)
        finally:
            process.kill()
            process.communicate()
        self.allowance = float("inf")
        self.silent.clear()
