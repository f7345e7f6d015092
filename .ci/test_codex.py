"""The real Codex CLI reviews two commits against a scripted provider, and retrial reads what it leaves.

Codex would contact its makers, so it runs in a network namespace that has only loopback.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parent.parent
RETRIAL = os.environ.get("RETRIAL", ROOT / "target/release/retrial")
CODEX = os.environ.get("CODEX", ROOT / "target/ci-tools/node/node_modules/.bin/codex")


def git(repository, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=repository, check=True, capture_output=True)


def commit(repository, text):
    (repository / "cart.py").write_text(text)
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Change")


def scripted_provider(reviews):
    """Answers each request with the next review, as a stream of the Responses API."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            content = [{"type": "output_text", "text": json.dumps(reviews.pop(0))}]
            usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
            events = [
                {"type": "response.created", "response": {"id": "r"}},
                {
                    "type": "response.output_item.done",
                    "item": {"type": "message", "role": "assistant", "content": content},
                },
                {"type": "response.completed", "response": {"id": "r", "usage": usage}},
            ]
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in events:
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def review_two_commits(folder):
    """Runs inside the namespace. It submits each review, and leaves `home/sessions` and `printed`."""
    repository = folder / "shop"
    for name in ("shop", "home", "printed"):
        (folder / name).mkdir()
    git(repository, "init", "-b", "main")
    retrial("loop", "init", "--repo", repository)
    commit(repository, "total = price\n")
    git(repository, "checkout", "-b", "discount")
    finding = {
        "title": "[P1] Subtract the discount",
        "body": "It is added to the price.",
        "confidence_score": 0.83,
        "priority": 1,
        "code_location": {
            "absolute_file_path": str(repository / "cart.py"),
            "line_range": {"start": 1, "end": 1},
        },
    }
    reviews = [
        ([finding], "patch is incorrect", "The sign is wrong."),
        ([], "patch is correct", "I found no issues."),
    ]
    keys = ("findings", "overall_correctness", "overall_explanation")
    url = scripted_provider(
        [dict(zip(keys, it, strict=True), overall_confidence_score=0.9) for it in reviews]
    )
    provider = f'model_providers.local={{name="local",base_url="{url}",wire_api="responses"}}'
    home = str(folder / "home")
    environment = {
        "HOME": home,
        "CODEX_HOME": home,
        "PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin",
    }
    command = [
        CODEX,
        "-m",
        "scripted",
        "-c",
        "model_provider=local",
        "-c",
        provider,
        "review",
        "--base",
        "main",
    ]
    submit = ["loop", "submit", "--repo", repository, "--base", "main", "--actor", "me", "--findings", "-"]
    for number, (sign, mode) in enumerate([("+", "findings-open"), ("-", "converged")], start=1):
        commit(repository, f"total = price {sign} discount\n")
        printed = subprocess.check_output(
            command, cwd=repository, env=environment, stdin=subprocess.DEVNULL, timeout=120
        )
        (folder / f"printed/r{number}.md").write_bytes(printed)
        assert retrial(*submit, stdin=printed)["mode"] == mode


def retrial(*arguments, stdin=None):
    return json.loads(subprocess.check_output([RETRIAL, *arguments, "--format", "json"], input=stdin))


def test_its_sessions_and_its_printed_reviews_give_one_loop(tmp_path):
    in_namespace = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    subprocess.run([*in_namespace, sys.executable, __file__, tmp_path], check=True)
    sessions = tmp_path / "home/sessions"
    for source in (sessions, tmp_path / "printed", tmp_path / "shop/.git/boatstack-review"):
        (loop,) = retrial("replay", source)["loops"]
        assert (loop["outcome"], loop["priorities"]) == ("converged", [[0, 1, 0, 0], [0, 0, 0, 0]])
    (loop,) = retrial("replay", sessions)["loops"]
    assert [each["input_tokens"] for each in loop["findings"]["rounds"]] == [100, 100]
    (finding,) = retrial("findings", sessions)["findings"]
    assert (finding["title"], finding["path"], finding["confidence"]) == (
        "Subtract the discount",
        "cart.py",
        0.83,
    )


if __name__ == "__main__":
    review_two_commits(Path(sys.argv[1]))
