"""What Dask costs on a search, how fast the one writer is, and what a map costs over its work.

    PYTHONPATH=tests python tests/bench/cluster.py [SECONDS]

The search is sized to take about SECONDS, by default 60. The exit status is 1 if Dask costs over 15%.
"""

import random
import sys
import tempfile
from functools import partial
from time import perf_counter

import psutil
from support import Cli, soup
from support.clusters import Cluster

from lifestore import Pattern, Store, evolve_refs, map_patterns
from lifestore.batches import evolving
from lifestore.machine import default_threads
from lifestore.workers import workers

MOST_COST = 0.15


def timed(work):
    started = perf_counter()
    return work(), perf_counter() - started


def dask_cost(folder, seconds):
    """Whole commands, so loading Dask and connecting count. Starting the cluster does not."""
    cli, cores = Cli(folder), default_threads()

    def search(name, soups, *options):
        arguments = ("search", "--seed", "k_cluster", "--soups", soups, "--as", name, *options)
        found, took = timed(partial(cli.json, *arguments, timeout=None))
        return found["objects"], took

    cli("init")
    few, more = (search(f"trial-{count}", count * cores)[1] for count in (5_000, 30_000))
    soups = int(25_000 * cores * seconds / max(more - few, more / 2))
    census, local = search("local", soups)
    with Cluster() as cluster:
        cluster.add_workers(cores)
        same, remote = search("dask", soups, "--scheduler", cluster.address)
    assert same == census
    print(f"{soups:,} soups on {cores} cores: {local:.1f} s in local processes, {remote:.1f} s on Dask")
    print(f"Dask costs {remote / local - 1:.1%}")
    return remote / local - 1


def writer_rate(folder, count, width, steps, rule="Life"):
    """With the worker in this process, all the time outside its tasks is the writer's."""
    in_tasks, tasks, work = 0.0, 0, evolving.work

    def timed_work(*arguments):
        nonlocal in_tasks, tasks
        parcel, took = timed(partial(work, *arguments))
        in_tasks, tasks = in_tasks + took, tasks + 1
        return parcel

    with Store.init(tempfile.mkdtemp(dir=folder)) as store:
        store.import_patterns(patterns := {f"{n}": Pattern(soup(n, width), rule) for n in range(count)})
        nodes, evolving.work = store.stats().nodes, timed_work
        _, took = timed(partial(evolve_refs, store, patterns, steps=steps, threads=1))
        nodes, evolving.work, writing = store.stats().nodes - nodes, work, took - in_tasks
    print(f"{count:,} soups of {width}×{width} for {steps:,} steps, {tasks} tasks: {in_tasks:.2f} s")
    print(
        f"  writing: {writing:.2f} s, {count / writing:,.0f} refs and {nodes / writing:,.0f} nodes a second"
    )


def task_cost(count=500):
    """In processor time, for tasks that do nothing."""
    with Cluster() as cluster:
        cluster.add_workers(1)
        processes = psutil.Process(), psutil.Process(cluster.scheduler.pid)
        with workers(cluster.address) as pool:
            before = [sum(each.cpu_times()[:2]) for each in processes]
            list(pool.each(abs, range(count), int))
            after = [sum(each.cpu_times()[:2]) for each in processes]
    writer, scheduler = (1000 * (end - start) / count for start, end in zip(before, after, strict=True))
    print(f"A task on Dask takes {writer:.1f} ms of the writer, and {scheduler:.1f} ms of the scheduler")


def map_cost(folder):
    glider, rng = Pattern.read("glider"), random.Random(1)
    others = (glider.rotate(rng.choice((90, 180))).at(8 + n % 40, 8 + n // 40) for n in range(2000))
    collisions = [glider | other for other in others]

    def outcome(pattern):
        return pattern.evolve(1000)

    def keep(key, _, end):
        return {f"end/{key}": end} if end.population != 10 else None

    print(f"2,000 collisions in a loop: {timed(lambda: list(map(outcome, collisions)))[1]:.2f} s")
    for threads in sorted({1, default_threads()}):
        with Store.init(tempfile.mkdtemp(dir=folder)) as store:
            _, took = timed(
                partial(list, map_patterns(store, outcome, collisions, keep=keep, threads=threads))
            )
            print(f"  mapped with threads={threads}, keeping {len(store.refs())}: {took:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        map_cost(scratch)
        writer_rate(scratch, 2000, 16, 100)
        writer_rate(scratch, 20, 600, 100)
        task_cost()
        sys.exit(dask_cost(scratch, float(sys.argv[1]) if len(sys.argv) > 1 else 60) > MOST_COST)
