"""Memos serve every later computation, are found by content, and are only a cache.

Work is counted, never timed.
"""

import operator
import os
import random
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support import Cli, advance, in_the_viewer, soup
from support.stores import forge_edge

from lifestore import ENGINES, Edit, Pattern, StoppedError, Store, StoreWarning, analysis, computing, pictures
from lifestore.engine.hashlife.jumps import Jumper
from lifestore.engine.memos import finding, keeper, pacing
from lifestore.storage import memo_format

SOUP, LARGE, END = Pattern(soup(5, 400)), Pattern(soup(5, 1000)), 4096
FAR_BLOCK = Edit().place(Pattern.read("block"), at=(-(10**6), 10**6))
EAGER = (
    "from lifestore.engine.memos import keeper, pacing;"
    "pacing.SHORTEST_WORK = keeper._FIRST_LOOK = 0; pacing.INTERVAL = 0.01; pacing._TIME_SHARE = 10;"
    "import lifestore_cli.__main__"
)


@pytest.fixture(autouse=True)
def eager_memos(monkeypatch, request):
    """Saves and loads whatever it can, so that nothing hangs on the machine's speed."""
    monkeypatch.setattr(pacing, "SHORTEST_WORK", 0)
    monkeypatch.setattr(keeper, "_FIRST_LOOK", 0)
    monkeypatch.setattr(finding, "_LOADED_BYTES_A_SECOND", 1e18)
    if "in_one_process" not in request.node.name:  # Or the files would hardly be read.
        monkeypatch.setattr(keeper.Keeper, "leave", lambda *_: None)


@contextmanager
def counted_work():
    """The rough nanoseconds that the engine counts for itself."""
    total, read = [0], Jumper._read_reports

    def counting(jumper):
        total[0] += sum(worker.work for worker in jumper._workers)
        read(jumper)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Jumper, "_read_reports", counting)
        yield total


def files(store):
    return sorted(store.path.glob("memos/*"))


def evolved(pattern, steps):
    return Pattern._of(advance(pattern._root, pattern.rule, steps), pattern.rule)


@pytest.fixture
def warm(store, request):
    """A store with the memo of one run, and the work that the run took."""
    store.import_pattern(SOUP, "p")
    with counted_work() as work:
        result = store.evolve("p", to=END, engine=getattr(request, "param", "radix-2"), threads=1)
    assert (result.memo_bytes_reused, result.memo_bytes_saved) == (0, store.stats().bytes_memos)
    assert result.memo_bytes_saved > 0
    return store, work[0]


@pytest.mark.parametrize("warm", [name for name in ENGINES[1:] if name != "tiles"], indirect=True)
@pytest.mark.parametrize("way", ["branch", "fresh import"])
def test_a_what_if_takes_a_small_part_of_the_work_and_has_the_id_of_a_cold_run(warm, tmp_path, way):
    store, cold = warm
    with Store.init(tmp_path / "new") as new:
        new.import_pattern(SOUP, "p")
        for each in store, new:
            if way == "branch":
                each.edit("p@0", FAR_BLOCK, new_ref="q")
            else:
                each.import_pattern(Pattern.parse(FAR_BLOCK(SOUP).to_text("mc")), "q")
        with counted_work() as work:
            result = store.evolve("q", to=END)
        assert result == new.evolve("q", to=END)
    assert result.memo_bytes_reused > 0
    assert work[0] < cold / 20
    assert store.fsck(recompute=True).ok


def test_a_branch_from_the_middle_is_found_through_its_history(warm):
    store, cold = warm
    store.edit("p@1234", FAR_BLOCK, new_ref="q")
    with counted_work() as work:
        store.evolve("q", to=END)
    assert store.pattern("q") == FAR_BLOCK(store.pattern("p"))
    assert work[0] < cold / 10


QUESTIONS = {
    "show": lambda store: store.show("p@3333"),
    "diff": lambda store: store.diff("p@3000", "p@3001").born,
    "plot": lambda store: analysis.sample(store, "p", count=4),
    "bisect": lambda store: analysis.bisect(store, "p", operator.not_, start=END - 2),
    "animate": lambda store: pictures.animate(store, "p", start=3000, to=3002, size=(40, 40)).data,
    "viewer": lambda store: in_the_viewer(store, "p@3333"),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_every_question_about_a_run_uses_its_memo(warm, tmp_path, name):
    store, cold = warm
    shutil.copytree(store.path, tmp_path / "cold/.lifestore", ignore=shutil.ignore_patterns("memos"))
    with counted_work() as work, computing(threads=1):
        answer = QUESTIONS[name](store)
    with Store.open(tmp_path / "cold") as without:
        assert answer == QUESTIONS[name](without)
    assert work[0] < cold / 3


def test_what_a_question_computed_serves_an_analysis_and_a_run(store):
    store.import_patterns({"p": SOUP, "shifted": SOUP.shift(1, 0)})
    with computing(threads=1, engine="radix-2"):
        store.show(f"p@{END}")
        with counted_work() as warm:
            analysis.analyze(store.pattern("p"), max_period=END)
        with counted_work() as cold:
            analysis.analyze(store.pattern("shifted"), max_period=END)
    assert warm[0] < 0.9 * cold[0]
    assert store.evolve("p", to=512).memo_bytes_reused


def test_going_on_adds_parts_to_the_memo_and_a_question_loads_only_those_it_needs(warm):
    store, _ = warm
    first = store.stats().bytes_memos
    for _ in range(3):
        assert 0 < store.evolve("p", steps=777).memo_bytes_saved < first
    assert (len(files(store)), store.stats().memos) == (4, 1)
    assert store.pattern("p") == evolved(SOUP, END + 3 * 777)
    store.edit("p@0", FAR_BLOCK, new_ref="q")
    assert store.evolve("q", to=100).memo_bytes_reused <= first
    with counted_work() as work:
        store.evolve("q", to=END + 3 * 777)
    assert store.pattern("q") == FAR_BLOCK(store.pattern("p"))
    assert work[0] < warm[1] / 10


def test_a_stop_in_the_middle_of_a_jump_loses_no_work(store, monkeypatch):
    monkeypatch.setattr("lifestore.engine.radix_2.Radix2.first_jump", END)
    monkeypatch.setattr(
        "lifestore.engine.chooser.Chooser.work", lambda self, goal: self.leader.work(goal, 0.002, 1 << 30)
    )
    store.import_patterns({"p": SOUP, "shifted": SOUP.shift(1, 0)})
    options = {"to": END, "engine": "radix-2", "threads": 1}
    with counted_work() as unbroken:
        store.evolve("shifted", **options)
    with counted_work() as work:
        with pytest.raises(StoppedError):
            store.evolve("p", should_stop=lambda: work[0] > unbroken[0] / 2, **options)
        assert store.show("p").generation == 0
        store.evolve("p", **options)
    assert work[0] < 1.1 * unbroken[0]
    assert store.pattern("p").shift(1, 0) == store.pattern("shifted")


@pytest.mark.parametrize("engine", ["radix-2", "streams"])
def test_going_on_from_an_odd_generation_meets_the_nodes_of_an_unbroken_run(store, engine):
    """Without a foothold it would climb back into step, by jumps of 16, 32, 64 and so on."""
    store.import_pattern(SOUP, "p")
    store.evolve("p", to=2**14, engine=engine, new_ref="unbroken")
    store.evolve("p", to=2**13 + 2**12 - 1, engine=engine)
    with counted_work() as work:
        assert store.evolve("p", to=2**14).root == store.show("unbroken").root
    assert work[0] < 500_000


def test_a_what_if_follows_a_run_through_its_change_of_stepper(store, monkeypatch):
    def change_half_way(chooser, goal):
        if chooser.leader.name == "9-ary" or chooser.leader.position >= 1024:
            name = "streams" if chooser.leader.position else "radix-2"
            if name != chooser.leader.name:
                chooser._promote(chooser._called_up(name, 0))
        chooser.leader.work(goal, 1, 1 << 30)

    store.import_patterns({"p": SOUP, "q": FAR_BLOCK(SOUP)})
    with counted_work() as cold, monkeypatch.context() as patch:
        patch.setattr("lifestore.engine.chooser.Chooser.work", change_half_way)
        store.evolve("p", to=END, threads=1)
    with counted_work() as work:
        store.evolve("q", to=END, threads=1)
    assert store.pattern("q") == FAR_BLOCK(store.pattern("p"))
    assert work[0] < cold[0] / 20


def test_in_one_process_tables_serve_the_next_call_with_no_file(store, monkeypatch):
    monkeypatch.setattr(pacing, "SHORTEST_WORK", 1000)
    monkeypatch.setattr(keeper, "_WORTH_KEEPING", 0)
    store.import_patterns({"p": SOUP, "q": FAR_BLOCK(SOUP), "other": Pattern(soup(6, 400))})
    with counted_work() as cold:
        store.evolve("p", to=END, engine="radix-2")
    with counted_work() as work:
        assert store.evolve("q", to=END).memo_bytes_reused
        earlier = store.pattern("p@3072")
    assert work[0] < cold[0] / 20
    assert (store.pattern("q"), earlier) == (FAR_BLOCK(store.pattern("p")), evolved(SOUP, 3072))
    assert store.evolve("other", to=END).memo_bytes_reused == 0
    assert files(store) == []
    store.gc(max_edges_size=0)
    assert store.evolve("other", steps=100).memo_bytes_reused == 0


def test_in_one_process_threads_never_share_the_tables_at_hand(store, monkeypatch):
    monkeypatch.setattr(keeper, "_WORTH_KEEPING", 0)
    store.import_pattern(SOUP, "p")
    numbers = range(100, 2500, 200)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda number: store.pattern(f"p@{number}"), numbers))
    assert found == [evolved(SOUP, number) for number in numbers]


def test_a_large_macrocell_file_is_not_converted_back_for_its_first_run(store, monkeypatch):
    monkeypatch.setattr("lifestore.tree.convert._WORTH_KEEPING", 900)
    store.import_patterns({"small": Pattern.parse(Pattern.read("acorn").to_text("mc"))})
    assert files(store) == []
    store.import_pattern(Pattern.parse(SOUP.to_text("mc")), "p")
    with monkeypatch.context() as patch:
        patch.setattr("lifestore.tree.forests.roots.Root.load", None)
        patch.setattr(finding, "_LOADED_BYTES_A_SECOND", 2e9)
        assert store.evolve("p", to=300, engine="radix-2").memo_bytes_reused
    assert store.pattern("p") == evolved(SOUP, 300)
    assert store.fsck().ok


def test_an_unrelated_pattern_or_rule_loads_nothing(warm):
    store, _ = warm
    others = {
        "soup": Pattern(soup(6, 400)),
        "rule": SOUP.replace(rule="HighLife"),
        "small": Pattern.read("acorn"),
    }
    store.import_patterns(others)
    assert [store.evolve(name, to=END).memo_bytes_reused for name in others] == [0, 0, 0]


def test_a_short_run_writes_none(store, monkeypatch):
    monkeypatch.setattr(pacing, "SHORTEST_WORK", 0.5)
    store.import_pattern("glider")
    store.evolve("glider", to=1000)
    assert not (store.path / "memos").exists()


def test_a_run_of_weeks_writes_under_20_mb_a_second():
    pace, unsaved = pacing.Pace(), 0
    while pace.seconds < 14 * 86400:
        pace.seconds, unsaved = pace.seconds + 10, min(unsaved + 10**9, 3 * 10**9)
        if pace.is_due("middle"):
            written = unsaved * pace.allows(unsaved, budget=1 << 40)
            pace.note(written, written / 1e9)
            unsaved -= written
        assert pace.seconds > 60 or not unsaved, "the first minute is saved whole"
    assert 10e6 < pace.bytes_written / pace.seconds < 20e6


def test_a_memo_that_is_larger_than_the_memory_is_not_loaded(store):
    store.import_patterns({"p": LARGE, "q": FAR_BLOCK(LARGE)})
    assert store.evolve("p", to=END, engine="radix-2").memo_bytes_saved > 8 << 20
    assert store.evolve("q", to=END, memory=8 << 20).memo_bytes_reused < 8 << 20
    assert store.pattern("q") == FAR_BLOCK(store.pattern("p"))


def test_tables_that_were_collected_are_saved_afresh(store, monkeypatch):
    monkeypatch.setattr(pacing, "INTERVAL", 0)
    monkeypatch.setattr(pacing, "_TIME_SHARE", 1e9)
    store.import_pattern(LARGE, "p")
    saved = store.evolve("p", to=END, engine="radix-2", memory=8 << 20).memo_bytes_saved
    assert store.stats().bytes_memos < saved, "those that only stood in for others are gone"
    assert store.evolve("p", steps=999).memo_bytes_reused
    assert store.pattern("p") == evolved(LARGE, END + 999)
    assert store.fsck().ok


def test_tables_past_the_budget_are_cut_down_to_it_at_the_end(store, monkeypatch):
    monkeypatch.setattr(keeper, "_COLLECTED_BYTES_A_SECOND", 1e18)
    store.configure(max_edges_size=8 << 20)
    store.import_patterns({"p": LARGE, "q": FAR_BLOCK(LARGE)})
    assert store.evolve("p", to=END, engine="radix-2").memo_bytes_saved > 0
    assert store.stats().bytes_memos < 8 << 20
    assert store.evolve("q", to=END).memo_bytes_reused
    assert store.pattern("q") == FAR_BLOCK(store.pattern("p"))


def test_memos_keep_to_the_budget_and_the_least_useful_goes_first(warm, cli):
    store, _ = warm
    (old,), size = files(store), store.stats().bytes_memos
    os.utime(old, (0, 0))
    store.configure(max_edges_size=size * 11 // 4)
    for seed in (6, 7):
        store.import_pattern(Pattern(soup(seed, 400)), f"p{seed}")
        assert store.evolve(f"p{seed}", to=END, engine="radix-2", threads=1).memo_bytes_saved
    stats = store.stats()
    assert (stats.memos, old.exists()) == (2, False)
    assert stats.bytes_memos + stats.bytes_edges <= stats.max_edges_size
    assert "2 memos" in cli("stats").stdout
    assert "2 memos" in cli("fsck").stdout
    assert store.gc().memo_bytes_removed == 0
    assert (
        store.gc(dry_run=True, max_edges_size=0).memo_bytes_removed
        == stats.bytes_memos
        == store.stats().bytes_memos
    )
    assert "of memos" in cli("gc", "--max-edges-size", 0).stdout
    assert files(store) == []


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 4
    path.write_bytes(data)


HARMS = {
    "first byte": lambda path: flip(path, 0),
    "a record": lambda path: flip(path, random.Random(1).randrange(path.stat().st_size // 2)),
    "header": lambda path: flip(path, -50),
    "length": lambda path: flip(path, -6),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "front cut off": lambda path: path.write_bytes(path.read_bytes()[-100_000:]),
    "empty": lambda path: os.truncate(path, 0),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_memo_is_found_by_fsck_and_dropped_with_a_note(warm, harm):
    store, _ = warm
    HARMS[harm](damaged := files(store)[0])
    (problem,) = store.fsck().problems
    assert ("memo" in problem.description, problem.refs, damaged.exists()) == (True, (), True)
    store.edit("p@0", FAR_BLOCK, new_ref="q")
    with pytest.warns(StoreWarning, match="dropped memo"):
        assert store.evolve("q", to=END).memo_bytes_reused == 0
    assert store.pattern("q") == FAR_BLOCK(store.pattern("p"))
    assert store.fsck().ok


def test_a_repair_drops_a_damaged_memo_and_nothing_else(warm):
    store, _ = warm
    HARMS["a record"](files(store)[0])
    report = store.fsck(repair=True)
    assert (report.ok, report.kept, files(store)) == (True, (), [])


def test_a_memo_of_another_release_is_no_damage_and_is_dropped_with_a_note(store, cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(memo_format, "LAYOUT", "0")
        store.import_pattern(SOUP, "p")
        store.evolve("p", to=500, engine="radix-2")
    (stale,) = files(store)
    assert store.fsck().ok
    assert "note: dropped memo" in cli("evolve", "p", "--steps", 500).stderr
    assert not stale.exists()


def test_the_sound_parts_before_a_damaged_one_still_serve(warm):
    store, _ = warm
    (first,) = files(store)
    store.evolve("p", steps=END)
    HARMS["first byte"](next(path for path in files(store) if path != first))
    store.edit("p@0", FAR_BLOCK, new_ref="q")
    with pytest.warns(StoreWarning):
        assert store.evolve("q", to=2 * END).memo_bytes_reused
    assert store.pattern("q") == FAR_BLOCK(store.pattern("p"))


def test_a_landmark_that_gc_has_taken_is_not_built_on(warm):
    store, _ = warm
    store.edit("p@0", FAR_BLOCK, new_ref="q")
    store.delete_ref("p")
    shutil.move(store.path / "memos", store.path / "aside")
    store.gc(expire_reflog=0, max_edges_size=0)
    shutil.move(store.path / "aside", store.path / "memos")
    assert store.evolve("q", to=END).memo_bytes_reused
    assert store.pattern("q") == evolved(FAR_BLOCK(SOUP), END)


def test_recomputing_never_trusts_a_memo_and_a_false_edge_takes_the_memos_with_it(warm):
    store, cold = warm
    with counted_work() as work, computing(engine="radix-2"):
        assert store.fsck("p").ok
    assert work[0] > 0.8 * cold
    forge_edge(store, "p", 10, Pattern.read("block"))
    assert store.fsck(recompute=True, repair=True).ok
    assert files(store) == []


def eagerly(cli, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", EAGER, *map(str, arguments)], cwd=cli.folder, **options)


def test_a_file_size_limit_costs_only_the_memo(store, cli):
    store.import_pattern(SOUP, "p")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))}
    assert eagerly(cli, "evolve", "p", "--to", END, "--engine", "radix-2", **limit).wait() == 0
    assert store.pattern("p") == evolved(SOUP, END)
    assert store.fsck().ok


FULL = """
mount -t tmpfs -o size=40m none disk && cp -r .lifestore disk && cd disk || exit 77
cat /dev/zero > filler 2> /dev/null
"$0" -m lifestore_cli evolve p --steps 100 && "$0" -m lifestore_cli fsck && test -z "$(ls .lifestore/memos)"
"""


def test_on_a_full_disk_the_memos_make_way_for_the_database(warm, tmp_path):
    (tmp_path / "disk").mkdir()
    apart = ["unshare", "--mount", "--map-root-user"]
    if subprocess.run(" ".join([*apart, "true"]), shell=True, capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted here")
    warm[0].gc()  # So that it has no free pages.
    done = subprocess.run(
        [*apart, "sh", "-c", FULL, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    if done.returncode == 77:
        pytest.skip("a small disk cannot be mounted here")
    assert done.returncode == 0, done.stderr


def test_processes_that_share_memos_are_killed_and_collected_under(store, tmp_path):
    cli, rng, expected = Cli(tmp_path), random.Random(1), evolved(SOUP, 3 * END)
    names = ["a", "b", "c"]
    store.import_patterns(
        {name: SOUP | Pattern.read("block").at(-(10**6), 9 * n) for n, name in enumerate(names)}
    )
    for is_last in (False, False, True):
        runs = [eagerly(cli, "evolve", name, "--to", 3 * END, stdout=subprocess.DEVNULL) for name in names]
        while not files(store) and runs[0].poll() is None:
            store.refs()
        while any(run.poll() is None for run in runs):
            store.gc(expire_reflog=0, max_edges_size=rng.choice([0, 1 << 22, 1 << 30]))
            if not is_last:
                rng.choice(runs).kill()
        assert {run.returncode for run in runs} <= ({0} if is_last else {0, -9})
    assert all(store.pattern(name).clear((-(10**6), 0, 1 - 10**6, 99)) == expected for name in names)
    store.gc()
    assert store.fsck().ok
    assert not list(store.path.glob("memos/draft-*"))
