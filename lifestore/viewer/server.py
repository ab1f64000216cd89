"""The viewer's server: waitress on a thread of its own, listening on loopback only."""

from __future__ import annotations

import errno
import logging
import os
import socket
import threading
from typing import Any, Self, final
from urllib.parse import quote

from ..errors import ConflictError, InputError, NotFoundError
from ..history.revisions import RevisionLike, name_of, named, resolve, start_of
from ..storage.handle import database_of
from ..store import Store
from .opened import Opened

_USUAL_PORT = 8323  # Always the same where it is free, so that bookmarks keep working.
_THREADS = 8

logging.getLogger("waitress").addHandler(logging.NullHandler())


def _listen(port: int | None) -> socket.socket:
    if port is not None and (not isinstance(port, int) or not 0 <= port < 2**16):
        raise InputError(f"{str(port)[:60]} is not a port", "use 1 to 65535, or 0 for any that is free")
    try:
        return socket.create_server(("127.0.0.1", _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(0)
        cause = os.strerror(error.errno) if error.errno else error
        where = _USUAL_PORT if port is None else port
        raise ConflictError(f"cannot listen on port {where}: {cause}", "choose another with --port") from None


@final
class Viewer:
    """Serves a store to browsers on this machine, in the background, until it is closed.

    By default it takes port 8323, or any free one if that is in use. Close it before the store.
    """

    def __init__(self, store: Store, port: int | None = None) -> None:
        from waitress import create_server

        from .routes import create_app

        self._closing, self._store, self._opened = threading.Event(), store, Opened()
        app, listener = create_app(store, self._closing, self._opened), _listen(port)
        self._port: int = listener.getsockname()[1]
        self._channels: dict[int, Any] = {}
        self._server = create_server(
            app,
            map=self._channels,
            sockets=[listener],
            threads=_THREADS,
            channel_request_lookahead=1,  # Or it would not notice a browser that has given up.
            max_request_body_size=1024,
            outbuf_overflow=1 << 26,
            asyncore_use_poll=True,
            ident="lifestore",
        )
        self._thread = threading.Thread(target=self._server.run, name="lifestore viewer", daemon=True)
        self._thread.start()

    def url(self, revision: RevisionLike | None = None) -> str:
        """The address of the page, opened at a revision if one is given. A file is read now, and only now."""
        fragment = "" if revision is None else f"#rev={quote(self._in_the_page(revision), safe='/@~')}"
        return f"http://127.0.0.1:{self._port}/{fragment}"

    def _in_the_page(self, revision: RevisionLike) -> str:
        """The page computes any @N, as that can be cancelled there."""
        database, sources, name = database_of(self._store), self._store._sources, name_of(revision)
        if isinstance(revision, str):
            try:
                start, suffixes = start_of(database, revision, sources)
            except NotFoundError:
                return revision  # It may be a ref that is yet to be made.
            if start.source is None:
                return revision
            name = revision.removesuffix(suffixes)
        else:
            start, suffixes = resolve(database, revision, None, sources), ""
            while start.computed_from:
                start, suffixes = start.computed_from, f"@{start.generation.generation}{suffixes}"
            if start.source is None:
                return start.generation.id + suffixes

        def is_taken(name: str) -> bool:
            with database.read() as snapshot:
                return named(snapshot, name) is not None

        return self._opened.add(os.path.basename(name), start, is_taken) + suffixes

    def wait(self) -> None:
        """Blocks until another thread closes the viewer, or until Ctrl-C."""
        self._closing.wait()

    def close(self) -> None:
        """Stops what is being computed, and frees the port."""
        from waitress.wasyncore import close_all

        if self._closing.is_set():
            return
        self._closing.set()
        self._server.task_dispatcher.shutdown()
        is_pulled = threading.Event()

        def close_channels() -> None:
            is_pulled.wait()  # The server may get here early, and the trigger's own pipe is among them.
            close_all(self._channels)

        self._server.trigger.pull_trigger(close_channels)
        is_pulled.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Viewer at {self.url()}>"
