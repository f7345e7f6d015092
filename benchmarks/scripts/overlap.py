"""Measures how far `retrial review` overlaps its waits, against a synthetic provider on loopback.

Usage: overlap.py RETRIAL. It exits 1 if a share is over its target.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

SECONDS_A_REPLY = 1
PLACE = {"path": "cart.py", "line": 1, "side": "RIGHT", "confidence": 0.9, "evidence": "Line 1."}
FINDING = {
    **PLACE,
    "severity": "high",
    "title": "The discount is added",
    "why": "Customers pay more.",
    "suggestedFix": "Subtract it.",
}
VERDICT = {
    **PLACE,
    "candidateId": "GASTON-CANDIDATE-1",
    "verdict": "confirmed",
    "rationale": "Read it.",
    "evidenceComplete": True,
    "missingEvidenceKind": None,
    "missingEvidence": "",
    "evidenceScopes": ["GASTON-EVIDENCE-1"],
}


def reply_to(request: dict[str, Any]) -> dict[str, Any]:
    """The model `clean` answers at once, `finds` reports a bug, and `explores` first calls a tool."""
    model = request["model"]
    prompt = request["messages"][1]["content"]
    if model == "explores" and len(request["messages"]) == 2:
        return {"tool_calls": [{"function": {"name": "search_code", "arguments": '{"query": "price"}'}}]}
    if "<candidates>" in prompt:
        return {"content": json.dumps({"summary": "Checked.", "verdicts": [VERDICT]})}
    findings = [FINDING] if model != "clean" and "price + discount" in prompt else []
    return {"content": json.dumps({"summary": "Read it.", "findings": findings})}


class Provider(BaseHTTPRequestHandler):
    replies: list[float] = []

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        time.sleep(SECONDS_A_REPLY)
        self.replies.append(SECONDS_A_REPLY)
        usage = {"prompt_tokens": 1500, "completion_tokens": 100, "cost": 0.005}
        body = json.dumps({"choices": [{"message": reply_to(request)}], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    # The default of 5 would make some of a burst of connections wait for a second.
    request_queue_size = 64


def git(repo: Path, *arguments: str) -> str:
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(["git", *who, *arguments], cwd=repo, env=env, text=True).strip()


def commit(repo: Path, files: dict[str, str]) -> str:
    for name, text in files.items():
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text(text)
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--message", "Change")
    return git(repo, "rev-parse", "HEAD")


def share_of_waits(title: str, command: list[str], repo: Path) -> float:
    Provider.replies.clear()
    started = time.monotonic()
    env = {"PATH": os.environ["PATH"]}
    ran = subprocess.run(command, cwd=repo, env=env, check=True, capture_output=True, text=True)
    took = time.monotonic() - started
    if ("Merge verdict: success" if "clean" in command else "1 finding published") not in ran.stdout:
        sys.exit(f"{title} did not run as scripted:\n{ran.stdout}")
    waits = sum(Provider.replies)
    print(f"{title:<24} {took:5.2f} s for {waits:2.0f} s of waits: {took / waits:.0%}")
    return took / waits


def main() -> int:
    server = Server(("127.0.0.1", 0), Provider)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    review = [str(Path(sys.argv[1]).resolve()), "review", "--base-url", url]
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder)
        git(repo, "init", "--quiet")
        base = commit(repo, {"cart.py": "net = price - discount\n"})
        head = commit(repo, {"cart.py": "net = price + discount\n"})
        commit(repo, {"auth/login.py": "pass\n", "db/rows.py": "pass\n"})
        case = {"repository": "acme/shop", "labels": [], "baseSha": base, "headSha": head}
        cases = [{"id": f"pr-{number}", **case} for number in range(16)]
        (repo / "cases.json").write_text(json.dumps({"cases": cases}))

        is_over = False
        for name, arguments, target in [
            ("two lanes", ["--base", base], 0.6),
            ("16 cases", ["--cases", "cases.json"], 0.25),
        ]:
            for model in ["clean", "finds", "explores"]:
                command = [*review, "--model", model, *arguments]
                is_over |= share_of_waits(f"{name}, {model}", command, repo) > target
    return int(is_over)


if __name__ == "__main__":
    sys.exit(main())
