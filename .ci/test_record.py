"""Real reviewers are recorded, and run again with the provider gone, from another folder and time zone."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from loopback import (
    CLIENTS,
    PATH,
    RETRIAL,
    codex_command,
    codex_review,
    commit,
    git,
    in_namespace,
    retrial,
    scripted_provider,
)

KEY = "test-key-0123456789abcdef"
PR_AGENT_ANSWER = """review:
  key_issues_to_review:
    - relevant_file: cart.py
      issue_header: Subtract the discount
      issue_content: It is added to the price.
      start_line: 1
      end_line: 1
  security_concerns: No
"""
SDKS = [
    f"{dialect}-{mode}" for dialect in ("chat", "responses", "messages") for mode in ("plain", "streamed")
]


@dataclass
class Reviewer:
    command: list
    answers: list
    base_path: str = "/v1"
    flags: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)


def reviewer(name, repository):
    if name == "codex":
        arguments = json.dumps({"cmd": "git diff main"})
        call = {"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": arguments}
        return Reviewer(codex_command("{base_url}"), [call, codex_review(repository / "cart.py")])
    if name == "pr-agent":
        review = f"{CLIENTS}/bin/pr-agent --diff-file ../diff --json-output out.json review"
        script = f"git diff main >../diff && {review}"
        (tokenizers,) = CLIENTS.glob("lib/python3.12/site-packages/litellm/litellm_core_utils/tokenizers")
        environment = {
            "OPENAI__KEY": KEY,
            "CONFIG__MODEL": "gpt-4",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "TIKTOKEN_CACHE_DIR": str(tokenizers),
        }
        return Reviewer(
            ["sh", "-c", script], [PR_AGENT_ANSWER], "/v1", ["--findings", "out.json"], environment
        )
    command = [CLIENTS / "bin/python", Path(__file__).with_name("sdk_reviewer.py"), *name.split("-")]
    return Reviewer(command, [codex_review(repository / "cart.py")], "" if "messages" in name else "/v1")


def run(arguments, own, folder, zone, keys):
    home = folder / "home"
    home.mkdir(exist_ok=True)
    environment = {"HOME": home, "CODEX_HOME": home, "PATH": PATH, "TZ": zone, **own.environment, **keys}
    return subprocess.run(
        [RETRIAL, *arguments, *own.flags, "--", *own.command],
        cwd=folder / "shop",
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )


def record_and_rerun(name, folder):
    """Runs inside the namespace, and leaves `recording.jsonl`."""
    here, there, recording = folder / "here", folder / "far/away", folder / "recording.jsonl"
    repository = here / "shop"
    repository.mkdir(parents=True)
    git(repository, "init", "-b", "main")
    commit(repository, "total = price\n")
    git(repository, "checkout", "-b", "discount")
    commit(repository, "total = price + discount\n")
    shutil.copytree(repository, there / "shop")

    own = reviewer(name, repository)
    keys = {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    with scripted_provider(own.answers) as origin:
        record = ["record", "--upstream", origin + own.base_path, "--output", recording]
        recorded = run(record, own, here, "Pacific/Pago_Pago", keys)
    assert recorded.returncode == 0 and not own.answers, recorded.stderr

    # The date is never the same in these two zones.
    again = run(["rerun", recording], own, there, "Pacific/Kiritimati", {})
    assert again.returncode == 0 and "unused" not in again.stderr, again.stderr
    assert "Subtract the discount" in again.stdout

    commit(there / "shop", "total = price * discount\n")
    changed = run(["rerun", recording], own, there, "Pacific/Kiritimati", {})
    assert changed.returncode == 1 and "Miss:" in changed.stderr, changed.stderr
    assert "price * discount" in changed.stderr.split("Miss:")[1]
    assert "Subtract the discount" not in changed.stdout


@pytest.mark.parametrize("name", ["codex", "pr-agent", *SDKS])
def test_a_recording_serves_the_same_change_and_no_other(name, tmp_path):
    in_namespace(__file__, name, tmp_path)
    recording = tmp_path / "recording.jsonl"
    assert KEY not in recording.read_text()
    (finding,) = retrial("findings", recording)["findings"]
    confidence = None if name == "pr-agent" else 0.83
    assert (finding["title"], finding["path"], finding["line"], finding["confidence"]) == (
        "Subtract the discount",
        "cart.py",
        1,
        confidence,
    )
    (trace,) = retrial("replay", recording)["traces"]
    spent = (trace["model_requests"], trace["tool_calls"], trace["input_tokens"], trace["output_tokens"])
    assert spent == ((2, 1, 200, 20) if name == "codex" else (1, 0, 100, 10))


if __name__ == "__main__":
    record_and_rerun(sys.argv[1], Path(sys.argv[2]))
