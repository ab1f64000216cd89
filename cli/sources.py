"""Reading a pattern that is to be placed in a state, or looked for in one."""

import re
import sys

import lifestore
from lifestore import Pattern, Rule


def table_name(rule: Rule) -> str | None:
    return str(rule).partition(":")[0] if rule.family == "rule table" else None


def _read(source: str | bytes, rule: Rule, folders: tuple[str, ...]) -> Pattern:
    try:
        return Pattern.read(source, keep_states=True, rule_folders=folders)
    except lifestore.RuleError as error:
        if not (name := table_name(rule)) or f"unknown rule {name!r}" not in error.message:
            raise
        return Pattern.read(source, Pattern(rule=rule).replace(rule=name).rule)


def as_given(source: str, rule: Rule, store: lifestore.Store, folders: tuple[str, ...]) -> Pattern:
    """For a state of this rule, whose table serves if the source names it and no file has it."""
    if source == "-":
        return _read(sys.stdin.buffer.read(), rule, folders)
    name = re.split("[~@]", source)[0]
    if name in store.refs() or name in store.refs(tracking=True):
        return store.pattern(source)
    try:
        return _read(source, rule, folders)
    except lifestore.NotFoundError as error:
        if re.fullmatch("[0-9a-fA-F]{4,64}", name) or name not in ("", source):
            return store.pattern(source)
        raise lifestore.NotFoundError(
            error.message.replace("no file", "no ref, file", 1), error.hint
        ) from None


def pattern_for(source: str, rule: Rule, store: lifestore.Store, folders: tuple[str, ...]) -> Pattern:
    """Without the marks that a state of this rule cannot hold."""
    pattern = as_given(source, rule, store, folders)
    if rule.states == 2 and pattern.rule.family in ("History", "Super"):
        return pattern.replace(rule=Rule(pattern.rule.table))  # Now, so that --at goes by the live cells.
    return pattern
