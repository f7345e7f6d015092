"""The service's dashboard, in headless Chromium and over plain HTTP."""

import json
import threading

import pytest
from playwright.sync_api import expect
from service import DASHBOARD_TOKEN, pull_event, until

MARKUP = "<img src=x onerror=alert(1)> `lone & </pre></script>"
PAGES = ["/", "/pulls/acme/shop/1", "/calibration", "/api/reviews/acme/shop/1"]
FORM = {"content-type": "application/x-www-form-urlencoded"}


@pytest.fixture
def reviewed(shop, service):
    shop.pull.title = f"Title {MARKUP}"
    shop.push(f"total = '{MARKUP}' + {'x' * 300}\ntax = 0\n")
    shop.model.findings = [(1, "high", f"Finding {MARKUP}"), (2, "low", "The tax is zero")]
    service.start("--set", "verification.max_findings=1")
    service.handle(pull_event(shop.pull, "opened"))
    return service


@pytest.fixture
def sign_in(browser, service):
    """Opens a page, and afterwards requires no script error, no dialog and no request to elsewhere."""
    trouble, pages = [], []

    def sign_in(path, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", trouble.append)
        page.on("dialog", trouble.append)
        page.on("request", lambda it: it.url.startswith(service.url) or trouble.append(it.url))
        page.goto(service.url + path)
        page.get_by_label("Token").fill(DASHBOARD_TOKEN)
        page.get_by_role("button").click()
        page.get_by_role("navigation", name="Pages").wait_for()
        return page

    yield sign_in
    for page in pages:
        page.close()
    assert trouble == []


def test_every_page_and_action_needs_the_token(reviewed):
    for path in PAGES:
        for headers in [
            {},
            {"authorization": "Bearer wrong"},
            {"cookie": "retrial_session=99999999999999.00"},
        ]:
            reply = reviewed.request("GET", path, None, headers)
            assert (reply.status, reply.headers["www-authenticate"]) == (401, "Bearer")
        assert reviewed.get(path).headers["cache-control"] == "private, no-store"
    assert reviewed.request("POST", "/login", "token=wrong&next=/", FORM).status == 401

    login = reviewed.request("POST", "/login", f"token={DASHBOARD_TOKEN}&next=//elsewhere.invalid", FORM)
    assert login.headers["location"] == "/" and DASHBOARD_TOKEN not in login.headers["set-cookie"]
    session = {"cookie": login.headers["set-cookie"].split(";")[0], **FORM}
    assert reviewed.request("GET", "/", None, session).status == 200
    for path in ("/label", "/retry"):
        form = "job=1&finding=a&choice=real"
        assert [reviewed.request("POST", path, form, it).status for it in (FORM, session)] == [401, 403]

    reviewed.kill()
    del reviewed.environment["RETRIAL_DASHBOARD_TOKEN"]
    reviewed.start()
    assert {reviewed.get(path, authorization="Bearer ").status for path in PAGES} == {404}


def test_the_api_gives_the_latest_review_and_304_until_it_changes(shop, reviewed):
    reply = reviewed.get(PAGES[-1])
    body = json.loads(reply.text)
    assert reply.headers["etag"] == f'"{body["revision"]}"'
    assert (body["phase"], body["outcome"]["findings"], body["budget"]["costUsd"]) == ("completed", 1, 0.02)
    assert body["review"]["findings"][0]["line"] == 1 and MARKUP in body["diff"]
    unless_changed = {"if-none-match": reply.headers["etag"]}
    assert reviewed.get(PAGES[-1], **unless_changed).status == 304
    shop.push("total = 0\n")
    reviewed.handle(pull_event(shop.pull))
    assert json.loads(reviewed.get(PAGES[-1], **unless_changed).text)["revision"] > body["revision"]
    assert [reviewed.get(f"/api/reviews/acme/shop/{it}").status for it in ("2", "x")] == [404, 400]


def test_the_page_follows_a_review_as_it_runs(shop, service, sign_in):
    shop.model.findings = [(1, "high", "The discount is added")]
    replies = threading.Semaphore(0)
    shop.model.before_reply = lambda: replies.acquire(timeout=60)
    service.start()
    service.deliver(pull_event(shop.pull, "opened"))
    until(lambda: shop.model.prompts)
    main = sign_in("/?repo=acme/shop&pr=1").get_by_role("main")
    expect(main).to_contain_text("+total = price + discount")
    for shown in ["discovery: under way", "verification: under way", "1 finding open"]:
        expect(main).to_contain_text(shown, timeout=15000)
        replies.release()


@pytest.mark.parametrize("has_script", [True, False])
def test_a_mark_is_an_ordinary_label(shop, reviewed, sign_in, has_script):
    page = sign_in("/", java_script_enabled=has_script)
    page.get_by_role("link", name="acme/shop#1").click()
    expect(page.get_by_role("main")).to_contain_text("verification.max_findings leaves no room")
    forms = page.locator("form")
    for position, name, labels in [
        (0, "False", [False, None]),
        (1, "False", [False, False]),
        (0, "Real", [True, False]),
        (1, "Clear", [True, None]),
    ]:
        forms.nth(position).get_by_role("button", name=name).click()
        expect(forms.nth(position).locator("[aria-pressed]")).to_have_text([] if name == "Clear" else [name])
        listed = shop.json("findings", reviewed.data / "recordings", "--labels", reviewed.data / "labels.csv")
        assert [it["label"] for it in listed["findings"]] == labels[: len(listed["findings"])]
    page.get_by_role("link", name="Calibration").click()
    expect(page.locator(".answer").first).to_contain_text("verification.min_confidence")


def test_titles_and_code_stay_text_and_fit_a_narrow_screen(reviewed, sign_in):
    page = sign_in("/", viewport={"width": 360, "height": 740})
    for path, texts in [
        ("/", ["Title "]),
        (PAGES[1], ["Title ", "Finding ", "+total = '"]),
        ("/calibration", []),
    ]:
        page.goto(reviewed.url + path)
        for text in texts:
            expect(page.locator("body")).to_contain_text(text + MARKUP)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_dead_letter_is_queued_again_with_its_button(shop, service, sign_in):
    shop.model.status = 401
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    shop.model.status = 200
    page = sign_in("/")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".links")).to_contain_text("Passed", timeout=15000)
