"""Searches that are stopped at a chosen soup, and searches that lie."""

from lifestore.engine.context import new_context
from lifestore.model.findings import Findings
from lifestore.model.search import encode_findings
from lifestore.search.commands import Request, _wanted


def search(store, soups, name="s", seed="a", **options):
    return store.search(seed, soups, name=name, threads=1, **options)


def ref_of(store, name="s"):
    with store._database.read() as snapshot:
        return snapshot.ref(name)


def all_refs(store):
    """Searches too, byte for byte."""
    with store._database.read() as snapshot:
        return snapshot.refs()


def stop_a_search(store, soups, target, name="s"):
    stored, _ = _wanted(store._database, name, Request("a", None, None, None, target))
    stored.start(target, new_context())
    stored.checkpoint(stored.soups.sift(range(soups)) if soups else Findings())


def forge(store, change=lambda findings: None, name="s", **fields):
    """Changes a search's findings or other fields, and keeps its checksums right."""
    ref = ref_of(store, name)
    change(findings := ref.search.decoded())
    forged = ref._replace(search=ref.search._replace(**{"findings": encode_findings(findings)} | fields))
    store._database.write(lambda transaction: transaction.put_ref(name, forged))
