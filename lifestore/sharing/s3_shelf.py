"""Files in an S3-compatible bucket, through obstore."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from datetime import timedelta
from typing import Any, TypeVar

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from ..errors import RemoteError
from .locations import s3_parts
from .s3_settings import client_settings
from .shelf import Download, WritableShelf

T = TypeVar("T")

_PROBE = "lifestore-probe"


def _interruptibly(call: Callable[[], T]) -> T:
    """The client ignores signals while it waits, so it waits in another thread."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()


class S3Shelf(WritableShelf):
    def __init__(self, url: str) -> None:
        self.url = url
        self._bucket, self._prefix, options = s3_parts(url)
        self._settings = client_settings(options, os.environ)
        self._is_probed = False
        # The client's read timeout also runs while it uploads, so writing has only a generous total.
        self._reader = self._call(lambda: self._client(read_timeout="30s"))
        self._writer: S3Store | None = None

    def _client(self, **timeouts: str) -> S3Store:
        settings: Any = self._settings
        options: Any = {"allow_http": True, "connect_timeout": "10s", "timeout": "900s"} | timeouts
        retries: Any = {"max_retries": 4, "retry_timeout": timedelta(seconds=25)}
        return S3Store(
            self._bucket,
            prefix=self._prefix or None,
            config=settings,
            client_options=options,
            retry_config=retries,
        )

    def _call(self, call: Callable[[], T]) -> T:
        try:
            return _interruptibly(call)
        except (BaseError, OSError, ValueError) as error:
            raise self._explained(str(error)) from None

    def _explained(self, text: str) -> RemoteError:
        code = re.search(r"<Code>(\w+)</Code>", text)
        status = re.search(r"status code: (\d{3})", text)
        answer = code[1] if code else status[1] if status else None
        if answer == "NoSuchBucket":
            return RemoteError(
                f"there is no bucket {self._bucket!r}", "check its name, or make it with your provider"
            )
        if status and status[1] in ("401", "403"):
            if "skip_signature" in self._settings:
                return RemoteError(
                    f"{self.url} refuses access without credentials ({answer})",
                    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
                )
            return RemoteError(
                f"{self.url} refuses the credentials ({answer})",
                "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what they may do in the bucket",
            )
        if answer or "redirect" in text.lower():
            return RemoteError(
                f"{self.url} answered with an error ({answer or 'a redirect'})",
                "check its endpoint and its region (AWS_REGION), then run the command again",
            )
        causes = ["timed out"] if "TimedOut" in text else re.findall(r'message: "([^"]+)"', text)
        cause = causes[-1] if causes else text.partition("\n")[0].rpartition(" - ")[2]
        return RemoteError(
            f"cannot reach {self._settings.get('endpoint', self.url)}: {cause[:200]}",
            "check the endpoint and the network, then run the command again",
        )

    def get(self, path: str) -> Download | None:
        def start() -> Download | None:
            try:
                result = obstore.get(self._reader, path)
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error):
                    raise
                return None
            version = result.meta["e_tag"]
            return Download(self._chunks(iter(result.stream(1 << 18))), version)

        return self._call(start)

    def _chunks(self, stream: Iterator[Any]) -> Iterator[bytes]:
        while (chunk := self._call(lambda: next(stream, None))) is not None:
            yield bytes(chunk)

    def sizes(self, folder: str) -> dict[str, int]:
        files = self._call(lambda: obstore.list(self._reader, folder).collect())
        return {file["path"]: file["size"] for file in files}

    def _write(self, path: str, data: bytes, mode: Any) -> bool:
        def write() -> bool:
            self._writer = self._writer or self._client()
            try:
                obstore.put(self._writer, path, data, mode=mode, use_multipart=False)
            except (AlreadyExistsError, PreconditionError):
                return False
            return True

        return self._call(write)

    def _probe(self) -> None:
        """Some servers ignore the conditions on a write, which would lose pushes in silence."""
        if self._is_probed:
            return
        exists = not self._write(_PROBE, b"\n", "create") or not self._write(_PROBE, b"\n", "create")
        if not exists or self._write(_PROBE, b"\n", {"e_tag": f'"{"0" * 32}"'}):
            raise RemoteError(
                f"{self.url} does not enforce conditional writes, so two pushes could overwrite each other",
                "use a server that honours If-Match and If-None-Match on PUT",
            )
        self._is_probed = True

    def put(self, path: str, data: bytes) -> None:
        self._probe()
        if not self._write(path, data, "overwrite"):
            raise RemoteError(f"{self.url} refused to store {path}", "run the command again")

    def swap(self, path: str, old: bytes | None, version: str | None, new: bytes) -> bool:
        self._probe()
        if old is not None and version is None:
            raise RemoteError(f"{self.url} gives no ETag, which a safe push needs", "use another server")
        return self._write(path, new, "create" if old is None else {"e_tag": version})
