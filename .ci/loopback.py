"""What the tests of real clients share: a scripted provider, a repository, and a network of loopback alone.

The clients would contact their makers, so each test runs again inside a network namespace.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parent.parent
RETRIAL = os.environ.get("RETRIAL", ROOT / "target/release/retrial")
CODEX = os.environ.get("CODEX", ROOT / "target/ci-tools/node/node_modules/.bin/codex")
CLIENTS = Path(os.environ.get("CLIENTS", ROOT / "target/ci-tools/clients"))
PATH = f"{Path(shutil.which('node')).parent}:/usr/bin:/bin"


def in_namespace(file, *arguments):
    loopback_only = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    subprocess.run([*loopback_only, sys.executable, file, *arguments], check=True)


def git(repository, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=repository, check=True, capture_output=True)


def commit(repository, text):
    (repository / "cart.py").write_text(text)
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Change")


def retrial(*arguments, stdin=None):
    return json.loads(subprocess.check_output([RETRIAL, *arguments, "--format", "json"], input=stdin))


def codex_command(url):
    provider = f'model_providers.local={{name="local",base_url="{url}",wire_api="responses"}}'
    return [CODEX, "-m", "scripted", "-c", "model_provider=local", "-c", provider, "review", "--base", "main"]


def codex_review(file=None):
    """The answer of Codex's model: a bug on line 1 of `file`, or else none."""
    finding = {
        "title": "[P1] Subtract the discount",
        "body": "It is added to the price.",
        "confidence_score": 0.83,
        "priority": 1,
        "code_location": {"absolute_file_path": str(file), "line_range": {"start": 1, "end": 1}},
    }
    review = {
        "findings": [finding] if file else [],
        "overall_correctness": "patch is incorrect" if file else "patch is correct",
        "overall_explanation": "The sign is wrong." if file else "I found no issues.",
        "overall_confidence_score": 0.9,
    }
    return json.dumps(review)


def chat_completions(text):
    """The whole reply, and the events that stream it. So for the other dialects."""
    common = {"id": "c", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "finish_reason": "stop"}
    whole = {**common, "object": "chat.completion", "choices": [{**choice, "message": message}]}
    first = {**common, "choices": [{"index": 0, "delta": {"role": "assistant", "content": text[:9]}}]}
    last = {**common, "choices": [{**choice, "delta": {"content": text[9:]}}], "usage": usage}
    return {**whole, "usage": usage}, [first, last]


def responses(answer):
    """`answer` is a text, or an item such as a tool call."""
    content = [{"type": "output_text", "text": answer, "annotations": []}]
    item = (
        answer if isinstance(answer, dict) else {"type": "message", "role": "assistant", "content": content}
    )
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    whole = {"id": "r", "object": "response", "status": "completed", "output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": whole},
    ]


def messages(text):
    usage = {"input_tokens": 100, "output_tokens": 10}
    opened = {"id": "m", "type": "message", "role": "assistant", "model": "scripted", "usage": usage}
    return {**opened, "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}, [
        {"type": "message_start", "message": {**opened, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


@contextmanager
def scripted_provider(answers):
    """Gives each request the next of `answers`, in its own dialect. It yields the server's origin."""
    dialects = {
        "/v1/chat/completions": chat_completions,
        "/v1/responses": responses,
        "/v1/messages": messages,
    }

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            whole, events = dialects[self.path](answers.pop(0))
            self.send_response(200)
            self.send_header(
                "content-type", "text/event-stream" if request.get("stream") else "application/json"
            )
            self.end_headers()
            if not request.get("stream"):
                self.wfile.write(json.dumps(whole).encode())
                return
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            if "type" not in events[0]:
                self.wfile.write(b"data: [DONE]\n\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
