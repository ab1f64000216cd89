"""`run`, and the commands that read, in a folder with no store."""

import json
import os
import signal

import pytest
from lifestore_cli.main import run
from support import Cli, naive, on_terminal, soup

from lifestore import Pattern

FIELDS = ("root", "level", "rule", "generation", "population", "bbox")


@pytest.fixture
def bare(tmp_path_factory):
    return Cli(tmp_path_factory.mktemp("bare"))


@pytest.fixture
def here(bare, monkeypatch, capsys):
    """Runs a command line in this process, and gives what it printed."""
    monkeypatch.chdir(bare.folder)

    def command(line, status=0):
        assert run(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return command


@pytest.mark.parametrize(
    "target",
    ["--to 1000", "--until-stable", "--steps 7 --rule B026/S1", "--steps 50 --rule /2/3:T30,20 --threads 1"],
)
def test_it_gives_what_a_store_gives(here, store, target):
    ran = json.loads(here(f"run r-pentomino {target} --json -o out.rle").out)
    words = target.partition("--rule")
    here(f"--store {store.path} import r-pentomino --as p {words[1]}{words[2].removesuffix('--threads 1')}")
    stored = json.loads(here(f"--store {store.path} evolve p {words[0]} --json").out)
    assert ran == {name: stored[name] for name in (*FIELDS, "settled_at", "never_settles")}
    assert Pattern.read("out.rle") == store.pattern("p")
    assert os.listdir() == ["out.rle"]


def test_in_a_pipe(bare):
    start = Pattern(soup(3, 12, x=-20), generation=5, comments="mine")
    piped = bare(
        "run", "-", "--steps", 9, "--format", "mc", "--engine", "tiles", input=start.to_text()
    ).stdout
    later = Pattern.parse(bare("run", "-@16", "--to", 20, input=piped).stdout)
    assert (set(later), later.generation, later.comments) == (naive(set(start), start.rule.table, 15), 20, "")
    assert bare.json("diff", "-", "-@1", input="3o!")["born"] == "2"
    assert "#C mine" in bare("run", "-", "--steps", 1, "--comments", input=start.to_text()).stdout


def test_a_ref_is_nothing_to_it(cli, store):
    store.import_pattern("block", "glider")
    assert cli.json("run", "glider", "--to", 4)["population"] == "5"


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("run acorn", 2, "--until-stable"),
        ("run acorn --to 1 --steps 1", 2, "not both"),
        ("run acorn --to 1 -o - --json", 2, "standard output"),
        ("run acorn@5 --to 1", 1, "in the past"),
        ("run acorn --steps -1", 1, "backwards"),
        ("run acorn --to 1 --threads 0", 1, "thread"),
        ("run acorn --rule B34/S34 --to 1e9 -o a.png", 1, "format"),
        ("run acorn --rule B34/S34 --to 1e9 -o gone/a.rle", 1, "no folder"),
        ("run gone.rle@3 --to 5", 1, "gone.rle"),
        ("show mine", 1, "no store"),
        ("evolve acorn --as a", 1, "no store"),
        ("--store gone show glider", 1, "no store at gone"),
    ],
)
def test_a_refusal_comes_before_the_work(here, line, status, cause):
    out, err = here(line, status)
    assert cause in err
    assert not out
    assert not os.listdir()


def test_a_terminal_gets_only_a_small_pattern(bare):
    assert "x = 3, y = 3" in on_terminal(bare, "run", "glider", "--to", 4)
    screen = on_terminal(bare, "run", "gosper-gun", "--to", "1e6")
    assert "population 166,713" in screen
    assert "x = " not in screen


def test_ctrl_c_leaves_no_file(bare):
    processes = []

    def interrupt(process, screen):
        if "gen/s" in screen and not processes:
            processes.append(process)
            process.send_signal(signal.SIGINT)

    screen = on_terminal(
        bare, "run", "rabbits", "--rule", "B2/S", "--to", "1e9", "-o", "a.mc", meanwhile=interrupt
    )
    assert processes[0].returncode == 130
    assert "Traceback" not in screen
    assert not os.listdir(bare.folder)


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("show g.rle@4", "from (1, 1) to (3, 3)"),
        ("log g.rle@4", "import"),
        ("diff glider g.rle", "the cells are the same"),
        ("export glider@4", "Pos=1,1 Gen=4"),
        ("render g.rle@4 --diff glider -o a.png", "wrote"),
        ("render g.rle --to 3 -o a.gif", "4 frames"),
        ("analyze xq4_153", "spaceship"),
        ("census r-pentomino@1103", "block"),
        ("plot diehard --to 130 --csv", "130,0"),
        ("bisect diehard --at-most 0", "130"),
        ("find glider@1 gosper-gun@300", "10"),
    ],
)
def test_commands_that_read_need_no_store(here, line, printed):
    Pattern.read("glider").write("g.rle")
    assert printed in here(line).out
    assert not os.path.exists(".lifestore")


def test_a_script_that_is_run_twice(here):
    for _ in range(2):
        here("init --exist-ok")
        here("import block beehive --if-exists keep")
        here("import glider@2 --as g --if-exists overwrite")
        here("evolve g --to 10 --as later --if-exists overwrite")
        here("edit block --place glider@2 --at 0,0 --mode copy --as both --if-exists keep")
    assert Pattern.parse(here("export both").out) == Pattern.read("glider").evolve(2).at(0, 0)
    assert len(here("reflog").out.splitlines()) == 1 + 5
    assert "--if-exists" in here("import block", 1).err
