"""What a release offers, and what it wrote, keep working."""

import dataclasses
import inspect
import re
import shutil
from pathlib import Path

import click
import pytest
from lifestore_cli.main import root

import lifestore
from lifestore import Pattern, Store, analysis, pictures, sharing, viewer

HERE = Path(__file__).parent


def parameters(function):
    """Their names, order, kinds and defaults."""
    signature = inspect.signature(function)
    bare = [
        parameter.replace(annotation=inspect.Parameter.empty) for parameter in signature.parameters.values()
    ]
    return str(inspect.Signature(bare))


def python_surface():
    for package in (lifestore, analysis, pictures, sharing, viewer):
        for name in package.__all__:
            value, path = getattr(package, name), f"{package.__name__}.{name}"
            yield path + (parameters(value) if inspect.isfunction(value) else "")
            if inspect.isclass(value) and not issubclass(value, BaseException):
                fields = (
                    [field.name for field in dataclasses.fields(value)]
                    if dataclasses.is_dataclass(value)
                    else []
                )
                for member in sorted({*fields, *vars(value)}):
                    if not member.startswith("_") or (member == "__init__" and not fields):
                        found = getattr(value, member, None)
                        yield f"{path}.{member}" + (parameters(found) if inspect.isroutine(found) else "")


def command_surface(command, path):
    options = (
        option
        for parameter in command.params
        if isinstance(parameter, click.Option)
        for option in parameter.opts
    )
    yield " ".join([path, *options])
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_surface(command.get_command(context, name), f"{path} {name}")


def surface():
    return [*python_surface(), *command_surface(root, "lifestore")]


def test_the_public_surface_is_the_listed_one():
    assert surface() == (HERE / "public-api.txt").read_text().splitlines()


def test_the_command_line_uses_only_the_public_api():
    for path in (HERE.parent / "cli").rglob("*.py"):
        source = path.read_text()
        for module in re.findall(r"^\s*(?:from|import) (lifestore[\w.]*)", source, re.MULTILINE):
            assert module.partition(".")[2] in ("", "analysis", "pictures", "sharing", "viewer"), path
        assert not re.search(r"\._(database|root|of)\b", source), path


def test_only_storage_imports_lmdb_and_the_library_never_prints():
    for path in (HERE.parent / "lifestore").rglob("*.py"):
        source = path.read_text()
        assert path.parent.name == "storage" or not re.search(
            r"^\s*(from|import) lmdb", source, re.MULTILINE
        ), path
        assert not re.search(r"^\s*(from|import) (click|rich)", source, re.MULTILINE), path


@pytest.fixture
def frozen(tmp_path):
    shutil.copytree(HERE / "fixtures/format-1-store", tmp_path / ".lifestore")
    with Store.open(tmp_path) as store:
        yield store


def test_a_store_of_format_1_opens_whole(frozen):
    assert {name: head.id[:16] for name, head in frozen.refs().items()} == {
        "acorn": "cbbb0480864ce62d",
        "far": "f42f07ae78ad466d",
        "unfinished": "4c00d97a9019acc5",
        "what/if": "0dc3f0044c4239d5",
    }
    assert list(frozen.refs(tracking=True)) == ["origin/acorn"]
    assert [remote.name for remote in sharing.list_remotes(frozen)] == ["origin"]
    assert frozen.settings()["max_edges_size"] == 1 << 30
    assert [(g.kind, g.generation) for g in frozen.log("what/if")] == [
        ("evolve", 40),
        ("edit", 0),
        ("import", 0),
    ]
    assert frozen.show("what/if~1").message == "with a block — ünïcode"
    assert frozen.pattern("far") == Pattern.read("glider").shift(10**20 // 4, 10**20 // 4)
    report = frozen.fsck(recompute=True)
    assert (report.ok, report.nodes, report.edges, report.generations) == (True, 138, 3, 8)


def test_a_store_of_format_1_goes_on(frozen):
    assert frozen.evolve("acorn@0", to=1000, new_ref="again").edges_reused == 1
    assert frozen.runs()[0].checkpoint
    assert frozen.resume("unfinished").population == 633
    assert frozen.undo("deleted")[0].new == frozen.show("far~1").id
    frozen.gc()
    assert frozen.fsck().ok
