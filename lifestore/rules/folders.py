"""Finds a rule table by its name."""

import os
import sys
from collections.abc import Iterable

from .rule_table import RuleTable, is_table_name

Folder = str | os.PathLike[str]


def golly_folders() -> list[str]:
    """Those that are there, with the user's own first, as Golly has it."""
    folders = [os.path.expanduser("~/.golly/Rules")]
    if sys.platform == "darwin":
        from glob import glob

        folders.append(os.path.expanduser("~/Library/Application Support/Golly/Rules"))
        folders += sorted(glob("/Applications/[Gg]olly*/Rules"), reverse=True)
    folders += ["/usr/local/share/golly/Rules", "/usr/share/golly/Rules"]
    return [folder for folder in folders if os.path.isabs(folder) and os.path.isdir(folder)]


def search_path(folders: Iterable[Folder]) -> list[str]:
    return list(dict.fromkeys([*(os.fspath(folder) or os.curdir for folder in folders), *golly_folders()]))


def find_table(name: str, folders: Iterable[Folder] = ()) -> RuleTable | None:
    """From the first NAME.rule that has transitions, in these folders and then in Golly's."""
    if not is_table_name(name):
        return None
    incomplete = None
    for folder in search_path(folders):
        if os.path.exists(path := os.path.join(folder, f"{name}.rule")):
            from .rule_files import NoTransitionsError, read_rule_path

            try:
                return read_rule_path(path)
            except NoTransitionsError as error:
                incomplete = incomplete or error
    if incomplete:
        raise incomplete
    return None
