"""What `census` and `analyze` say of a state that cannot be taken apart into objects."""

import lifestore


def obstacle(pattern: lifestore.Pattern) -> str | None:
    """What keeps objects from being identified in it, whatever its grid."""
    rule = pattern.rule
    if rule.family in ("History", "Super"):
        return f"{rule} with cells in state 6" if 6 in pattern.by_state() else None
    return None if rule.family == "Life-like" else str(rule)
