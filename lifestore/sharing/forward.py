"""Whether a ref moves forward, and what to tell the user when it does not."""

from shlex import quote
from typing import NamedTuple

from blake3 import blake3

from ..encoding import pack
from ..errors import ConflictError
from ..model import Generation, Ref, Run
from ..storage.records import Snapshot


class Head(NamedTuple):
    """Where a ref is, in enough detail for a store that lacks its history to compare with."""

    ref: Ref
    generation: int
    anchor: str
    """The newest generation that is there to stay: the ref's own, or its checkpoint's parent."""
    seed: str
    """A hash of the last import or edit. Heads with one seed are moments of one evolution."""


def head_of(snapshot: Snapshot, ref: Ref) -> Head:
    head = snapshot.generation(ref.id)
    anchor = head.parent if head.parent and ref.run and ref.run.is_checkpoint(head) else head.id
    start = next(generation for generation in snapshot.ancestry(ref.id) if generation.kind != "evolve")
    seed = pack(start.rule.encode(), start.level, bytes.fromhex(start.root), start.generation)
    return Head(ref, head.generation, anchor, blake3(seed).hexdigest())


def _stage(ref: Ref) -> int:
    """Of refs on one generation: a run that got there, then no run, then a run that starts there."""
    return 1 if ref.run is None else 2 if ref.run.base == ref.id else 0


def _is_next_stop(run: Run, anchor: Generation, added: Generation) -> bool:
    stop = min(run.target, anchor.generation + run.every) if run.every else run.target
    return added.kind == "evolve" and (
        added.generation == stop or (run.until_stable and added.generation < stop)
    )


def is_forward(snapshot: Snapshot, old: Head, new: Ref) -> bool:
    """Whether going from `old` to a different, stored ref loses nothing but a checkpoint."""
    if new.id == old.ref.id:
        return _stage(new) > _stage(old.ref)
    run, child = old.ref.run, None
    for generation in snapshot.ancestry(new.id):
        if generation.id == old.ref.id and _stage(old.ref) < 2:
            return True
        if generation.id == old.anchor:
            if run is None or child is None or child.generation < old.generation:
                return False
            return new.run == run or _is_next_stop(run, generation, child)
        child = generation
    return False


def refusal(name: str, remote: str, ours: Head, theirs: Head, is_behind: bool, others: int) -> ConflictError:
    """Explains a ref that is not moved, in a push or a pull alike."""
    pull, push = (f"`lifestore {verb} --force {quote(remote)} {name}`" for verb in ("pull", "push"))
    either = f"take theirs with {pull}, or impose yours with {push}"
    places = f"{ours.generation:,} here and {theirs.generation:,} in {remote}"
    if is_behind:
        problem = f"is behind: it is at generation {places}"
        hint = f"catch up with `lifestore pull {quote(remote)} {name}`"
    elif ours.seed != theirs.seed:
        problem = (
            f"has diverged: its two histories have different imports or edits, and are at generation {places}"
        )
        hint = f"keep both with `lifestore ref rename {name} NEW` and a pull; or {either}"
    elif ours.generation == theirs.generation:
        problem = f"is at the same state here and in {remote}, but with a different history or run"
        hint = either
    else:
        problem = f"is one evolution that stopped at different generations: {places}"
        earlier = min(ours.generation, theirs.generation)
        later = pull if theirs.generation > ours.generation else push
        hint = f"keep the later one with {later}; {name}@{earlier} still gives the earlier state"
    more = f" (and {others:,} more cannot move)" if others else ""
    return ConflictError(f"ref {name!r} {problem}{more}", hint)
