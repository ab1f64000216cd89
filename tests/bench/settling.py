"""What `--until-stable` adds to a run that does not settle, in CPU seconds: python tests/bench/settling.py"""

import tempfile
import time

from fields import soup
from measuring import header, row

from lifestore import Pattern, Store


def seconds(pattern, generation, until_stable):
    with tempfile.TemporaryDirectory() as folder, Store.init(folder) as store:
        store.import_pattern(pattern, ref="it")
        started = time.process_time()
        store.evolve("it", to=generation, until_stable=until_stable)
        return time.process_time() - started


def main():
    acorn = set(Pattern.read("acorn"))
    header("Pattern", "To", "Run (s)", "With `--until-stable` (s)")
    for name, pattern, generations in [
        ("Acorn, B2/S", Pattern(acorn, "B2/S"), (256, 2560)),
        ("Soup of 16×16, B34/S34", Pattern(set(soup(16)), "B34/S34"), (256, 2560)),
        ("Soup of 256×256, Life", soup(256), (256, 2560)),
        ("Gosper gun", Pattern.read("gosper-gun"), (10**5, 10**6)),
    ]:
        for generation in generations:
            row(name, f"{generation:,}", *(seconds(pattern, generation, flag) for flag in (False, True)))


if __name__ == "__main__":
    main()
