"""Which lines of an import's message were `#N` and `#O` lines in its file.

An id hashes the message without its tags, and format 1 has no record for them. So they lie beside the
database, in a file for each import, and nothing depends on them but the look of an export.
"""

import os
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

_TAGS = "tags"
_LONGEST = 1 << 20


def read_tags(folder: Path, id: str) -> dict[int, str]:
    try:
        with open(folder / _TAGS / id, "rb") as file:
            entries = re.findall(rb"(?m)^([0-9]{1,9}) (#[NO])\n", file.read(_LONGEST))
    except OSError:
        return {}
    return {int(line): tag.decode() for line, tag in entries}


def save_tags(folder: Path, id: str, tags: Mapping[int, str]) -> None:
    with suppress(OSError):
        (folder / _TAGS).mkdir(exist_ok=True)
        draft = folder / _TAGS / f"draft-{os.urandom(4).hex()}"
        draft.write_text("".join(f"{line} {tag}\n" for line, tag in tags.items()))
        os.replace(draft, folder / _TAGS / id)


def keep_only_tags(folder: Path, ids: Container[str]) -> None:
    for path in folder.glob(f"{_TAGS}/*"):
        if path.name not in ids:
            with suppress(OSError):
                path.unlink()
