"""The what-if loop in Firefox. Playwright drives only its own build of that, so this takes Selenium."""

import shutil
from urllib.parse import urlsplit

import pytest
from support import contents, soup
from support.browser import ALIVE, FAR, FIND_COLOUR, GLIDER, another_site, moved

from lifestore import Pattern

webdriver = pytest.importorskip("selenium.webdriver", reason="Selenium is not installed")
FIREFOX, DRIVER = shutil.which("firefox") or shutil.which("firefox-esr"), shutil.which("geckodriver")
pytestmark = pytest.mark.skipif(not (FIREFOX and DRIVER), reason="firefox and geckodriver are not on PATH")

STILL = "return revision.textContent && [document.body, stage].every(it => it.ariaBusy === 'false')"
KEEP = """const [url, secret, done] = arguments;
    const headers = { "X-Lifestore": "1", "X-Lifestore-Secret": secret };
    const body = JSON.stringify({ base: "glider", new_ref: "theirs" });
    fetch(url, { method: "POST", headers, body }).then(({ status }) => done(status), () => done("refused"));
"""


class Firefox:
    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script

    def until(self, script):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, 30, 0.02).until(lambda _: self.run(script))

    def open(self, url):
        self.driver.get(url)
        self.until(STILL)

    def text(self, id):
        return self.run("return document.getElementById(arguments[0]).textContent", id)

    def do(self, act):
        act(webdriver.ActionChains(self.driver, duration=0)).perform()
        self.until(STILL)

    def at(self, actions, x, y):
        return actions.move_to_element_with_offset(self.driver.find_element("id", "stage"), 16 * x, 16 * y)

    def control(self, key):
        self.do(
            lambda keys: keys.key_down(webdriver.Keys.CONTROL).send_keys(key).key_up(webdriver.Keys.CONTROL)
        )


@pytest.fixture(scope="module")
def firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.unhandled_prompt_behavior = "accept"
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        driver.set_window_size(1280, 800)
        yield Firefox(driver)


@pytest.mark.parametrize(("far", "rule"), [(0, "Life"), (FAR, "LifeHistory")])
def test_a_pasted_glider_and_a_drawn_cell_give_the_id_of_edit(store, cli, viewer, firefox, far, rule):
    store.import_pattern(Pattern(moved(GLIDER, far, far), rule), "one")
    firefox.open(f"{viewer.url()}#rev=one@4&x={far}&y={far}&zoom=16")
    firefox.do(
        lambda acts: firefox.at(firefox.at(acts.send_keys("m"), -1, -1).click_and_hold(), 5, 5).release()
    )
    firefox.control("c")
    firefox.until("return note.textContent.startsWith('Copied')")
    firefox.do(lambda acts: firefox.at(acts, -10, 6))
    firefox.control("v")
    firefox.until("return !draft.hidden")
    firefox.do(lambda acts: firefox.at(acts.send_keys("p"), 8, -5).click())
    if rule == "Life":
        found = firefox.run(f"return ({FIND_COLOUR})(stage, arguments)", ALIVE, 16)
        assert set(map(tuple, found)) == moved(GLIDER, 1, 1) | moved(GLIDER, -11, 5) | {(8, -5)}
    firefox.control("s")
    firefox.do(lambda keys: keys.send_keys("drawn", webdriver.Keys.ENTER))
    firefox.until("return revision.textContent === 'drawn'")
    piece = store.pattern("one@4")
    piece.at(0, 0).write(cli.folder / "piece.rle")
    place = [
        "--place",
        "piece.rle",
        "--at",
        f"{far - 10 - piece.bbox.width // 2},{far + 6 - piece.bbox.height // 2}",
    ]
    typed = cli.json("edit", "one@4", "--as", "typed", *place, "--set", f"{far + 8},{far - 5}")
    assert store.show("drawn").id == firefox.text("exact-id") == typed["id"]


def test_lockstep_figures_are_those_of_diff_in_a_run_and_in_play(store, cli, viewer, firefox):
    def check():
        number = firefox.text("exact-generation")
        diff = store.diff(f"a@{number}", f"b@{number}")
        assert (firefox.text("born"), firefox.text("died")) == (f"{diff.born:,}", f"{diff.died:,}")

    store.import_pattern(Pattern(soup(5, 64)), "a")
    cli("edit", "a", "--as", "b", "--set", "64,30,66,30")
    firefox.open(f"{viewer.url()}#rev=b&with=a&layout=side")
    cli("evolve", "a", "b", "--to", "600", "--every", "50")
    firefox.until("return generation.value === '600'")
    check()
    firefox.run("play.click()")
    firefox.until("return generation.value > 610")
    firefox.do(lambda keys: keys.send_keys(" "))
    check()


def test_no_write_without_the_secret_or_from_another_origin(store, viewer, firefox, tmp_path):
    before, where = contents(store), urlsplit(viewer.url())
    secret, keep = where.path.split("/")[2], f"http://{where.netloc}/api/keep"
    firefox.open(f"http://{where.netloc}/")
    assert firefox.driver.execute_async_script(KEEP, keep, "") == 403
    with another_site(tmp_path) as url:
        firefox.driver.get(url)
        assert firefox.driver.execute_async_script(KEEP, keep, secret) == "refused"
    assert contents(store) == before
