"""Who wins, on steppers whose timings are made up and a clock that only they move."""

import pytest
from support import context_of

from lifestore.engine.chooser import Chooser
from lifestore.engine.stepper import Goal, Setup, Stepper
from lifestore.rules import LIFE

STEPS, MEMORY = 10**6, 1 << 30


class Race:
    """A stepper's cost is its seconds for a million steps, or a function of the position that gives that."""

    def __init__(self, costs, first="", sizes=None, is_cheap=False, position=0):
        self.now, self.made, self.spent, self.leaders = 0.0, [], dict.fromkeys(costs, 0.0), []
        race = self

        def kind(name, cost):
            class MadeUp(Stepper):
                is_native = name == "native"
                memory = least_memory = (sizes or {}).get(name, 0)
                is_worth_challenging = not is_cheap

                def __init__(self, state, position, setup):
                    assert state == position, "a state is handed over with its own position"
                    super().__init__(state, position, setup)
                    race.made.append(name)

                @property
                def state(self):
                    return self.position

                def take_over(self, state, position):
                    assert state == position
                    self.position = position

                def work(self, goal, seconds, memory):
                    each = (cost(self.position) if callable(cost) else cost) / STEPS
                    steps = min(max(int(seconds / each), 1), goal.stop - self.position)
                    self.position += steps
                    race.now += steps * each
                    race.spent[name] += steps * each

            return MadeUp

        steppers = {name: kind(name, cost) for name, cost in costs.items()}
        setup = Setup(LIFE, context_of(MEMORY), None)
        self.chooser = Chooser(steppers, position, position, setup, first, clock=lambda: self.now)

    def run(self, steps=STEPS):
        goal = Goal(stop := self.chooser.furthest.position + steps, steps, stop)
        while self.chooser.furthest.position < stop:
            self.chooser.work(goal)
            if self.leaders[-1:] != [self.chooser.leader.name]:
                self.leaders.append(self.chooser.leader.name)
        assert self.chooser.furthest.position == stop
        return self


@pytest.mark.parametrize("seconds", [3, 40, 500])
@pytest.mark.parametrize(
    ("factor", "winner"), [(0.1, "other"), (0.7, "other"), (1.5, "native"), (20, "native")]
)
def test_the_faster_stepper_wins_and_the_trials_cost_little(seconds, factor, winner):
    race = Race({"native": seconds, "other": seconds * factor}).run()
    assert race.leaders[-1] == winner
    assert len(race.leaders) <= 2
    assert race.now < 1.08 * min(seconds, seconds * factor) + 0.1


def test_a_near_tie_stays_with_the_stepper_that_saves_inner_edges():
    assert Race({"native": 100, "other": 90}).run().leaders == ["native"]
    assert Race({"native": 100, "other": 105}, first="other").run().leaders == ["other", "native"]


def test_the_lead_changes_when_the_run_changes_character():
    def other(position):
        return 200 if position < STEPS // 20 else 20_000

    race = Race({"native": 1000, "other": other}).run()
    assert race.leaders == ["native", "other", "native"]
    assert race.now < 1.2 * 1000


@pytest.mark.parametrize("best", ["native", "second", "third", "fourth"])
def test_the_best_of_four_is_found(best):
    race = Race({"native": 900, "second": 800, "third": 1200, "fourth": 700} | {best: 200}).run()
    assert race.leaders[-1] == best
    assert race.now < 1.35 * 200


def test_no_rival_is_made_where_it_could_not_pay():
    costs = {"native": 100, "other": 1}
    assert Race({"native": 0.01, "other": 0.001}).run().made == ["native"]
    assert Race(costs, is_cheap=True).run().made == ["native"]
    assert Race(costs, sizes={"native": MEMORY // 2}).run().made == ["native"]
    assert Race({"native": 100}).run().made == ["native"]
    many_short_requests = Race(costs)
    for _ in range(1000):
        many_short_requests.run(10)
    assert many_short_requests.made == ["native"]


def test_a_rival_that_fills_the_memory_is_dropped_at_once():
    race = Race({"native": 10, "other": 50}, sizes={"other": MEMORY}).run()
    assert race.spent["other"] < 0.05 < Race({"native": 10, "other": 50}).run().spent["other"]


def test_a_resumed_run_starts_on_the_stepper_that_led_and_is_not_challenged_at_once():
    assert Race({"native": 1, "other": 10}, first="other", position=500).run().made == ["other"]
    assert Race({"native": 1, "other": 10}, first="unknown").run().leaders == ["native"]


@pytest.mark.parametrize(("converting", "converted_by"), [(0.01, "other"), (10_000, "native")])
def test_a_conversion_that_takes_longer_than_the_run_is_overtaken(converting, converted_by):
    race = Race({"native": 2, "other": 0.2}).run()

    def conversion(state, meanwhile):
        name, done = race.chooser.furthest.name, 0
        while name != "native" and done < converting:
            race.now, done = race.now + 0.005, done + 0.005
            meanwhile()
        return state, name

    assert race.chooser.convert(conversion) == (STEPS, converted_by)
    assert race.now < 7
