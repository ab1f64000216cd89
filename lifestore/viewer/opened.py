"""The sources that the viewer's owner has opened. A request can name these, and never a file."""

import re
from collections.abc import Callable

from ..errors import NotFoundError
from ..history.lineage import Revision


class Opened:
    def __init__(self) -> None:
        self.by_name: dict[str, Revision] = {}
        """It is replaced and never changed, so that threads may share it."""

    def add(self, wanted: str, revision: Revision, is_taken: Callable[[str], bool]) -> str:
        """Gives its name in the page, where @ and ~ mark the end of one."""
        name = stem = re.sub("[~@\ud800-\udfff]", "_", wanted)
        count = 1
        while is_taken(name) or self.by_name.get(name, revision).generation != revision.generation:
            name = f"{stem} ({(count := count + 1)})"
        self.by_name = self.by_name | {name: revision}
        return name

    def find(self, text: str) -> tuple[Revision, str] | None:
        name = re.split("[~@]", text, maxsplit=1)[0]
        return (self.by_name[name], text[len(name) :]) if name in self.by_name else None

    def unknown(self, text: str, no_ref: NotFoundError) -> NotFoundError:
        return no_ref
