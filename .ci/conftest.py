"""A repository on the fake GitHub, a clone of it, and a scripted model."""

import json
import os
import re
import shutil
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fake_github import TOKEN, FakeGitHub
from loopback import RETRIAL, commit, git
from playwright.sync_api import sync_playwright
from service import Service

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


class Model:
    """Finds and confirms `findings`: a line, a severity and a title each."""

    def __init__(self):
        self.findings = []
        self.verdict = "confirmed"
        self.status = 200
        self.prompts = []
        self.usage = {"prompt_tokens": 5000, "completion_tokens": 100, "cost": 0.01}
        self.connections = []
        self.before_reply = lambda: None
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                prompt = request["messages"][1]["content"]
                model.prompts.append(prompt)
                model.connections.append(self.connection)
                model.before_reply()
                message = {"content": json.dumps(model.answer(prompt))}
                # The client may have hung up.
                with suppress(ConnectionError):
                    self.send_response(model.status)
                    self.end_headers()
                    self.wfile.write(
                        json.dumps({"choices": [{"message": message}], "usage": model.usage}).encode()
                    )

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"

    def answer(self, prompt):
        common = {"path": "cart.py", "side": "RIGHT", "confidence": 0.9, "evidence": "Seen."}
        if "<candidates>" not in prompt:
            findings = [
                {
                    **common,
                    "line": line,
                    "severity": severity,
                    "title": title,
                    "why": title,
                    "suggestedFix": "Fix.",
                }
                for line, severity, title in self.findings
            ]
            return {"summary": "Read it.", "findings": findings}
        verdicts = []
        for line in prompt.split("<candidates>\n")[1].split("\n</candidates>")[0].splitlines():
            candidate = json.loads(line)
            name = candidate["candidateId"]
            handle = re.search(f"{name}, (GASTON-EVIDENCE-\\d+)", prompt)[1]
            evidence = {"evidenceComplete": True, "evidenceScopes": [handle], "missingEvidence": ""}
            verdict = {
                "candidateId": name,
                "verdict": self.verdict,
                "line": candidate["line"],
                "rationale": "So.",
            }
            verdicts.append({**common, **evidence, **verdict, "missingEvidenceKind": None})
        return {"summary": "Checked.", "verdicts": verdicts}


class Shop:
    """Pull request 1 of acme/shop. The clone has only the base."""

    def __init__(self, folder):
        self.origin = folder / "origin"
        self.clone = folder / "clone"
        self.origin.mkdir(parents=True)
        git(self.origin, "init", "-b", "main")
        commit(self.origin, "total = price\n")
        git(folder, "clone", self.origin, self.clone)
        self.github = FakeGitHub(self.origin)
        self.model = Model()
        self.pull = self.github.open(self.head())
        git(self.origin, "switch", "-c", "discount")
        self.push("total = price + discount\ntax = 0\n")

    def head(self):
        return self.github.git("rev-parse", "HEAD").stdout.strip()

    def push(self, text):
        commit(self.origin, text)
        self.pull.commits.append(self.head())

    def run(self, *arguments, code=0, token=TOKEN):
        environment = {"PATH": os.environ["PATH"], "GH_TOKEN": token, "GITHUB_API_URL": self.github.url}
        ran = subprocess.run(
            [RETRIAL, *arguments], cwd=self.clone, env=environment, capture_output=True, text=True
        )
        assert not self.github.violations, self.github.violations[0]
        assert code in (None, ran.returncode) and token not in ran.stdout + ran.stderr, (
            ran.stdout + ran.stderr
        )
        return ran

    def json(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--format", "json", code=code).stdout)

    def review(self, *flags, code=0):
        model = ["--model", "scripted", "--base-url", self.model.url]
        return self.run("github", "review", "acme/shop#1", *model, *flags, code=code)

    def checks(self, name):
        """The conclusion of each check of that name, the oldest first."""
        return [it.get("conclusion") for it in self.github.checks if it["name"] == f"retrial {name}"]

    def close(self):
        for server in (self.github.server, self.model.server):
            server.shutdown()
            server.server_close()


@pytest.fixture
def shop(tmp_path):
    own = Shop(tmp_path)
    yield own
    own.close()


@pytest.fixture
def service(shop, tmp_path):
    """`retrial serve` for the shop, which a test starts."""
    own = Service(shop, tmp_path / "data")
    yield own
    own.kill()
    assert not shop.github.violations, shop.github.violations[0]


@pytest.fixture(scope="session")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)
