"""`retrial serve` against the fake GitHub and a scripted model."""

import json
import os
import select
import subprocess
import threading
import time

import pytest
from cryptography.hazmat.primitives.serialization import PrivateFormat
from fake_github import TOKEN, app
from loopback import RETRIAL
from service import DASHBOARD_TOKEN, comment_event, pull_event, until

BUG = (1, "high", "The discount is added")


def hold_replies(model, first=1):
    """The model stays silent from its `first` request on, until the result is set."""
    release = threading.Event()
    model.before_reply = lambda: len(model.prompts) < first or release.wait(60)
    return release


def has_hung_up(connection):
    return bool(select.select([connection], [], [], 0)[0])


def test_a_pull_request_goes_from_a_finding_to_a_pass_and_replays_to_the_same(shop, service):
    service.start("--public-url", "https://reviews.invalid/")
    shop.model.findings = [BUG]
    service.handle(pull_event(shop.pull, "opened"))
    assert (shop.checks("review"), shop.checks("verdict")) == (["success"], ["failure"])
    assert shop.github.checks[0]["details_url"] == "https://reviews.invalid/pulls/acme/shop/1?job=1"

    shop.model.findings = []
    shop.push("total = price - discount\n")
    service.handle(pull_event(shop.pull))
    assert shop.checks("verdict") == ["failure", "failure"]

    asked = len(shop.model.prompts)
    (thread,) = shop.pull.threads
    for resolver, verdict in [
        ("author", "failure"),
        ("maintainer", "success"),
        ("", "failure"),
        ("maintainer", "success"),
    ]:
        thread.resolved_by = resolver
        service.handle(("pull_request_review_thread", pull_event(shop.pull, "resolved")[1]))
        assert shop.checks("verdict") == ["failure", verdict]
    assert len(shop.model.prompts) == asked
    assert len(shop.pull.comments) == 1

    replayed = shop.json("replay", service.data / "recordings")
    assert [loop["outcome"] for loop in replayed["loops"]] == ["converged"]
    assert sorted(it["merge_verdict"]["conclusion"] for it in replayed["reviews"]) == ["failure", "success"]

    assert not list(service.data.rglob("cart.py"))
    stored = b"".join(file.read_bytes() for file in service.data.rglob("*") if file.is_file())
    for secret in [TOKEN, app.WEBHOOK_SECRET, DASHBOARD_TOKEN, app.pem().splitlines()[1]]:
        assert secret.encode() not in stored and secret not in service.log.read_text()
    assert "discount" not in service.log.read_text()


def test_a_new_head_hangs_up_on_the_model_and_a_late_delivery_does_not(shop, service):
    service.start()
    release = hold_replies(shop.model)
    first = pull_event(shop.pull, "opened")
    service.deliver(first)
    until(lambda: shop.model.prompts)
    shop.push("total = price - discount\n")
    service.deliver(pull_event(shop.pull))
    until(lambda: len(shop.model.prompts) == 2)
    service.deliver(first)
    until(lambda: not service.sql("SELECT id FROM jobs WHERE state = 'received'"))
    assert [has_hung_up(it) for it in shop.model.connections] == [True, False]

    release.set()
    service.settle()
    assert (shop.checks("review"), shop.checks("verdict")) == (["cancelled", "success"], ["success"])
    assert [len(os.listdir(service.data / it)) for it in ("recordings", "unfinished")] == [1, 1]


def test_a_push_whose_delivery_is_lost_during_a_review_is_still_reviewed(shop, service):
    service.start()
    shop.model.before_reply = lambda: len(shop.pull.commits) > 1 or shop.push("total = 0\n")
    service.handle(pull_event(shop.pull, "opened"))
    assert (shop.checks("review"), shop.checks("verdict")) == (["cancelled", "success"], ["success"])


def test_closing_stops_the_review_and_reopening_starts_another(shop, service):
    service.start()
    release = hold_replies(shop.model)
    service.deliver(pull_event(shop.pull, "opened"))
    until(lambda: shop.model.prompts)
    shop.pull.state = "CLOSED"
    service.handle(pull_event(shop.pull, "closed"))
    assert (shop.checks("review"), shop.checks("verdict")) == (["cancelled"], [])
    release.set()
    shop.pull.state = "OPEN"
    service.handle(pull_event(shop.pull, "reopened"))
    assert shop.checks("verdict") == ["success"]


@pytest.mark.parametrize(("model", "requests"), [("scripted", 3), ("another", 4)])
def test_after_a_kill_only_the_unanswered_request_is_sent_again_unless_the_model_changed(
    shop, service, model, requests
):
    shop.model.findings = [BUG]
    service.start()
    release = hold_replies(shop.model, first=2)
    service.deliver(pull_event(shop.pull, "opened"))
    until(lambda: len(shop.model.prompts) == 2)
    service.kill()
    release.set()
    service.start(model=model)
    service.settle()
    assert len(shop.model.prompts) == requests
    assert (shop.checks("review"), shop.checks("verdict")) == (["success"], ["failure"])


def test_a_failing_provider_makes_a_dead_letter_which_goes_on_from_its_recording(shop, service):
    shop.model.findings = [BUG]
    shop.model.before_reply = lambda: setattr(
        shop.model, "status", 503 if len(shop.model.prompts) > 1 else 200
    )
    service.start()
    service.deliver(pull_event(shop.pull, "opened"))
    service.hurry()
    assert len(shop.model.prompts) == 1 + 4 * 3
    assert (shop.checks("review"), shop.checks("verdict")) == (["failure"], ["action_required"])
    assert "Job 1, for acme/shop#1: the review failed in verification" in service.command("dead-letters")
    assert "no dead letter" in service.command("retry", "7", code=2)

    shop.model.before_reply = lambda: setattr(shop.model, "status", 200)
    service.command("retry", "--all")
    service.settle()
    assert [it for it in shop.model.prompts if "<candidates>" not in it] == shop.model.prompts[:1]
    assert (shop.checks("review"), shop.checks("verdict")) == (["failure", "success"], ["failure"])
    assert "There is none" in service.command("dead-letters")


def test_a_refused_key_is_not_retried_and_a_command_revives_its_job(shop, service):
    shop.model.status = 401
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    assert (len(shop.model.prompts), shop.checks("verdict")) == (1, ["action_required"])
    shop.model.status = 200
    service.handle(comment_event(shop.pull, "maintainer"))
    assert shop.checks("verdict") == ["success"]
    assert not service.sql("SELECT id FROM jobs WHERE state = 'dead'")


def test_it_starts_and_queues_while_github_is_down(shop, service):
    working = shop.github.intercept
    shop.github.intercept = lambda *_: (503, {})
    service.start()
    assert [service.request("GET", it).status for it in ("/health", "/health/github")] == [200, 503]
    service.deliver(comment_event(shop.pull, "maintainer", f"@{app.SLUG} review"))
    service.deliver(comment_event(shop.pull, "maintainer", "@author please look"))
    until(lambda: service.sql("SELECT id FROM jobs WHERE failures > 0"))
    shop.github.intercept = working
    service.hurry()
    assert shop.checks("verdict") == ["success"]
    assert [it.reactions for it in shop.pull.comments[:2]] == [["EYES"], []]
    until(lambda: service.request("GET", "/health/github").status == 200)


def test_no_check_is_left_running_by_an_outage_that_outlasts_the_retries(shop, service):
    working = shop.github.intercept
    shop.model.before_reply = lambda: setattr(shop.github, "intercept", lambda *_: (502, {}))
    service.start()
    service.deliver(pull_event(shop.pull, "opened"))

    def has_failed_to_say_so():
        service.sql("UPDATE jobs SET due_at = 0 WHERE state = 'queued'")
        return service.sql("SELECT id FROM jobs WHERE state = 'failing' AND due_at > 0")

    until(has_failed_to_say_so)
    shop.github.intercept = working
    service.hurry()
    assert (shop.checks("review"), shop.checks("verdict")) == (["failure"], ["action_required"])


def test_a_long_rate_limit_puts_the_job_off_without_using_up_an_attempt(shop, service):
    limited = (403, {"message": "rate limit"}, {"retry-after": "900"})
    shop.github.intercept = lambda name, carry_out: limited if "/pulls/" in name else carry_out()
    service.start()
    service.deliver(pull_event(shop.pull, "opened"))
    ((due_at, failures),) = until(lambda: service.sql("SELECT due_at, failures FROM jobs WHERE due_at > 0"))
    assert (due_at / 1000 - time.time() > 800, failures) == (True, 0)


@pytest.mark.parametrize("author", ["stranger", "helper[bot]"])
def test_a_strangers_commits_each_wait_for_a_writers_command(shop, service, author):
    shop.pull.author, shop.pull.is_from_fork = author, True
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    service.handle(comment_event(shop.pull, "reader"))
    assert (shop.model.prompts, shop.checks("verdict")) == ([], ["action_required"])
    service.handle(comment_event(shop.pull, "maintainer"))
    assert shop.checks("verdict") == ["success"]
    shop.push("total = 0\n")
    service.handle(pull_event(shop.pull))
    assert (len(shop.model.prompts), shop.checks("verdict")) == (1, ["success", "action_required"])


def test_a_draft_waits_and_a_command_the_rerun_button_or_a_new_base_starts_a_review(shop, service):
    shop.pull.draft = True
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    assert not shop.github.checks
    command = comment_event(shop.pull, "maintainer")
    for _ in range(2):
        service.deliver(command, "the same")
        service.settle()
    assert len(shop.model.prompts) == 1

    for app_id, requests in [(1, 1), (app.APP_ID, 2)]:
        check = {"external_id": shop.github.checks[0]["external_id"], "app": {"id": app_id}}
        service.handle(
            ("check_run", {"action": "rerequested", "check_run": check, "sender": {"login": "maintainer"}})
        )
        assert len(shop.model.prompts) == requests

    shop.pull.draft = False
    shop.pull.base = shop.head()
    shop.push("total = 0\n")
    service.handle(pull_event(shop.pull, "edited", changes={"base": {}}))
    assert shop.checks("verdict") == ["success", "success"]


@pytest.mark.parametrize("usage", [{"cost": 0.01}, {"prompt_tokens": 5000, "completion_tokens": 100}, {}])
def test_the_daily_limit_holds_across_a_restart_whatever_is_known_of_the_cost(shop, service, usage):
    shop.model.usage = usage
    for text in ("total = 0\n", "total = 1\n"):
        service.kill()
        service.start("--max-daily-cost-usd", "0.01")
        shop.push(text)
        service.handle(pull_event(shop.pull))
    assert (len(shop.model.prompts), shop.checks("verdict")) == (1, ["success", "action_required"])
    service.sql("UPDATE spending SET day = '2020-01-01'")
    service.handle(comment_event(shop.pull, "maintainer"))
    assert shop.checks("verdict") == ["success", "success"]


def resolve(shop, service, by):
    shop.pull.threads[0].resolved_by = by
    service.deliver(("pull_request_review_thread", pull_event(shop.pull, "resolved")[1]))
    service.hurry()


def verdict_in_force(shop):
    on_head = [it for it in shop.github.checks if it["head_sha"] == shop.pull.commits[-1]]
    return [it["conclusion"] for it in on_head if it["name"] == "retrial verdict"][-1]


@pytest.fixture
def passed_by_resolving(shop, service):
    shop.model.findings = [BUG]
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    resolve(shop, service, "maintainer")
    assert verdict_in_force(shop) == "success"


@pytest.mark.usefixtures("passed_by_resolving")
@pytest.mark.parametrize("meanwhile", ["closed", "on another head"])
def test_a_thread_that_was_reopened_meanwhile_ends_an_earlier_pass(shop, service, meanwhile):
    if meanwhile == "closed":
        shop.pull.state = "CLOSED"
    else:
        shop.push("total = price + discount\n")
    service.handle(pull_event(shop.pull))
    resolve(shop, service, "")
    shop.pull.state = "OPEN"
    del shop.pull.commits[1:]
    service.handle(pull_event(shop.pull, "reopened"))
    assert verdict_in_force(shop) == "failure"


@pytest.mark.usefixtures("passed_by_resolving")
def test_a_pass_that_cannot_be_brought_up_to_date_does_not_stand(shop, service):
    shop.github.intercept = lambda name, carry_out: (400, {}) if name.endswith("/reviews") else carry_out()
    resolve(shop, service, "")
    assert verdict_in_force(shop) == "action_required"


def test_the_pass_against_another_base_does_not_outlast_that_base(shop, service):
    bases = [shop.pull.base, shop.head()]
    shop.push("total = 0\n")
    service.start()
    for base, status, verdict in [
        (0, "insufficient", "action_required"),
        (1, "refuted", "success"),
        (0, "", "action_required"),
    ]:
        shop.model.findings, shop.model.verdict, shop.pull.base = [BUG], status, bases[base]
        service.handle(pull_event(shop.pull, "edited", changes={"base": {}}))
        assert verdict_in_force(shop) == verdict


def test_a_delivery_outlasts_an_outage_that_makes_it_a_dead_letter(shop, service):
    working = shop.github.intercept
    shop.github.intercept = lambda name, carry_out: (502, {}) if "access_tokens" in name else carry_out()
    service.start()
    service.deliver(pull_event(shop.pull, "opened"))
    until(lambda: service.sql("UPDATE jobs SET due_at = 0") or "Job 1" in service.command("dead-letters"))
    shop.github.intercept = working
    service.hurry()
    assert shop.checks("verdict") == ["success"]


def test_superseded_reviews_count_against_their_pull_requests_limit(shop, service):
    shop.model.before_reply = lambda: shop.push(f"total = {len(shop.model.prompts)}\n")
    service.start("--max-total-cost-usd", "0.025")
    service.handle(pull_event(shop.pull, "opened"))
    assert (len(shop.model.prompts), shop.checks("verdict")) == (3, ["action_required"])


def test_a_revived_job_gets_past_damaged_files_but_not_past_the_daily_limit(shop, service):
    shop.model.status = 401
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    assert "provider answered 401" in service.log.read_text()
    next((service.data / "unfinished").iterdir()).write_text("damaged")
    ref = service.data / "cache/git/1/refs/commits" / shop.pull.base
    ref.rename(ref.with_suffix(".lock"))
    service.handle(comment_event(shop.pull, "maintainer"))
    assert len(shop.model.prompts) == 2
    service.sql("REPLACE INTO spending VALUES (date('now'), 1, 0, 99)")
    service.handle(comment_event(shop.pull, "maintainer"))
    assert len(shop.model.prompts) == 2


def test_a_pull_request_that_changes_nothing_is_no_dead_letter(shop, service):
    shop.push("total = price\n")
    service.start()
    service.handle(pull_event(shop.pull))
    assert shop.checks("review") == ["action_required"] and "There is none" in service.command("dead-letters")


def test_the_token_is_not_sent_to_a_clone_url_on_another_site(shop, service):
    shop.github.clone_url = "https://elsewhere.invalid/acme/shop.git"
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    assert "not on the API's own site" in service.command("dead-letters")


def test_a_renamed_repository_keeps_its_reviews(shop, service):
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    service.repository_name = "store"
    service.handle(pull_event(shop.pull, "reopened"))
    assert len(shop.model.prompts) == 1


def test_pruning_keeps_recordings_labels_and_their_jobs(shop, service):
    service.start()
    for _ in range(2):
        service.handle(pull_event(shop.pull, "opened"))
    service.kill()
    service.sql("UPDATE jobs SET updated_at = id")
    (service.data / "labels.csv").write_text("case,finding,label\n")
    (service.data / "cache/packages/old").touch()
    for file in service.data.rglob("*"):
        os.utime(file, (0, 0))
    (service.data / "cache/packages/new").touch()
    service.start()
    until(lambda: os.listdir(service.data / "cache/packages") == ["new"])
    assert (os.listdir(service.data / "cache/git"), service.sql("SELECT id FROM jobs")) == ([], [(1,)])
    assert (service.data / "labels.csv").exists() and "Passed" in service.get("/pulls/acme/shop/1").text
    assert len(os.listdir(service.data / "recordings")) == 1


def test_the_endpoint_turns_away_what_is_no_signed_delivery(service):
    service.start()
    headers = {"x-github-event": "ping", "x-github-delivery": "1", "x-hub-signature-256": "sha256=00"}
    for method, own, status in [
        ("GET", headers, 405),
        ("PUT", headers, 405),
        ("POST", {}, 400),
        ("POST", {**headers, "content-length": "2000001"}, 413),
        ("POST", headers, 401),
    ]:
        assert service.request(method, "/webhooks/github", None, own).status == status


def test_it_refuses_to_start_without_a_secret_with_a_bad_key_or_beside_another(service):
    service.start()
    assert "another service is using" in service.command(*service.flags(), code=2)
    service.environment["RETRIAL_GITHUB_PRIVATE_KEY"] = "not a key"
    assert "RSA key" in service.command(*service.flags(), code=2)
    service.environment["RETRIAL_WEBHOOK_SECRET"] = " "
    assert "RETRIAL_WEBHOOK_SECRET is not set" in service.command(*service.flags(), code=2)


def test_check_names_what_the_app_or_an_installation_lacks(shop, service):
    service.environment["RETRIAL_GITHUB_PRIVATE_KEY"] = app.pem(PrivateFormat.PKCS8).replace("\n", "\\n")
    assert "all that it needs" in service.command("check")
    shop.github.app.accepted["checks"] = "read"
    assert "installation 42 lacks the permission checks: write" in service.command("check", code=1)
    shop.github.app.is_installed = False
    assert "not installed" in service.command("check", code=1)
    service.environment["RETRIAL_GITHUB_APP_ID"] = "1"
    assert "refused the App's id or private key" in service.command("check", code=2)


def test_registering_in_a_browser_writes_secrets_that_the_service_starts_with(
    shop, service, browser, tmp_path
):
    command = [
        RETRIAL,
        "serve",
        "register",
        "--public-url",
        "https://reviews.invalid",
        "--organization",
        "acme",
    ]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    register = subprocess.Popen([*command, "--api-url", shop.github.url], cwd=tmp_path, text=True, **pipes)
    manifests = []

    def confirm(route):
        manifests.append(json.loads(route.request.post_data_json["manifest"]))
        route.fulfill(status=302, headers={"location": manifests[0]["redirect_url"] + "?code=synthetic-code"})

    page = browser.new_page()
    page.route(f"{shop.github.url}/organizations/acme/settings/apps/new", confirm)
    page.goto(register.stderr.readline().split()[-1])
    page.get_by_role("button").click()
    page.get_by_text("GitHub has made the App").wait_for()
    printed = "".join(register.communicate(timeout=30))
    assert register.returncode == 0 and "all that it needs" in printed and app.WEBHOOK_SECRET not in printed
    assert manifests[0]["hook_attributes"]["url"] == "https://reviews.invalid/webhooks/github"
    assert (
        not manifests[0]["public"] and app.PERMISSIONS.items() <= manifests[0]["default_permissions"].items()
    )

    file = tmp_path / ".private/retrial.env"
    assert file.stat().st_mode & 0o777 == 0o600
    loaded = subprocess.check_output(["sh", "-c", 'set -a; . "$0"; env', file], env={}, text=True)
    service.environment.update(
        line.split("=", 1) for line in loaded.splitlines() if line.startswith("RETRIAL")
    )
    service.start()
    service.handle(pull_event(shop.pull, "opened"))
    assert shop.checks("verdict") == ["success"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=30).returncode == 2
