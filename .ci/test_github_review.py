"""`retrial github review`, against the fake GitHub and a scripted model."""

import itertools
import shutil

import pytest
from conftest import Shop
from fake_github import BOT, TOKEN

BUG = (1, "blocker", "The discount is added")
TAX = (2, "high", "No tax is charged")


def scenario(shop, review):
    """A bug is posted, a push leaves it open, and a fix with a resolved thread clears it."""
    shop.model.findings = [BUG]
    review()
    shop.push("total = price + discount\ntax = 1\n")
    review()
    shop.push("total = price - discount\ntax = 1\n")
    shop.model.findings = []
    shop.pull.threads[0].resolved_by = "maintainer"
    review()
    assert shop.checks("verdict") == ["failure", "failure", "success"]
    assert [len(shop.pull.threads), len(shop.pull.comments)] == [1, 1]
    assert [it.state for it in shop.pull.reviews] == ["DISMISSED"]
    assert None not in shop.checks("review")


def test_the_scenario_and_its_history_and_its_recordings_agree(shop):
    scenario(shop, shop.review)
    assert shop.checks("review") == ["success"] * 3
    assert "- cart.py: The discount is added" in shop.model.prompts[-1]
    shop.run("github", "pull", "acme/shop")
    recorded = shop.json("replay", ".private/recordings")
    for (loop,) in (recorded["loops"], shop.json("replay", ".private/github")["loops"]):
        assert (loop["id"], loop["outcome"], loop["round"]) == ("acme/shop#1", "converged", 3)
        assert loop["priorities"] == [[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    verdicts = {it["id"][-12:]: it["merge_verdict"]["conclusion"] for it in recorded["reviews"]}
    assert [verdicts[head[:12]] for head in shop.pull.commits] == shop.checks("verdict")
    assert shop.json("github", "status", "acme/shop#1")["status"] == "converged"
    assert not any(TOKEN.encode() in it.read_bytes() for it in shop.clone.rglob("*") if it.is_file())


@pytest.mark.parametrize("is_carried_out", [False, True])
def test_the_scenario_survives_a_failure_at_each_call(tmp_path, is_carried_out):
    """If the call is carried out all the same, the next try has also lost the disk, as in a workflow."""
    for failing in itertools.count(1):
        shop = Shop(tmp_path / str(failing))

        def intercept(_name, carry_out, shop=shop, failing=failing):
            if len(shop.github.calls) != failing:
                return carry_out()
            if is_carried_out:
                carry_out()
            # A read is tried again after a 502, and so would not show that it can fail.
            is_read = shop.github.calls[-1].startswith(("GET", "POST /graphql"))
            return (400 if is_read else 502), {"message": "Injected"}

        def review(shop=shop, failing=failing):
            before = len(shop.github.calls)
            shop.review(code=None)
            if before < failing <= len(shop.github.calls):
                if is_carried_out:
                    shutil.rmtree(shop.clone / ".private", ignore_errors=True)
                shop.review()

        shop.github.intercept = intercept
        scenario(shop, review)
        shop.close()
        if len(shop.github.calls) < failing:
            assert failing > 40
            return


def test_a_failed_delivery_and_a_dry_run_are_not_paid_for_again(shop):
    shop.model.findings = [BUG]
    printed = shop.review("--dry-run").stdout
    assert "Would post 1 new finding" in printed and "**BLOCKER: The discount is added**" in printed
    assert not shop.github.checks and not shop.pull.reviews and not shop.pull.comments
    paid = len(shop.model.prompts)
    shop.github.lacks = {"pull-requests: write"}
    assert "`pull-requests: write`" in shop.review(code=2).stderr
    assert (shop.checks("review"), shop.checks("verdict")) == (["failure"], ["action_required"])
    shop.github.lacks = set()
    shop.review()
    assert (len(shop.model.prompts), len(shop.pull.threads), shop.checks("verdict")) == (paid, 1, ["failure"])


def test_nothing_is_posted_if_the_head_moved(shop):
    shop.model.findings = [BUG]
    shop.model.before_reply = lambda: shop.pull.commits.append("f" * 40)
    assert "nothing was posted" in shop.review(code=1).stderr
    assert (shop.checks("review"), shop.checks("verdict")) == (["cancelled"], [])
    assert not shop.pull.reviews and not shop.pull.comments


def test_q1_only_our_own_bots_threads_and_summary_count(shop):
    shop.model.findings = [BUG]
    shop.review()
    (thread,) = shop.pull.threads
    # A person with the bot's bare name copies our posts, and another workflow quotes them.
    shop.pull.review("github-actions", "", [("cart.py", 1, thread.comments[0].body)])
    summary = shop.pull.comments.pop()
    shop.pull.comment("github-actions", summary.body)
    shop.pull.comment(BOT, f"Someone wrote:\n{summary.body}")
    for number in range(100):
        shop.pull.comment("author", f"Remark {number}")
    shop.pull.comments.append(summary)
    thread.resolved_by = "maintainer"
    shop.review()
    assert shop.checks("verdict") == ["success"] and len(shop.pull.comments) == 103


def test_q2_whatever_has_no_thread_is_posted(shop):
    shop.model.findings = [BUG]
    shop.review()
    shop.model.findings = [TAX]
    shop.review()
    assert [it.line for it in shop.pull.threads] == [1, 2]
    del shop.pull.threads[0]
    shop.review()
    assert [it.line for it in shop.pull.threads] == [2, 1]


def test_q3_an_open_finding_fails_and_doubt_does_not_pass(shop):
    shop.model.findings = [BUG]
    shop.model.verdict = "insufficient"
    shop.review()
    assert shop.checks("verdict") == ["action_required"]
    shop.review("--doubt-passes")
    assert shop.checks("verdict") == ["neutral"]
    shop.model.verdict = "confirmed"
    shop.review()
    shop.model.findings = []
    shop.review()
    assert shop.checks("verdict") == ["failure"]


def test_q3_without_threads_nothing_passes_or_is_posted_twice(shop):
    broken = (200, {"data": None, "errors": [{"message": "Something went wrong"}]})
    shop.github.intercept = lambda name, carry_out: broken if "reviewThreads" in name else carry_out()
    shop.review()
    assert shop.checks("verdict") == ["action_required"]
    shop.model.findings = [BUG]
    shop.review("--doubt-passes")
    shop.review("--doubt-passes")
    assert (shop.checks("verdict"), len(shop.pull.threads)) == (["failure"], 1)


def test_q4_the_author_cannot_resolve_a_blocker_and_a_resolution_is_remembered(shop):
    shop.model.findings = [BUG]
    shop.review()
    shop.pull.threads[0].resolved_by = "author"
    shop.review()
    assert shop.checks("verdict") == ["failure"] and "other than the author" in shop.pull.comments[0].body
    shop.review("--author-may-resolve")
    assert shop.checks("verdict") == ["success"]
    shop.pull.threads.clear()
    shop.review()
    assert shop.checks("verdict") == ["success"] and not shop.pull.threads
    assert "Found again, but resolved" in shop.pull.comments[0].body
    verdicts = [
        it["merge_verdict"]["conclusion"] for it in shop.json("replay", ".private/recordings")["reviews"]
    ]
    assert sorted(verdicts) == ["failure", "failure", "success", "success"]


def test_the_author_cannot_resolve_a_blocker_by_way_of_a_minor_namesake(shop):
    minor = (2, "low", BUG[2])
    shop.model.findings = [minor]
    shop.review()
    shop.pull.threads[0].resolved_by = "author"
    shop.model.findings = [minor, BUG]
    shop.review()
    shop.pull.threads[1].resolved_by = "author"
    shop.review()
    assert shop.checks("verdict") == ["failure"] and [it.line for it in shop.pull.threads] == [2, 1]
    assert "Also on line 2 (low)" in shop.pull.threads[1].comments[0].body


def test_a_thread_that_is_unresolved_again_replays_as_it_was_posted(shop):
    shop.model.findings = [BUG]
    shop.review()
    shop.model.findings = []
    for resolver in ("maintainer", ""):
        shop.pull.threads[0].resolved_by = resolver
        shop.push(f"total = '{resolver}'\n")
        shop.review()
    reviews = shop.json("replay", ".private/recordings")["reviews"]
    verdicts = {it["id"][-12:]: it["merge_verdict"]["conclusion"] for it in reviews}
    assert [verdicts[head[:12]] for head in shop.pull.commits] == shop.checks("verdict")
    assert shop.checks("verdict") == ["failure", "success", "failure"]


def test_status_and_the_loop_follow_a_rerun_of_one_head(shop):
    shop.review()
    shop.model.findings = [BUG]
    shop.review()
    assert shop.json("github", "status", "acme/shop#1", code=1)["open_findings"][0]["title"] == BUG[2]
    shop.pull.threads[0].resolved_by = "maintainer"
    shop.review()
    shop.run("github", "status", "acme/shop#1")
    shop.run("github", "pull", "acme/shop")
    for source in (".private/recordings", ".private/github"):
        assert shop.json("replay", source)["loops"][0]["priorities"] == [[1, 0, 0, 0]]


def test_q7_neither_a_lost_summary_nor_a_failed_fetch_leaves_a_pass(shop):
    shop.model.findings = [BUG]
    shop.github.files_without_diff = {"cart.py"}
    shop.review()
    shop.pull.comments.clear()
    shop.model.findings = []
    shop.review()
    assert shop.checks("verdict") == ["failure"]
    shop.pull.base = "f" * 40
    shop.review(code=2)
    assert shop.checks("verdict") == ["failure", "action_required"]


def test_q5_a_request_for_changes_is_withdrawn_and_a_comment_is_left(shop):
    for finding in (TAX, BUG):
        shop.model.findings = [finding]
        shop.review()
    assert [it.state for it in shop.pull.reviews] == ["COMMENTED", "CHANGES_REQUESTED"]
    shop.pull.threads[1].resolved_by = "maintainer"
    shop.review()
    assert [it.state for it in shop.pull.reviews] == ["COMMENTED", "DISMISSED"]
    assert shop.checks("verdict") == ["failure"]


def test_q6_only_unfinished_checks_are_cancelled(shop):
    for text in ("total = 1\n", "total = 2\n"):
        shop.review()
        shop.push(text)
    shop.github.checks[2].update(status="in_progress", conclusion=None)
    shop.review()
    assert shop.checks("review") == ["success", "cancelled", "success"]


def test_q7_a_failed_review_still_has_a_verdict_that_does_not_pass(shop):
    shop.model.status = 400
    shop.review("--doubt-passes", code=1)
    assert (shop.checks("review"), shop.checks("verdict")) == (["failure"], ["action_required"])
    assert shop.json("github", "status", "acme/shop#1", code=4)["diagnosis"]["kind"] == "run_ended"


def test_q7_a_refused_line_loses_no_finding(shop):
    shop.model.findings = [BUG, TAX]
    shop.github.is_in_diff = lambda _pull, _commit, _path, line: line == 1
    shop.review()
    shop.review()
    assert [it.line for it in shop.pull.threads] == [1] and len(shop.pull.reviews) == 2
    assert "No tax is charged" in shop.pull.reviews[1].body and "Fix: Fix." in shop.pull.reviews[1].body
    shop.pull.threads[0].resolved_by = "maintainer"
    shop.model.findings = []
    shop.review()
    shop.push("total = price - discount\ntax = 1\n")
    shop.review()
    assert shop.checks("verdict") == ["failure", "success"]


def test_q9_a_closed_pull_request_says_so_and_a_new_base_is_reviewed_anew(shop):
    shop.pull.draft = True
    shop.push("total = 1\n")
    shop.review()
    shop.pull.base = shop.pull.commits[0]
    shop.review()
    assert shop.checks("verdict") == ["success", "success"]
    shop.pull.state = "CLOSED"
    assert "is closed" in shop.review(code=1).stderr


def test_q10_and_q11_only_a_writers_own_words_are_a_command(shop):
    for author, body in [
        ("reader", "@retrial review"),
        (BOT, "@retrial"),
        ("maintainer", "```\n@retrial\n```"),
    ]:
        shop.review("--comment", str(shop.pull.comment(author, body).id))
    assert not shop.model.prompts and not shop.github.checks
    command = shop.pull.comment("maintainer", "Rebased.\n@retrial review")
    shop.review("--comment", str(command.id))
    assert (command.reactions, shop.checks("verdict")) == (["EYES"], ["success"])


def test_q10_spending_is_capped_across_runs(shop):
    for code in (0, 0, 1):
        shop.review("--max-total-cost-usd", "0.02", code=code)
    assert (len(shop.model.prompts), shop.checks("verdict")) == (2, ["action_required"])


def test_q12_model_text_stays_text_and_another_apps_check_is_left_alone(shop):
    shop.review()
    theirs = shop.github.checks[1]
    theirs["app"] = {"slug": "other"}
    title = "@all ![x](https://a.invalid) <!-- retrial-summary:v1 x --> #1 " + "<" * 900
    shop.model.findings = [(1, "high", title)]
    shop.review()
    assert shop.checks("verdict") == ["success", "failure"]
    posts = [*shop.pull.comments, *shop.pull.reviews, *shop.pull.threads[0].comments]
    texts = [it.body.split("\n", 1)[1] for it in posts] + [shop.github.checks[-1]["output"]["summary"]]
    assert all("all" in text for text in texts)
    assert not [mark for mark in ("@all", "![", "https://", "<!--", "#1") if any(mark in it for it in texts)]


def test_a_person_can_review_their_own_pull_request_without_checks(shop):
    shop.github.viewer = "author"
    shop.model.findings = [BUG]
    assert "`checks: write`" in shop.review(code=2).stderr and not shop.model.prompts
    shop.review("--no-checks")
    shop.review("--no-checks")
    assert [it.state for it in shop.pull.reviews] == ["COMMENTED"] and len(shop.pull.comments) == 1


def test_the_heads_policy_is_not_used(shop):
    (shop.origin / "retrial.toml").write_text("[verification]\nmin_confidence = 0.99\n")
    shop.push("total = price + discount\n")
    shop.model.findings = [BUG]
    shop.review()
    assert shop.checks("verdict") == ["failure"]


def test_a_report_is_kept_as_one_comment(shop):
    for cases in ("5", "6"):
        shop.run("corpus", "synth", "--cases", cases, "--output", cases)
        shop.run("replay", cases, "--out", "report")
        shop.run("github", "comment", "acme/shop#1", "report/report.md")
    assert [it.body for it in shop.pull.comments] == [(shop.clone / "report/report.md").read_text()]
