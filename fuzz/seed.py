"""Fills corpus/ with valid inputs for each target, from the tests' vectors and fixtures."""

import hashlib
import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PACKS = ROOT / "corpus/tests/fixtures/packs"
CODEX_LOG = "OpenAI Codex v0.1\nuser\ngo\nexec\nls succeeded in 1ms:\ncodex\n{}\ntokens used\n5\n"
CODEX_EVENTS = [
    {"type": "entered_review_mode"},
    {"type": "agent_message", "message": "No issues."},
    {"type": "exited_review_mode", "review_output": {"findings": [{"priority": 1}]}},
]


def vectors(name: str) -> list[dict[str, Any]]:
    lines = subprocess.check_output(["zstd", "-dc", ROOT / f"harness/tests/vectors/{name}.jsonl.zst"])
    return [json.loads(line)["input"] for line in lines.splitlines()]


def seed(target: str, inputs: Iterable[str | bytes]) -> None:
    folder = ROOT / "fuzz/corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for content in inputs:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def provider_replies() -> Iterable[str]:
    """A body and a stream of Responses and of Messages, what Mistral adds, and a refusal."""
    usage = {"input_tokens": 9, "cache_read_input_tokens": 1, "output_tokens": 2}
    items = [
        {"type": "reasoning", "encrypted_content": "x", "summary": [{"text": "So."}]},
        {"type": "function_call", "call_id": "1", "name": "read_file", "arguments": "{}"},
        {"type": "message", "phase": "final_answer", "content": [{"type": "output_text", "text": "a"}]},
    ]
    response = {"object": "response", "status": "completed", "output": items, "usage": usage}
    block = {"type": "tool_use", "id": "1", "name": "read_file", "input": {}}
    message = {"type": "message", "content": [block, {"type": "text", "text": "a"}], "usage": usage}
    parts = {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "So."}]}]}
    chat = {"choices": [{"message": parts, "delta": parts, "finish_reason": "stop"}]}
    error = {"type": "error", "error": {"message": "max_tokens: 32000 > 8192"}}
    streams: list[list[dict[str, Any]]] = [
        [{"type": "response.output_item.done", "item": items[1]}, error],
        [{"type": "response.completed", "response": response}],
        [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": {"partial_json": "{}"}},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        ],
        [chat, chat],
    ]
    yield from map(json.dumps, [response, message, chat, [error]])
    for events in streams:
        yield "".join(f"event: {event.get('type')}\ndata: {json.dumps(event)}\n\n" for event in events)


def traces() -> Iterable[str]:
    yield (ROOT / "cli/tests/fixtures/capture-1/capture.jsonl").read_text()
    for reply in provider_replies():
        request = "- request: {method: POST, uri: 'https://a.invalid/v1/messages', body: '{}'}"
        response = f"  response:\n    status: {{code: 200}}\n    body:\n      string: {json.dumps(reply)}"
        yield f"interactions:\n{request}\n{response}\n"
    blocks = [{"type": "tool_use", "id": "t"}, {"type": "text", "text": "No findings."}]
    message = {"id": "m", "role": "assistant", "content": blocks, "usage": {"input_tokens": 2}}
    lines = [{"type": "assistant", "message": message}, {"type": "result", "total_cost_usd": 0.1}]
    yield "".join(f"{json.dumps(line)}\n" for line in lines)
    issue = {"relevant_file": "a.py", "start_line": 1, "issue_header": "A bug"}
    yield json.dumps({"review": {"key_issues_to_review": [issue], "security_concerns": "No"}})
    yield "review:\n  key_issues_to_review:\n    - issue_header: |\n        A bug\n      start_line: 1\n"


def main() -> None:
    seed("trace", traces())
    seed("provider_reply", provider_replies())
    seed("diff", (case["diff"] for case in vectors("changed-lines") if "diff" in case))
    seed("tool_call", (f"{case['tool']} {case['arguments']}" for case in vectors("tool-call-repair")))

    seed("model_text", (case["text"] for case in vectors("parse-findings") + vectors("parse-verdicts")))
    call = {"index": 0, "id": "1", "function": {"name": "read_file", "arguments": "{}"}}
    message = {"content": "{}", "reasoning": "So.", "tool_calls": [call]}
    choice = {"message": message, "delta": message, "finish_reason": "stop"}
    body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 9, "cost": 0.1}})
    seed("model_text", [body, f"data: {body}\n\ndata: {body}\n\ndata: [DONE]\n\n"])

    reviews = [path.read_text() for path in PACKS.glob("sources/review-r*")]
    events = "\n".join(json.dumps({"type": "event_msg", "payload": event}) for event in CODEX_EVENTS)
    seed("codex_text", [*reviews, *map(CODEX_LOG.format, reviews), events])

    seed("pack", (path.read_bytes() for path in PACKS.rglob("*.*")))
    seed("recording", (path.read_bytes() for path in ROOT.glob("replay/tests/fixtures/recordings/*")))


if __name__ == "__main__":
    main()
