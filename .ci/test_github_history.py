"""`retrial github pull` and `status`, against the fake GitHub. The bots' posts are synthetic."""

import json
import time

import pytest
from fake_github.state import Post
from loopback import git

CODEX = "chatgpt-codex-connector[bot]"
CURSOR = "cursor[bot]"
FOLDER = ".private/github/acme/shop"


def codex_round(pull, findings):
    inline = [("cart.py", line, f"**![P1 Badge](a) Bug {line}**\n\nWhy.") for line in range(1, findings + 1)]
    pull.review(CODEX, "" if findings else "Codex Review: Didn't find any major issues.", inline)


def add_loops(shop, count):
    for number in range(count):
        pull = shop.github.open("a" * 40)
        for findings in (2, 1, 0):
            pull.commits.append(f"{number:038x}{findings:02x}")
            codex_round(pull, findings)
        pull.state = "MERGED"


def status(shop, code, *flags):
    return shop.json("github", "status", "acme/shop#1", *flags, code=code)


def test_200_pull_requests_take_few_requests_and_a_second_pull_fewer(shop):
    add_loops(shop, 230)
    assert f"retrial calibrate {FOLDER}" in shop.run("github", "pull", "acme/shop").stdout
    assert len(shop.github.calls) <= 60
    report = shop.json("calibrate", FOLDER)
    assert (report["convergence"]["loops"], report["reviewers"][0]["findings"]) == (200, 600)
    assert (shop.clone / FOLDER / "pr-231.json").stat().st_mode & 0o077 == 0
    assert not shop.github.git("-C", shop.clone, "status", "--porcelain").stdout

    shop.github.calls.clear()
    shop.github.pulls[100].threads[0].resolved_by = "author"
    shop.github.pulls[200].comment("author", "Thanks.")
    assert "Saved 2 pull requests" in shop.run("github", "pull", "acme/shop").stdout
    assert len(shop.github.calls) <= 5
    assert sum(it["acted_on"] is True for it in shop.json("findings", FOLDER)["findings"]) == 1


def test_an_interrupted_pull_goes_on_where_it_stopped(shop):
    add_loops(shop, 29)
    refusal = (401, {"message": "Bad credentials"})
    shop.github.intercept = lambda _name, carry_out: carry_out() if len(shop.github.calls) < 4 else refusal
    assert "refused the token" in shop.run("github", "pull", "acme/shop", code=2).stderr
    shop.github.intercept = lambda _name, carry_out: carry_out()
    assert "Saved 10 pull requests" in shop.run("github", "pull", "acme/shop").stdout


def test_q14_every_list_is_read_past_its_first_page(shop):
    add_loops(shop, 3)
    pull = shop.github.pulls[4]
    pull.commits += [f"{number:040x}" for number in range(1000, 1150)]
    codex_round(pull, 120)
    pull.threads[0].comments += [Post("author", "Hm.") for _ in range(140)] + [Post("author", "Fixed.")]
    since = [
        "--since",
        shop.github.pulls[3].created,
        "--manifest",
        "manifest.json",
        "--corpus",
        "corpus.json",
    ]
    shop.run("github", "pull", "https://github.invalid/acme/shop", *since)
    findings = shop.json("findings", FOLDER)["findings"]
    assert len(findings) == 126 and sum(it["acted_on"] is True for it in findings) == 1
    manifest = json.loads((shop.clone / "manifest.json").read_text())["pullRequests"]
    assert [(it["number"], len(it["heads"])) for it in manifest] == [(3, 3), (4, 153)]
    assert "154 later commits" in shop.run("corpus", "check", "manifest.json", code=1).stdout
    assert "already exists" in shop.run("github", "pull", "acme/shop", *since, code=2).stderr


def test_the_corpus_can_be_reviewed_and_calls_no_case_clean(shop):
    shop.run("github", "pull", "acme/shop", "--corpus", "corpus.json")
    git(shop.clone, "fetch")
    shop.model.findings = [(1, "high", "The discount is added")]
    shop.run(
        "review", "--cases", "corpus.json", "--record", "out", "--model", "m", "--base-url", shop.model.url
    )
    (finding,) = shop.json("findings", "out", "--labels", "corpus.json", "--labels-complete")["findings"]
    assert (finding["case"], finding["label"]) == ("acme/shop#1", None)


@pytest.mark.parametrize("kind", ["primary", "secondary", "graphql"])
def test_q8_a_rate_limit_is_waited_for(shop, kind):
    reset = int(time.time()) + 2
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(reset)}
    limited = {
        "primary": (403, {"message": "API rate limit exceeded"}, spent),
        "secondary": (429, {"message": "You have exceeded a secondary rate limit"}, {"retry-after": "2"}),
        "graphql": (200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, spent),
    }
    shop.github.intercept = lambda _name, carry_out: limited[kind] if time.time() < reset else carry_out()
    assert "rate limit" in shop.run("github", "pull", "acme/shop").stderr
    assert len(shop.github.calls) == 3


def test_a_wrong_name_or_token_or_address_is_named(shop):
    assert "has no such repository" in shop.run("github", "pull", "acme/other", code=2).stderr
    assert "refused the token" in shop.run("github", "pull", "acme/shop", token="expired-0123", code=2).stderr
    assert "https" in shop.run("github", "pull", "acme/shop", "--api-url", "http://a.invalid", code=2).stderr


def test_status_follows_a_loop_and_a_push_after_convergence(shop):
    assert status(shop, 4)["diagnosis"]["kind"] == "nothing_started"
    for number, (findings, code) in enumerate([(2, 1), (0, 0), (1, 1), (0, 0)]):
        shop.push(f"total = {number}\n")
        assert status(shop, 4)["status"] == "not_reviewed"
        codex_round(shop.pull, findings)
        assert status(shop, code, "--check")["rounds"] == number + 1
    assert shop.checks("status") == ["failure", "success", "failure", "success"]
    shop.pull.threads[1].resolved_by = "author"
    assert [it["title"] for it in status(shop, 0)["open_findings"]] == ["Bug 1"]


def test_status_uses_the_policy_of_the_base(shop):
    (shop.origin / "retrial.toml").write_text("[convergence]\nstall_window = 2\n")
    for number in range(2):
        shop.push(f"total = {number}\n")
        codex_round(shop.pull, 1)
    assert status(shop, 1)["status"] == "continue"
    shop.pull.base = shop.pull.commits[1]
    assert "had stopped improving" in shop.run("github", "status", "acme/shop#1", code=3).stdout
    shop.github.lacks = {"contents: read"}
    assert "`contents: read`" in shop.run("github", "status", "acme/shop#1", code=2).stderr


def test_status_waits_for_the_bot_that_had_findings_and_trusts_no_prose(shop):
    shop.pull.review(CURSOR, "", [("cart.py", 1, "### A bug\n\n**High Severity**")])
    shop.push("total = 1\n")
    codex_round(shop.pull, 0)
    assert status(shop, 4)["reason"] == {"kind": "waiting_for", "reviewers": ["cursor"]}
    assert status(shop, 0, "--reviewer", "codex")["status"] == "converged"
    shop.pull.review(CURSOR, "This changes how the total is worked out.")
    assert status(shop, 1)["reason"]["kind"] == "unknown_round"


def test_q14_status_says_why_there_is_no_review(shop):
    def diagnosis(*flags):
        return status(shop, 4, *flags)["diagnosis"]

    shop.pull.draft = True
    check = {"id": 1, "head_sha": shop.head(), "app": {"slug": "github-actions"}, "status": "completed"}
    shop.github.checks.append({**check, "name": "retrial verdict", "conclusion": "failure"})
    assert diagnosis()["kind"] == "draft"
    shop.pull.comment("reader", "@retrial review")
    assert diagnosis() == {"kind": "untrusted_command", "by": "reader"}
    shop.pull.comment("maintainer", "@retrial review")
    assert diagnosis() == {"kind": "unanswered_command", "by": "maintainer"}
    started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 600))
    shop.github.checks.append(
        {**check, "name": "retrial review", "status": "in_progress", "started_at": started}
    )
    assert (diagnosis()["minutes"], diagnosis()["is_overdue"]) == (10, False)
    assert diagnosis("--set", "budget.max_wall_time_ms=60000")["is_overdue"]


def test_status_believes_no_person_who_pastes_a_bots_words(shop):
    shop.pull.review("author", "No issues found.\n\n🤖 Generated with Claude Code")
    assert status(shop, 4)["reason"]["kind"] == "no_review_of_head"
    assert status(shop, 0, "--reviewer", "author")["status"] == "converged"


def test_status_is_of_the_head_whatever_came_last_and_waits_for_a_running_bot(shop):
    shop.push("total = 1\n")
    codex_round(shop.pull, 0)
    shop.pull.review(CODEX, "", [("cart.py", 1, "![P1 Badge](a) A bug")], commit=shop.pull.commits[0])
    assert status(shop, 0)["status"] == "converged"
    running = {"id": 1, "head_sha": shop.head(), "name": "Cursor Bugbot", "status": "in_progress"}
    shop.github.checks.append({**running, "app": {"slug": "cursor"}})
    assert status(shop, 4)["diagnosis"]["check"] == "Cursor Bugbot"


def test_an_escalated_loop_stays_so_until_it_converges(shop):
    for number, (findings, code) in enumerate([(2, 1), (2, 1), (2, 3), (1, 3), (0, 0), (1, 1)]):
        shop.push(f"total = {number}\n")
        codex_round(shop.pull, findings)
        status(shop, code)
