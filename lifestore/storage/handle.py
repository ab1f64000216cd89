"""An open store, as the packages that are given one see it. `Store` adds what users do with it."""

import os
from pathlib import Path
from typing import Self

from ..errors import InputError
from . import files
from .database import Database
from .empty import EmptyDatabase

PathLike = str | os.PathLike[str]


class StoreHandle:
    def __init__(self, path: PathLike) -> None:
        self._open: Database | None = Database.open(files.locate(Path(path)))
        self._path = self._open.folder

    @classmethod
    def _without_folder(cls) -> Self:
        store = object.__new__(cls)
        store._open, store._path = EmptyDatabase(), Path()
        return store

    @property
    def path(self) -> Path:
        return self._open.folder if self._open else self._path

    def close(self) -> None:
        if self._open is not None:
            self._open.close()
            self._open = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def database_of(store: StoreHandle) -> Database:
    if not isinstance(store, StoreHandle):
        raise InputError(f"expected a Store, not a {type(store).__name__}", "get one from Store.open(path)")
    if store._open is None:
        raise InputError("the store is closed", "open it again")
    return store._open
