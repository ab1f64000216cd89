"""Starting histories from patterns."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from ..errors import InputError
from ..model import Generation, Ref, check_name
from ..model.encoding import new_generation
from ..pattern import Pattern
from ..rules import Rule, is_plain
from ..storage.database import Database
from ..storage.handle import PathLike
from .commits import commit
from .lineage import Revision
from .refs import check_free


def default_ref(source: PathLike) -> str:
    name = re.sub(r"(?<=.)(\.[A-Za-z][A-Za-z0-9]{0,4})?(\.gz)?$", "", Path(source).name, count=1, flags=re.I)
    name = re.sub(r"\.{2,}", ".", re.sub(r"[^\w.+-]+", "-", name)).strip(".+-")
    return name.encode()[:120].decode(errors="ignore") or "pattern"


def import_source(
    database: Database,
    source: Pattern | PathLike | bytes | IO[bytes],
    name: str | None,
    rule: str | Rule | None,
    message: str | None,
    keep_states: bool = False,
    rule_folders: Iterable[PathLike] = (),
) -> Generation:
    if name is None:
        if not isinstance(source, str | os.PathLike):
            raise InputError("this pattern has no name to give its ref", "name the ref with --as")
        name = default_ref(source)
    with database.read() as snapshot:
        check_free(snapshot, name)
    if not isinstance(source, Pattern):
        pattern = Pattern.read(source, rule, keep_states=keep_states, rule_folders=rule_folders)
    else:
        pattern = source.replace(
            rule=Rule.parse(rule, folders=rule_folders) if rule and rule_folders else rule
        )
    return import_patterns(database, {name: pattern.replace(comments=message)})[name]


def import_patterns(database: Database, patterns: Mapping[str, Pattern]) -> dict[str, Generation]:
    made = {
        check_name(name): Revision(
            new_generation("import", p.rule, p._root, p.generation, None, p.comments), p._root
        )
        for name, p in patterns.items()
    }
    changes = [(name, None, Ref(revision.generation.id)) for name, revision in made.items()]
    command = f"import --as {next(iter(made))}" if len(made) == 1 else f"import ({len(made)} patterns)"
    commit(database, list(made.values()), changes, command)
    for revision in made.values():
        if revision.root.quadtree and is_plain(revision.generation.rule):
            from .memos import keep_quadtree

            keep_quadtree(database, revision.generation, revision.root)
    return {name: revision.generation for name, revision in made.items()}
