"""A file's comments as text that remembers which of its lines gave a name or an author."""

from collections.abc import Mapping


class _Tagged(str):
    """It equals and hashes as the bare text, which is all that an id covers."""

    tags: Mapping[int, str]


def with_tags(text: str, tags: Mapping[int, str]) -> str:
    """`tags` has `#N` or `#O` for some lines, counted from 0."""
    if not tags:
        return text
    tagged = _Tagged(text)
    tagged.tags = dict(tags)
    return tagged


def tags_of(text: str) -> Mapping[int, str]:
    return text.tags if isinstance(text, _Tagged) else {}
