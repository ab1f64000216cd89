"""What a request can name that is not in the store: the owner's sources, and drafts. Never a file."""

import re
from collections.abc import Callable

from ..errors import NotFoundError
from ..history.lineage import Revision
from .recent import Recent

_DRAFTS_KEPT = 16  # The page has each one's changes, and sends them again if need be.


class Opened:
    def __init__(self) -> None:
        self.by_name: dict[str, Revision] = {}
        """It is replaced and never changed, so that threads may share it."""
        self.forget_drafts()

    def forget_drafts(self) -> None:
        self.drafts: Recent[Revision] = Recent(_DRAFTS_KEPT)

    def add(self, wanted: str, revision: Revision, is_taken: Callable[[str], bool]) -> str:
        """Gives its name in the page, where @ and ~ mark the end of one."""
        name = stem = re.sub("[~@\ud800-\udfff]", "_", wanted)
        count = 1
        while is_taken(name) or self.by_name.get(name, revision).generation != revision.generation:
            name = f"{stem} ({(count := count + 1)})"
        self.by_name = self.by_name | {name: revision}
        return name

    def by_id(self, id: str) -> Revision | None:
        sources = (each for each in self.by_name.values() if each.generation.id == id)
        return self.drafts.get(id) or next(sources, None)

    def find(self, text: str) -> tuple[Revision, str] | None:
        name = re.split("[~@]", text, maxsplit=1)[0]
        found = self.by_name.get(name) or self.by_id(name)
        return (found, text[len(name) :]) if found else None

    def unknown(self, text: str, no_ref: NotFoundError) -> NotFoundError:
        return no_ref
