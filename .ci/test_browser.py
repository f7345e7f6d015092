"""Uses the demo's HTML report in headless Chromium."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parent.parent
RETRIAL = os.environ.get("RETRIAL", str(ROOT / "target/release/retrial"))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    subprocess.run([RETRIAL, "calibrate", "--demo", "--out", "."], cwd=folder, check=True)
    return folder


@pytest.fixture
def open_page(browser, report):
    """Opens the report, and afterwards requires no console error and no other request."""
    address, trouble = (report / "report.html").as_uri(), []

    def open_page(**options):
        page = browser.new_page(**options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url == address or trouble.append(request.url))
        page.goto(address)
        return page

    yield open_page
    assert trouble == []


def test_the_slider_shows_what_replay_publishes(open_page, report):
    page = open_page()
    curve = json.loads((report / "report.json").read_text())["confidence"]["curve"]
    for position in (0, len(curve) - 5, len(curve) // 2):
        threshold, published = curve[position]["threshold"], curve[position]["published"]
        page.get_by_role("slider").fill(str(position))
        expect(page.locator(".stop:visible")).to_contain_text(f"{threshold:.2f} publishes {published}")
        expect(page.locator(".slider tbody tr:visible")).to_have_count(published)


def test_cases_filter_and_open(open_page):
    page = open_page()
    page.get_by_label("Kind").select_option("loop")
    page.get_by_label("Outcome").select_option("escalated")
    shown = page.locator("details:visible")
    assert shown.count() > 0
    assert all("escalated" in text for text in shown.all_inner_texts())

    page.get_by_label("Outcome").select_option("")
    page.get_by_label("Search").fill("synthetic-loop-123")
    expect(shown).to_have_count(1)
    expect(shown.locator("table")).to_be_hidden()
    shown.locator("summary").click()
    expect(shown.locator("table")).to_be_visible()


def test_the_page_reads_without_javascript(open_page):
    page = open_page(java_script_enabled=False)
    expect(page.locator(".answer").first).to_contain_text("verification.min_confidence")
    expect(page.locator(".stop:visible")).to_contain_text("0.80 publishes")
    expect(page.get_by_role("slider")).to_be_hidden()
    page.locator("summary").first.click()
    expect(page.locator("details > div").first).to_be_visible()


def test_a_narrow_dark_screen_does_not_scroll_sideways(open_page):
    page = open_page(viewport={"width": 360, "height": 740}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
