import pytest

from lifestore.engine.evolution import Evolution
from lifestore.viewer import Viewer


@pytest.fixture(scope="module")
def browser():
    from support.browser import CHROMIUM, QUIET, playwright

    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=CHROMIUM, args=QUIET) as opened,
    ):
        yield opened


@pytest.fixture
def viewer(store):
    store.import_pattern("glider")
    with Viewer(store, port=0, writable=True) as running:
        yield running


@pytest.fixture
def screen(browser, viewer):
    from support.browser import screen_of

    with screen_of(browser, viewer.url()) as opened:
        yield opened


@pytest.fixture
def steps_taken(monkeypatch):
    """The length of each advance that the engine is asked for in this process."""
    taken, advance = [], Evolution.advance

    def counted(self, steps, *rest):
        taken.append(steps)
        advance(self, steps, *rest)

    monkeypatch.setattr(Evolution, "advance", counted)
    return taken
