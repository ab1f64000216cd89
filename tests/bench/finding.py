"""Finding a pattern, beside lifelib's `match`: the milliseconds of CPU time, once the state is in memory.

    python tests/bench/finding.py --lifelib /path/to/python-with-lifelib

Both look for every orientation and phase, with a dead border of one cell. Each figure is the median of three
rounds, in a new process each, and the two programs have to give the same places.
"""

import argparse
import json
import sys
import tempfile
from statistics import median

from measuring import LIFESTORE, golly_pattern, header, lifestore, measure, row

from lifestore import Pattern

OURS = """
import json, sys, time
from lifestore import Pattern
state, needle = Pattern.read(sys.argv[1]).at(0, 0), Pattern.parse(sys.argv[2])
Pattern([(0, 0)]).find(Pattern([(0, 0)]))
started = time.process_time()
found = state.find(needle, limit=10**6)
print(json.dumps([time.process_time() - started, sorted(match[:2] for match in found)]))
"""
LIFELIB = """
import json, sys, time, lifelib
tree = lifelib.load_rules("b3s23").lifetree(n_layers=1)
at_origin = lambda pattern: pattern.shift(*(-bound for bound in pattern.bounding_box[:2]))
state, needle = at_origin(tree.load(sys.argv[1])), tree.pattern(sys.argv[2])
turns = "identity rot90 rot180 rot270 flip_x flip_y swap_xy swap_xy_flip".split()
images = [at_origin(needle[phase].transform(turn)) for phase in range(needle.period) for turn in turns]
images = {image.rle_string(): image for image in images}.values()
started = time.process_time()
found = [state.match(image, halo="3o$3o$3o!") for image in images]
seconds = time.process_time() - started
places = [place for marks in found if marks.population for place in marks.coords().tolist()]
print(json.dumps([seconds, sorted(places)]))
"""
JOBS = [("eater", "Turing-Machine-3-state.rle"), ("glider", "Turing-Machine-3-state.rle")]


def beside_lifelib(python):
    header("Needle, state", "Matches", "lifestore, ms", "lifelib, ms")
    for name, file in JOBS:
        arguments = golly_pattern(file), Pattern.read(name).to_text().splitlines()[-1]
        programs = (sys.executable, "-c", OURS), (python, "-c", LIFELIB)
        rounds = [
            [json.loads(measure(*program, *arguments).output.splitlines()[-1]) for program in programs]
            for _ in range(3)
        ]
        (_, ours), (_, theirs) = rounds[0]
        assert ours == theirs, f"{name}: the matches differ"
        times = (median(seconds for seconds, _ in each) for each in zip(*rounds, strict=True))
        row(f"{name}, {file}", f"{len(ours):,}", *(f"{1000 * seconds:,.0f}" for seconds in times))


def on_a_gun():
    header("Whole command, on the Gosper gun at 10^30", "Matches", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        measure(LIFESTORE, "init", cwd=folder)
        lifestore(folder, "import", "gosper-gun", "--as", "gun")
        lifestore(folder, "evolve", "gun", "--to", "10^30")
        for command, field in (
            ("find glider gun --limit 0", "count"),
            ("find glider gun", "count"),
            ("edit gun --substitute glider lwss", "substituted"),
        ):
            runs = []
            for _ in range(3):
                runs.append(lifestore(folder, *command.split(), "--json"))
                if field == "substituted":
                    lifestore(folder, "undo")
            count = int(json.loads(runs[0].output)[field])
            assert count == 10**30 // 30
            row(f"`{command} --json`", f"{count:.3e}", median(run.seconds for run in runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lifelib", metavar="PYTHON", required=True, help="a Python that has python-lifelib")
    beside_lifelib(parser.parse_args().lifelib)
    print()
    on_a_gun()


if __name__ == "__main__":
    main()
