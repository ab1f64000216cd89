"""The viewer's routes (see docs/viewer.md). All are GET, and none moves a ref."""

import re
import threading

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException

from ..diff import Diff
from ..engine.context import Context, new_context
from ..engine.watch import Watch
from ..errors import InputError, LifestoreError, LimitError, NotFoundError, StoppedError, excerpt
from ..pattern import Pattern
from ..pictures import images
from ..pictures.bands import bands_of, bolder
from ..pictures.framing import Frame, check_size, positive
from ..pictures.paint import embolden
from ..pictures.palettes import palette_of
from ..pictures.raster import rasterize
from ..storage.handle import database_of
from ..store import Store
from ..tree.planes import state_at
from . import guard, listings
from .listings import Json
from .nearest import nearby_cell
from .opened import Opened
from .states import States

_CACHE_FOREVER = "private, max-age=31536000, immutable"
_SPECKS_FROM = 16  # At this scale a glider is one dim pixel, too small to find on a screen.
_STATUSES = ((NotFoundError, 404), (InputError, 400), (LimitError, 400))


def _text(name: str) -> str:
    if name not in request.args:
        raise InputError(f"the request has no {name}", "reload the page")
    return request.args[name]


def _integer(name: str) -> int:
    """A few digits past the limit on coordinates are allowed, since a screen reaches past the cells."""
    if not re.fullmatch("-?[0-9]{1,305}", text := _text(name)):
        raise InputError(f"{name} cannot be {excerpt(text)}", "give an integer within ±10^300")
    return int(text)


def _frame() -> Frame:
    width, height, scale = (positive(_integer(name), f"the {name}") for name in ("width", "height", "scale"))
    check_size(width, height)
    return Frame(_integer("x"), _integer("y"), width, height, scale)


def _immutable(response: Response) -> Response:
    response.headers["Cache-Control"] = _CACHE_FOREVER
    return response


def _failure(error: Exception) -> tuple[Response | Json, int]:
    if isinstance(error, HTTPException):
        return Response(f"{error.description}\n", mimetype="text/plain"), error.code or 500
    if isinstance(error, StoppedError):
        return {"error": "the viewer stopped computing", "hint": "start it again with `lifestore view`"}, 503
    if isinstance(error, LifestoreError):
        status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)
        return {"error": error.message, "hint": error.hint}, status
    if isinstance(error, MemoryError):
        return {"error": "out of memory", "hint": "`lifestore evolve` gets there within a cap"}, 500
    return {"error": f"lifestore has a fault: {error!r}", "hint": "please report it"}, 500


def create_app(store: Store, closing: threading.Event, opened: Opened) -> Flask:
    def is_over() -> bool:
        return closing.is_set() or request.environ["waitress.client_disconnected"]()

    app, database = Flask(__name__), database_of(store)
    states = States(database, Context(new_context().resources, Watch(should_stop=is_over)), opened)
    app.before_request(guard.check_request)
    app.after_request(guard.add_headers)
    app.register_error_handler(Exception, _failure)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/refs")
    def refs() -> Json:
        return listings.refs(store, request.args.get("stamp"), opened)

    @app.get("/api/state")
    def state() -> Json:
        return listings.describe(states.resolve(_text("rev")))

    @app.get("/api/history")
    def history() -> Json:
        return listings.history(store, states.resolve(_text("rev").partition("@")[0]))

    @app.get("/api/diff/<before>/<after>")
    def diff(before: str, after: str) -> Response:
        return _immutable(jsonify(states.diff(before, after).to_json()))

    @app.get("/api/nearby/<id>")
    def nearby(id: str) -> Response:
        x, y, root = _integer("x"), _integer("y"), states.pattern(id)._live
        with database.read():
            cell = nearby_cell(root, x, y)
        return _immutable(jsonify(cell=cell and [str(coordinate) for coordinate in cell]))

    @app.get("/api/cell/<id>")
    def cell(id: str) -> Response:
        x, y, pattern = _integer("x"), _integer("y"), states.pattern(id)
        with database.read():
            return _immutable(jsonify(state=state_at(pattern._planes, x, y)))

    @app.get("/api/picture/<id>")
    def picture(id: str) -> Response:
        frame, before = _frame(), request.args.get("before")
        subject: Pattern | Diff = states.pattern(id) if before is None else states.diff(before, id)
        with database.read():
            shades = rasterize(subject, frame)
        if frame.scale >= _SPECKS_FROM:
            shades = embolden(shades, frame.columns, bolder(bands_of(subject)))
        image = images.to_image(shades, frame, (frame.columns, frame.rows), palette_of(subject, "dark"))
        return _immutable(Response(images.png(image, hurry=True), mimetype="image/png"))

    return app
