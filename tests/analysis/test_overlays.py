"""Several histories in one plot, and the growth exponent."""

import csv
from io import BytesIO

import pytest

from lifestore import InputError, LimitError
from lifestore.analysis import Sample, fit_growth, plot, sample

NAMES = ["diehard", "gosper-gun"]


@pytest.fixture
def two(store):
    for name in NAMES:
        store.import_pattern(name)
    store.evolve("diehard", to=90)
    return store


def test_histories_are_sampled_at_the_same_generations(two):
    assert sample(two, NAMES, count=4) == {name: sample(two, name, end=90, count=4) for name in NAMES}
    with pytest.raises(InputError, match="no revisions"):
        sample(two, [])
    with pytest.raises(LimitError):
        sample(two, ["diehard"] * 27)


@pytest.mark.parametrize("power", [0, 1, 2])
@pytest.mark.parametrize("times", [range(100), range(10**30, 10**30 + 20), [10**n for n in range(0, 300, 9)]])
def test_an_exact_power_at_any_size(power, times):
    samples = [Sample(time, 3 * time**power, None) for time in times]
    growth = fit_growth(samples)
    assert (growth.exponent, growth.error) == pytest.approx((power, 0), abs=1e-9)
    assert (growth.start, growth.end) == (times[len(times) // 2], times[-1])


def test_a_gun_grows_linearly_and_what_has_died_has_no_exponent(two):
    found = sample(two, NAMES, end=10**12, count=20, log=True)
    assert fit_growth(found["gosper-gun"]).exponent == pytest.approx(1, abs=1e-3)
    assert fit_growth(found["diehard"]) is None
    with pytest.raises(InputError, match="list of Sample"):
        fit_growth(found)


@pytest.mark.parametrize("log", [False, True])
def test_the_picture_has_each_curve_and_name(log):
    pytest.importorskip("matplotlib")
    lines = {
        name: [Sample(t, t**power, None) for t in range(1, 9)] for power, name in enumerate(["_a", "$^$"], 1)
    }
    figure = plot(lines, log=log, fit=True)
    figure.savefig(BytesIO(), format="svg")
    above = figure.axes[0]
    texts = [text.get_text() for text in above.get_legend().get_texts()]
    assert texts == ["_a: exponent 1.000", "$^$: exponent 2.000", "fit"]
    assert [list(line.get_ydata())[-2:] for line in above.lines] == [[7, 8], [49, 64]] * 2


def test_command(cli, two):
    options = ("--to", 60, "--samples", 7)
    alone = {name: cli.json("plot", name, *options, "--fit") for name in NAMES}
    expected = [{"revision": name, **alone[name]} for name in NAMES]
    assert cli.json("plot", *NAMES, *options, "--fit") == {"histories": expected}
    rows = csv.DictReader(cli("plot", *NAMES, *options, "--csv", "--fit").stdout.splitlines())
    assert [(row["revision"], row["population"]) for row in rows] == [
        (name, each["population"]) for name in NAMES for each in alone[name]["samples"]
    ]
    heading, _, *chart, _, last = cli("plot", *NAMES, *options, "--fit").stdout.splitlines()
    assert heading == "a = diehard, b = gosper-gun: 7 samples"
    assert {"a", "b"} <= set("".join(chart[:11]))
    assert last.startswith(f"gosper-gun: growth exponent {alone['gosper-gun']['growth']['exponent']:.3f} ± ")
