"""The viewer's page, driven in headless Chromium and checked by its pixels."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import naive, soup

from lifestore import Pattern
from lifestore.rules import LIFE
from lifestore.viewer import Viewer

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
expect = playwright.expect
expect.set_options(timeout=20_000)

FAR = 10**25
GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
ALIVE, BORN, DIED, UNCHANGED = [242, 247, 255], [125, 255, 176], [255, 85, 119], [132, 146, 176]
CHANGED, OUTSIDE, EDGE = [64, 164, 255], [31, 35, 44], [118, 129, 152]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# Where a colour is, in steps of so many pixels from the middle of the canvas.
FIND_COLOUR = """(canvas, [colour, step]) => {
    const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const [middleX, middleY, found] = [width >> 1, height >> 1, []];
    for (let y = middleY % step; y < height; y += step)
        for (let x = middleX % step; x < width; x += step)
            if (colour.every((value, channel) => data[4 * (y * width + x) + channel] === value))
                found.push([(x - middleX) / step, (y - middleY) / step]);
    return found;
}"""


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


class Screen:
    def __init__(self, page, viewer):
        self.page, self.viewer = page, viewer

    def open(self, fragment):
        self.page.goto(f"{self.viewer.url()}#{fragment}")
        expect(self.page.locator("#revision")).not_to_be_empty()
        self.settle()

    def settle(self):
        expect(self.page.locator("body")).to_have_attribute("aria-busy", "false")
        expect(self.page.locator("#stage")).to_have_attribute("aria-busy", "false")

    def cells(self, zoom, colour=ALIVE):
        """The cells of a colour, counted from the one in the middle of the screen."""
        self.settle()
        return set(map(tuple, self.page.locator("#stage").evaluate(FIND_COLOUR, [colour, zoom])))

    def point(self, right=0, down=0):
        box = self.page.locator("#stage").bounding_box()
        return box["x"] + box["width"] // 2 + right, box["y"] + box["height"] // 2 + down

    def enter(self, key, text):
        self.page.keyboard.press(key)
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def shows(self, id, text):
        expect(self.page.locator(f"#{id}")).to_have_text(text)

    def holds(self, id, value):
        expect(self.page.locator(f"#{id}")).to_have_value(value)


@pytest.fixture(scope="module")
def browser():
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=CHROMIUM, args=QUIET) as opened,
    ):
        yield opened


@pytest.fixture
def screen(browser, store):
    store.import_pattern("glider")
    faults = []
    with (
        Viewer(store, port=0) as viewer,
        browser.new_context(viewport={"width": 1100, "height": 601}) as context,
    ):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield Screen(page, viewer)
    assert faults == []


@pytest.mark.parametrize("offset", [0, FAR, -(10**299)], ids=["origin", "1e25", "1e299"])
def test_a_glider_s_pixels_through_a_pan_and_a_zoom(store, screen, offset):
    store.import_pattern(Pattern(moved(GLIDER, offset, -offset)), "there")
    mouse = screen.page.mouse
    screen.open(f"rev=there&x={offset}&y={-offset}&zoom=16")
    assert screen.cells(16) == GLIDER
    mouse.move(*screen.point(32, 16))
    screen.shows("pointer", f"x {offset + 2:,} y {1 - offset:,}")

    mouse.down()
    mouse.move(*screen.point(32 + 48, 16 - 32), steps=3)
    mouse.up()
    assert screen.cells(16) == moved(GLIDER, 3, -2)
    screen.holds("centre", f"{offset - 3}, {2 - offset}")

    mouse.wheel(0, 220)  # Halves the zoom around the cell under the pointer.
    expect(screen.page).to_have_url(re.compile(f"x={offset - 8}&y={3 - offset}&zoom=8$"))
    assert screen.cells(8) == moved(GLIDER, 8, -3)
    screen.page.reload()
    screen.shows("revision", "there")
    assert screen.cells(8) == moved(GLIDER, 8, -3)


def test_from_a_universe_10_to_the_30_wide_down_to_single_cells_and_back(store, screen):
    store.import_pattern(Pattern(GLIDER | moved(GLIDER, 10**30, 0)), "pair")
    screen.open("rev=pair")
    screen.shows("ruler-text", "10²⁹ cells")
    screen.page.mouse.dblclick(*screen.point(300, 0))
    screen.shows("ruler-text", "10 cells")
    screen.holds("centre", f"{10**30}, 2")
    assert screen.cells(8) == moved(GLIDER, 0, -2)
    screen.enter("x", "-1, 1")
    assert screen.cells(8) == moved(GLIDER, 1, -1)
    screen.page.keyboard.press("f")
    screen.shows("ruler-text", "10²⁹ cells")


def test_jumping_stepping_and_playing(store, screen):
    refs, keyboard = store.refs(), screen.page.keyboard
    screen.open(f"rev=glider&x={FAR}&y={FAR}&zoom=10")
    assert screen.cells(10) == set()
    screen.enter("g", "4e25")
    screen.holds("generation", "4e25")
    assert screen.cells(10) == GLIDER
    keyboard.press(".")
    assert screen.cells(10) == naive(GLIDER, LIFE.table, 1)
    keyboard.press(",")
    screen.holds("generation", "4e25")
    keyboard.type("]]")
    screen.holds("step", "4")
    keyboard.press("Space")
    screen.holds("generation", re.compile(r"^40,.*,0[1-9]\d$"))
    keyboard.press("Space")
    screen.settle()
    way, rest = divmod(int(screen.page.input_value("#generation").replace(",", "")) - 4 * FAR, 4)
    screen.enter("x", f"{FAR + way}, {FAR + way}")
    assert rest == 0 and screen.cells(10) == GLIDER
    assert store.refs() == refs


def test_a_diff_in_colour(store, screen):
    before = soup(1, 20, x=-10, y=-10)
    store.import_pattern(Pattern(before), "soup")
    after = naive(before, LIFE.table, 7)
    screen.open("rev=soup@7&x=0&y=0&zoom=8")
    for choose, old in (
        (lambda: screen.enter("c", "soup"), before),
        (lambda: screen.enter("c", "-2"), naive(before, LIFE.table, 5)),
        (lambda: screen.page.click("#refs .row:has-text('glider') .compare"), GLIDER),
    ):
        choose()
        for colour, cells in ((BORN, after - old), (DIED, old - after), (UNCHANGED, old & after)):
            assert screen.cells(8, colour) == cells
        screen.shows("born", str(len(after - old)))
    expect(screen.page).to_have_url(re.compile("rev=soup@7&diff=glider&"))
    screen.page.keyboard.press("d")
    assert screen.cells(8) == after


def test_states_in_their_colours_under_the_pointer_and_in_a_diff(store, screen):
    store.import_pattern(Pattern(dict.fromkeys(GLIDER, 1) | {(-3, 0): 4, (-4, 1): 6}, "LifeHistory"), "marks")
    before, after = (dict(store.pattern(f"marks@{number}").items()) for number in (2, 3))
    screen.open("rev=marks@3&x=0&y=0&zoom=16")
    for state, colour in enumerate(store.show("marks").rule.colours, 1):
        assert screen.cells(16, list(colour)) == {cell for cell in after if after[cell] == state}
    screen.page.mouse.move(*screen.point(-64, 16))
    screen.shows("pointer", "state 6 x -4 y 1")
    screen.page.keyboard.press("d")
    changed = {cell for cell in before if before[cell] != after[cell]}
    screen.shows("changed", str(len(changed)))
    assert screen.cells(16, CHANGED) == changed
    x, y = min(changed)
    screen.page.mouse.move(*screen.point(16 * x, 16 * y))
    screen.shows("pointer", f"state {before[x, y]} → {after[x, y]} x {x} y {y}")


def test_a_grid_has_an_edge_and_is_fitted_unless_it_is_vast(store, screen):
    for name, grid in (("torus", "T12,8"), ("tube", "T0,8"), ("vast", "T2000000000,2000000000")):
        store.import_pattern(Pattern(GLIDER, f"B3/S23:{grid}"), name)
    screen.open("rev=torus")
    screen.holds("centre", "0, 0")
    ring = {(x, y) for x in range(-193, 193) for y in range(-129, 129)}
    assert screen.cells(1, EDGE) == {(x, y) for x, y in ring if x in (-193, 192) or y in (-129, 128)}
    screen.page.mouse.move(*screen.point(200, 0))
    screen.shows("pointer", "outside the grid x 6 y 0")
    screen.page.click("#refs >> text=tube")
    screen.holds("centre", "1, 0")
    assert {y for _, y in screen.cells(1, EDGE)} == {-129, 128}
    screen.page.click("#refs >> text=vast")
    screen.holds("centre", "1, 1")
    assert screen.cells(1, EDGE) == screen.cells(32, OUTSIDE) == set()
    screen.enter("x", "10^9, 0")
    assert {x for x, _ in screen.cells(1, EDGE)} == {-16}
    screen.enter("x", "10^299, 0")
    assert screen.cells(32, OUTSIDE) >= {(-12, -6), (12, 6)}


def test_refs_history_and_timeline(store, screen):
    store.import_pattern("acorn")
    store.evolve("acorn", to=1000, every=250)
    page = screen.page
    screen.open("rev=glider")
    page.click("#refs >> text=acorn")
    expect(page.locator("#history .title")).to_have_text(["1,000", "750", "500", "250", "0"])
    page.click("#history .title >> text=750")
    screen.shows("population", str(store.show("acorn@750").population))
    page.keyboard.press("j")
    screen.holds("generation", "500")
    width = page.locator("#timeline").bounding_box()["width"]
    page.click("#timeline", position={"x": 14 + (width - 28) / 4, "y": 20})
    screen.holds("generation", "250")
    page.keyboard.press("End")
    expect(page).to_have_url(re.compile("#rev=acorn$"))
    page.go_back()
    screen.shows("revision", "glider")


def test_a_long_jump_can_be_cancelled_and_a_bad_one_is_explained(store, screen):
    store.import_pattern(Pattern(soup(1, 20), "B2/S"), "seeds")
    screen.open("rev=seeds")
    screen.enter("g", "1e9")
    screen.page.click("#cancel")
    screen.holds("generation", "0")
    screen.enter("g", "3")  # Only one computation runs at a time, so the other has ended.
    screen.shows("population", str(store.show("seeds@3").population))
    screen.enter("g", "soon")
    screen.shows("cause", "“soon” is not a generation")
    screen.enter("c", "glidr")
    screen.shows("hint", "did you mean 'glider'?")


def test_it_follows_a_run_in_another_process(store, cli, screen):
    store.import_pattern(Pattern(soup(1, 20), "B2/S"), "seeds")
    screen.open("rev=seeds")
    with cli.start("evolve", "seeds", "--to", "1e9", "--every", "100", "--threads", "1") as run:
        try:
            screen.shows("run", re.compile("following the run"))
            screen.holds("generation", re.compile("00$"))
        finally:
            run.kill()
    screen.shows("run", re.compile("run stopped"))
    screen.shows("population", f"{store.show('seeds').population:,}")


def test_names_and_comments_stay_text(store, screen):
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    store.import_pattern(Pattern(GLIDER), "a/é+1", message=markup)
    screen.open("rev=a/%C3%A9%2B1")
    screen.shows("revision", "a/é+1")
    screen.shows("message", markup)
    screen.enter("c", markup)
    screen.shows("cause", f"there is no ref or generation '{markup}'")
    expect(screen.page.locator("#history img, #message *, #cause *")).to_have_count(0)


def test_a_long_rule_gives_way_to_the_other_facts_and_keeps_its_grid(store, screen):
    rule = f"MAP{'AB' * 42}AA:T50,50"
    store.import_pattern(Pattern(soup(1, 20), rule), "long")
    screen.open("rev=long")
    screen.shows("rule", rule)
    cut = screen.page.locator("header b").evaluate_all(
        "all => all.filter(b => b.scrollWidth > b.clientWidth).map(b => b.id)"
    )
    assert cut == ["rule-name"]


def test_a_store_that_starts_empty(store, screen):
    store.delete_ref("glider")
    screen.page.goto(screen.viewer.url())
    screen.shows("empty", re.compile("no refs yet"))
    screen.page.keyboard.type(" .djfz]")
    store.import_pattern("diehard")
    screen.shows("population", "7")
    screen.enter("g", "130")
    screen.shows("empty", "No live cells")


def test_another_page_can_neither_fetch_from_the_viewer_nor_link_to_it(screen, tmp_path):
    url, page = screen.viewer.url(), screen.page
    (tmp_path / "index.html").write_text(f'<a href="{url}#rev=glider@9">look</a>')
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as other:
        threading.Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        try:
            page.goto(f"http://localhost:{other.server_port}/")
            for options in ({"headers": {"X-Lifestore": "1"}}, {"mode": "no-cors"}):
                script = "([url, options]) => fetch(url, options).then(() => 'read', () => 'refused')"
                assert page.evaluate(script, [f"{url}api/refs", options]) == "refused"
            page.click("text=look")
            expect(page.locator("body")).to_contain_text("another page cannot open the viewer")
        finally:
            other.shutdown()


def test_a_file_is_shown_and_stepped(screen, tmp_path):
    Pattern(GLIDER).write(path := tmp_path / "my glider@home.rle")
    screen.open(screen.viewer.url(f"{path}@1").partition("#")[2] + "&x=0&y=0&zoom=16")
    assert screen.cells(16) == naive(GLIDER, LIFE.table, 1)
    screen.enter("g", "4")
    screen.shows("revision", "my glider_home.rle@4")
    assert screen.cells(16) == moved(GLIDER, 1, 1)
