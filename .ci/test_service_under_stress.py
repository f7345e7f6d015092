"""200 deliveries over 20 pull requests, with duplicates, in any order, and with 10 kills."""

import collections
import json
import random
import re
import subprocess
import time

from loopback import commit, git
from service import comment_event, deliveries, pull_event, until

PULL_REQUESTS = 20
HEADS = 3


def recorded_replies(service):
    """How many replies the recordings hold, by the revision that they are about and the phase."""
    counts = collections.Counter()
    for file in service.data.glob("*/*.jsonl.zst"):
        text = subprocess.run(["zstd", "-dc", file], capture_output=True, text=True).stdout
        lines = [json.loads(line) for line in text.splitlines()]
        replies = [line["attempt"] for line in lines if "http" in line.get("attempt", {}).get("response", {})]
        counts.update((revision_in(text), reply["phase"]) for reply in replies)
    return counts


def revision_in(text):
    return re.search(r"revision_\d+_\d+", text)[0]


def request_of(prompt):
    return revision_in(prompt), "verification" if "<candidates>" in prompt else "discovery"


def test_every_final_head_gets_one_verdict_and_nothing_is_posted_or_paid_for_twice(shop, service):
    generator = random.Random(17)
    base = shop.pull.base
    shop.github.pulls.clear()
    unpushed = {}
    for number in range(1, PULL_REQUESTS + 1):
        git(shop.origin, "switch", "-c", f"branch-{number}", base)
        heads = []
        for head in range(HEADS):
            commit(shop.origin, f"total = price + revision_{number}_{head}\n")
            heads.append(shop.head())
        shop.github.open(base)
        unpushed[number] = heads
    pushes = [number for number in unpushed for _ in range(HEADS)]
    generator.shuffle(pushes)

    shop.model.findings = [(1, "high", "The discount is added")]
    shop.model.before_reply = lambda: time.sleep(0.1)
    service.start()
    events, unsent, recorded_at_kills = [], [], []
    for step in range(200):
        if step % 3 == 0 and pushes:
            pull = shop.github.pulls[pushes.pop()]
            pull.commits.append(unpushed[pull.number].pop(0))
            events.append((pull_event(pull), next(deliveries)))
            unsent.append(events[-1])
        if len(unsent) > 4 or (unsent and not pushes):
            service.deliver(*unsent.pop(generator.randrange(len(unsent))))
        elif step % 10 == 1:
            pull = shop.github.pulls[generator.choice(events)[0][1]["pull_request"]["number"]]
            service.deliver(comment_event(pull, "reader"))
        else:
            event, delivery = generator.choice(events)
            service.deliver(event, generator.choice([delivery, None]))
        if step % 20 == 19:
            # Each kill comes some way into a review, wherever that is by then.
            until(lambda: service.sql("SELECT id FROM jobs WHERE state = 'running'") or is_idle(service))
            time.sleep(generator.uniform(0, 1.5))
            service.kill()
            time.sleep(0.05)
            recorded_at_kills.append((len(shop.model.prompts), recorded_replies(service)))
            service.start()
    assert not unsent and not pushes and len(recorded_at_kills) == 10
    service.settle(seconds=180)

    assert service.log.read_text().count("were interrupted") >= 5
    assert not service.sql("SELECT error FROM jobs WHERE state = 'dead'")
    assert {check["status"] for check in shop.github.checks} == {"completed"}
    for pull in shop.github.pulls.values():
        on_head = [it for it in shop.github.checks if it["head_sha"] == pull.commits[-1]]
        assert [it["conclusion"] for it in on_head if it["name"] == "retrial verdict"] == ["failure"]
        summaries = [it for it in pull.comments if it.author == shop.github.viewer]
        assert (len(pull.threads), len(pull.reviews), len(summaries)) == (1, 1, 1)
    assert recorded_at_kills[-1][1] and set(recorded_replies(service).values()) == {1}
    for sent_before, recorded in recorded_at_kills:
        assert not recorded.keys() & {request_of(prompt) for prompt in shop.model.prompts[sent_before:]}


def is_idle(service):
    return not service.sql("SELECT id FROM jobs WHERE state != 'done'")
