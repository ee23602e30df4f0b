"""The committed report, in a real browser."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from goodie.paths import ROOT

MEASURED = ROOT / "results" / "measured"
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
ON_SCREEN = """(picture, name) => {
  const { size: [width], panels } = JSON.parse(picture.dataset.lines);
  const box = picture.getBoundingClientRect(), scale = box.width / width;
  return panels[0].lines[name].points.map(([x, y]) => [box.left + x * scale, box.top + y * scale]);
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 1400}, offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.goto((MEASURED / "report.html").as_uri())
    yield page
    page.close()
    assert not faults


def picked(page):
    """The name over the values, and how many panels have its line drawn over them."""
    names = page.locator(".readout th:first-child").all_inner_texts()
    return names, page.locator("#main-figure polyline").count()


def test_pointing_at_a_name_picks_out_its_line_and_shows_the_records_values(page):
    page.locator("#main-figure").get_by_role("button", name="PaGNN").hover()
    assert picked(page) == (["PaGNN"], 5)
    table = pd.read_csv(MEASURED / "tables" / "accuracy_by_rate.csv")
    rows = table.query("dataset == 'cora' and method == 'pagnn' and mask == 'uniform'")
    shown = page.locator(".readout tbody").first.locator("td").all_inner_texts()
    assert shown == ["Cora", *(f"{row.mean:.1f} ± {row.std:.1f}" for row in rows.itertuples())]
    page.mouse.move(0, 0)
    assert picked(page) == ([], 0)


def test_pointing_at_a_line_names_it_and_a_click_keeps_it(page):
    *_, last = page.locator("#main-figure .picture").evaluate(ON_SCREEN, "MLP")
    page.mouse.move(*last)
    assert picked(page) == (["MLP"], 5)
    page.mouse.click(*last)
    page.mouse.move(0, 0)
    assert picked(page) == (["MLP"], 5)


def test_the_keyboard_does_the_same(page):
    page.locator("#main-figure").get_by_role("button", name="MLP").focus()
    page.keyboard.press("Tab")
    assert picked(page) == (["GCN"], 5)
    page.keyboard.press("Enter")
    assert page.locator("[aria-pressed=true]").all_inner_texts() == ["GCN"]
    page.keyboard.press("Escape")
    assert picked(page) == ([], 0)


def test_the_main_figure_opens_the_report_and_stands_again_in_its_place(page):
    assert page.locator("#main-figure").bounding_box()["y"] < 500
    page.get_by_role("link", name="Experiment 1 (Figure 8), uniform mask").click()
    again = page.locator("#figures-accuracy_by_rate_uniform ~ div .picture").first
    again.get_by_role("button", name="GOODIE").hover()
    assert again.locator("polyline").count() == 5


def test_a_phone_scrolls_only_figures_and_tables_sideways(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
