"""Runs `retrial serve` against the fake GitHub, and plays GitHub's side of the webhook."""

import hmac
import http.client
import itertools
import json
import os
import re
import sqlite3
import subprocess
import time
from contextlib import closing

from fake_github import app
from loopback import RETRIAL

DASHBOARD_TOKEN = "synthetic-dashboard-token"
deliveries = (f"delivery-{number}" for number in itertools.count(1))


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def pull_event(pull, action="synchronize", **more):
    commits = {"base": {"ref": "main", "sha": pull.base}, "head": {"sha": pull.commits[-1]}}
    return "pull_request", {"action": action, "pull_request": {"number": pull.number, **commits}, **more}


def comment_event(pull, author, body="@retrial review"):
    comment = {"id": pull.comment(author, body).id, "body": body, "author_association": "MEMBER"}
    issue = {"number": pull.number, "pull_request": {}}
    return "issue_comment", {
        "action": "created",
        "issue": issue,
        "comment": {**comment, "user": {"login": author}},
    }


class Service:
    def __init__(self, shop, data):
        self.shop = shop
        self.data = data
        self.log = data.with_suffix(".log")
        self.process = None
        self.repository_name = "shop"
        self.environment = {
            "PATH": os.environ["PATH"],
            "GITHUB_API_URL": shop.github.url,
            "RETRIAL_GITHUB_APP_ID": str(app.APP_ID),
            "RETRIAL_GITHUB_PRIVATE_KEY": app.pem(),
            "RETRIAL_WEBHOOK_SECRET": app.WEBHOOK_SECRET,
            "RETRIAL_DASHBOARD_TOKEN": DASHBOARD_TOKEN,
        }
        shop.github.viewer = f"{app.SLUG}[bot]"

    def flags(self, model="scripted"):
        return ["--listen", "0", "--model", model, "--base-url", self.shop.model.url]

    def start(self, *flags, model="scripted"):
        with self.log.open("a") as log:
            start = log.tell()
            command = [RETRIAL, "serve", "--data", self.data, *self.flags(model), *flags]
            self.process = subprocess.Popen(command, env=self.environment, stderr=log)
        self.address = until(lambda: re.search(r"listening on http://(\S+)\n", self.log.read_text()[start:]))[
            1
        ]
        self.url = f"http://{self.address}"

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def command(self, *arguments, code=0):
        command = [RETRIAL, "serve", *arguments, "--data", self.data]
        ran = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=60)
        assert ran.returncode == code, ran.stdout + ran.stderr
        return " ".join((ran.stdout + ran.stderr).split())

    def request(self, method, path, body=None, headers=None):
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            reply.text = reply.read().decode()
            return reply

    def get(self, path, **headers):
        return self.request("GET", path, None, {"authorization": f"Bearer {DASHBOARD_TOKEN}", **headers})

    def deliver(self, event, delivery=None):
        name, payload = event
        repository = {"name": self.repository_name, "owner": {"login": "acme"}}
        body = json.dumps({**payload, "installation": {"id": app.INSTALLATION}, "repository": repository})
        signature = hmac.new(app.WEBHOOK_SECRET.encode(), body.encode(), "sha256").hexdigest()
        headers = {
            "x-github-event": name,
            "x-github-delivery": delivery or next(deliveries),
            "x-hub-signature-256": f"sha256={signature}",
        }
        assert self.request("POST", "/webhooks/github", body, headers).status == 202

    def sql(self, statement):
        with closing(sqlite3.connect(self.data / "jobs.sqlite", timeout=30)) as database, database:
            return database.execute(statement).fetchall()

    def settle(self, seconds=60):
        """Waits until no job has more to do."""
        until(lambda: not self.sql("SELECT id FROM jobs WHERE state NOT IN ('done', 'dead')"), seconds)

    def hurry(self):
        """Settles without the pauses between attempts."""

        def is_settled():
            self.sql("UPDATE jobs SET due_at = 0")
            return not self.sql("SELECT id FROM jobs WHERE state NOT IN ('done', 'dead')")

        until(is_settled)

    def handle(self, event):
        self.deliver(event)
        self.settle()
