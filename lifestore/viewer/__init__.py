"""A store in the browser: `with Viewer(store) as viewer: print(viewer.url("acorn")); viewer.wait()`."""

from .server import Viewer

__all__ = ["Viewer"]
