"""Bringing a pattern's rule table along when it is written."""

import os
from contextlib import suppress

from ..errors import LifestoreError, excerpt
from ..rules import Rule
from ..rules.rule import name_in_files


def save_beside(rule: Rule, section: bytes, path: str | None, is_inside: bool) -> list[str]:
    """Writes NAME.rule into the folder of a pattern's file, unless there is one. Returns warnings."""
    name = name_in_files(rule).partition(":")[0] + ".rule"
    lost = "Golly may not find the table" if is_inside else "the pattern does not bring its table along"
    if path is None:
        return [] if is_inside else [f"there is no folder for {name}, so {lost}; write to a file, or as RLE"]
    folder = os.path.dirname(path)
    beside = os.path.join(folder, name)
    try:
        _create(beside, section)
    except FileExistsError:
        if not _holds(beside, rule):
            return [f"{excerpt(beside, 200)} is a different table and was left as it is, so {lost}"]
    except OSError as error:
        return [f"cannot write {excerpt(beside, 200)}: {error.strerror}, so {lost}"]
    if not is_inside and Rule.parse(name_in_files(rule), folders=[folder or "."]) != rule:
        return [f"{name} has the name of a built-in rule, so read the pattern with --rule {name}"]
    return []


def _create(path: str, data: bytes) -> None:
    file = open(path, "xb")  # noqa: SIM115
    try:
        with file:
            file.write(data)
    except BaseException:
        os.unlink(path)
        raise


def _holds(path: str, rule: Rule) -> bool:
    with suppress(LifestoreError):
        return os.path.isfile(path) and Rule._of(Rule.read(path)._family, rule.grid) == rule
    return False
