"""The whole loop in headless Chromium, from the first task to a pair table."""

import json
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.editor.support import serving
from tests.support import call, editing, run_here, unpack

pytestmark = pytest.mark.browser
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
MARKUP = '<img src="x" id="injected">'
PATIENCE_MS = 120_000  # the first suggestion waits for the model to load


@pytest.fixture
def page():
    """Afterwards, it has had no script error, no refusal by its content policy, and no request to another host."""
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert browser, f"The browser tests need one of {', '.join(BROWSERS)} on PATH."
    errors, hosts = [], set()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
    assert (errors, hosts) == ([], {"127.0.0.1"})


def settle(page):
    page.wait_for_selector('body[aria-busy="false"]')


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def click(page, selector):
    page.locator(selector).first.click()
    settle(page)


def visit(page, screen):
    page.click(f"nav a[href='#{screen}']")
    page.wait_for_selector(f"#{screen}")
    settle(page)


def become(page, name):
    settle(page)
    if page.is_visible("#person"):
        click(page, "#person")
    page.fill("#name", name)
    press(page, "Enter")


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, dx, dy):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + dx, start[1] + dy, steps=4)
    page.mouse.up()
    settle(page)


def changes(page):
    return page.locator("#changes li").all_inner_texts()


def edit_by_mouse(page):
    click(page, "#submit")
    expect(page.locator("#toast")).to_contain_text("unchanged")

    page.fill("#search", "cat")
    start, end = middle(page.locator("#library button").first), middle(page.locator("#stage"))
    drag(page, start, end[0] - start[0], end[1] - start[1])
    assert changes(page) == ["Added the cat"]
    assert middle(page.locator(".frame")) == pytest.approx(end, abs=25)
    click(page, "[data-action=remove]")
    assert changes(page) == []

    name = select_an_adult(page)
    before = middle(page.locator(".frame"))
    towards = (40 if before[0] < end[0] else -40), (30 if before[1] < end[1] else -30)
    drag(page, spot_on_the_selected(page), *towards)
    assert middle(page.locator(".frame")) == pytest.approx((before[0] + towards[0], before[1] + towards[1]), abs=1.5)
    drag(page, middle(page.locator("[data-part=Head]")), 40, 25)
    click(page, "[data-action=flip]")
    click(page, "#choices button[aria-pressed=false]")
    assert changes(page)[0].startswith(f"Moved the {name} by ")
    assert changes(page)[1:] == [f"Flipped the {name}", f"Changed the {name}'s expression", f"Turned the {name}'s head"]


def select_an_adult(page):
    """One whose head is on the canvas."""
    for _ in page.locator("#objects option").all():
        press(page, "n")
        head = page.locator("[data-part=Head]")
        if page.locator("[data-part=LeftArmTop]").count() and 20 < float(head.get_attribute("cy")) < 350:
            return page.locator("#objects option:checked").inner_text()
    raise AssertionError("The first scene has nobody to pose.")


def spot_on_the_selected(page):
    """Where a click would hit the selected object, and nothing that covers it."""
    return page.evaluate("""() => {
        const group = document.querySelector(`#scene [data-index="${document.getElementById("objects").value}"]`);
        const box = group.getBoundingClientRect();
        for (let y = Math.ceil(box.top); y < box.bottom; y += 3)
            for (let x = Math.ceil(box.left); x < box.right; x += 3)
                if (group.contains(document.elementFromPoint(x, y))) return [x, y];
    }""")


def edit_by_keyboard(page):
    press(page, "/", *"baby", "Enter")
    press(page, "Shift+ArrowLeft", "+", "Delete", "Control+z", "Control+y")
    assert changes(page) == []
    press(page, "n", "f", "e", "l", "l", "ArrowRight", "Escape", "c")
    told = [change.split()[0] for change in changes(page)]
    assert told == ["Flipped", "Changed", "Turned", "Added"]
    press(page, "Control+z")
    assert len(changes(page)) == 3


def accept_a_suggestion(page):
    for _ in range(10):
        click(page, "#suggest")
        if page.locator("#suggestions button").count():
            break
        click(page, "#skip")
    assert changes(page) == []
    click(page, "#suggestions button")
    assert changes(page)


def submit(page, intended):
    """Two questions about one scene may get the same edit, so the picture alone is no key."""
    intended[page.inner_text("#question"), page.inner_html("#scene > svg")] = page.inner_text("#target")
    press(page, "Control+Enter")
    expect(page.locator("#toast")).to_contain_text("Your scene is stored")


def test_from_the_first_edit_to_a_pair_table(page, data, unbalanced, store, tmp_path, capsys):
    run = run_here(data, tmp_path / "trained", models="reasoner", seeds=1).folder
    flags, intended = ("--data", unbalanced, "--store", store, "--votes", 2), {}
    with serving(*flags, "--run", run, "--port", 0) as address:
        page.goto(address)
        become(page, "maker")
        edit_by_mouse(page)
        assert page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [1280, 720]
        submit(page, intended)
        accept_a_suggestion(page)
        submit(page, intended)
        click(page, "#impossible")
        edit_by_keyboard(page)
        draft = page.inner_html("#scene"), changes(page)
        page.reload()
        settle(page)
        assert (page.inner_html("#scene"), changes(page)) == draft

    page.keyboard.press("Control+z")  # the server has been killed
    expect(page.locator("#offline")).to_be_visible()
    with serving(*flags, "--port", urlsplit(address).port):
        settle(page)
        assert (page.inner_html("#scene"), changes(page)) == draft
        submit(page, intended)
        while not all(split["rows"] >= 6 for split in page.request.get(f"{address}api/progress").json()["splits"]):
            press(page, "n", "f")
            submit(page, intended)

        visit(page, "vote")
        expect(page.locator("#no-ballot")).to_be_visible()
        for voter in ("first voter", "second voter"):
            become(page, voter)
            for _ in intended:
                press(page, intended[page.inner_text("#vote-question"), page.inner_html("#vote-picture > svg")][0])
            expect(page.locator("#no-ballot")).to_be_visible()
        visit(page, "progress")
        assert page.locator("#outcomes b").all_inner_texts()[:4] == [str(len(intended)), "0", "0", "1"]

    assert call(capsys, "export", "--data", unbalanced, "--store", store, tmp_path / "set")[0] == 0
    assert call(capsys, "check", "--data", tmp_path / "set")[0] == 0
    folder = run_here(tmp_path / "set", tmp_path / "retrained", models="prior,reasoner", seeds=1).folder
    rows = json.loads((folder / "results.json").read())["rows"]
    pairs = {row["model"]: row for row in rows if row["test"] == "pairs"}
    assert pairs.keys() == {"prior", "reasoner"}
    assert pairs["prior"]["mean"] == 0  # one answer for both scenes of a pair is never right
    assert pairs["prior"]["n"] >= 3
    assert "pairs of complementary scenes" in (folder / "report.md").read().decode()


def test_names_and_questions_stay_text(page, unbalanced, store, tmp_path):
    data = unpack(unbalanced, tmp_path / "data")
    for pattern in (f"{kind}*{split}2015_questions.json" for kind in "OM" for split in ("train", "val")):
        with editing(data, pattern) as content:
            for question in content["questions"]:
                question["question"] += MARKUP
    with serving("--data", data, "--store", store, "--port", 0, "--token", "sixteen characters") as address:
        page.goto(address)
        become(page, MARKUP)
        assert page.inner_text("#person") == MARKUP
        assert page.inner_text("#question").endswith(MARKUP)
        press(page, "n", "f", "Control+Enter")
        visit(page, "vote")
        become(page, "voter")
        assert page.inner_text("#vote-question").endswith(MARKUP)
        visit(page, "progress")
        assert page.locator("#people td").first.inner_text() == MARKUP
        assert page.locator("#injected").count() == 0
