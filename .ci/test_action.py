"""Lints the GitHub Action and the workflows, and runs the action's shell steps."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from fake_github import TOKEN
from packages import package, serving

ROOT = Path(__file__).resolve().parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
_, DOWNLOAD, BUILD, GATE, COMMENT, REVIEW, STATUS = ACTION["runs"]["steps"]
RETRIAL = os.environ.get("RETRIAL", str(ROOT / "target/release/retrial"))


def run_step(step, folder, environment=(), **given):
    """Runs a step as a runner does. Returns its exit status, job summary and outputs."""
    inputs = {name: own.get("default") for name, own in ACTION["inputs"].items()} | given
    own = {
        name: inputs[re.fullmatch(r"\$\{\{ (?:inputs\.)?(\S+) \}\}", value)[1]]
        for name, value in step.get("env", {}).items()
    }
    summary, outputs = folder / "summary", folder / "outputs"
    summary.write_text("")
    outputs.write_text("")
    (folder / "temp").mkdir(exist_ok=True)
    runner = {
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_ACTION_PATH": str(ROOT),
        "RUNNER_TEMP": str(folder / "temp"),
    }
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=folder,
        env=os.environ | runner | own | dict(environment),
        check=False,
    )
    return done.returncode, summary.read_text(), outputs.read_text()


@pytest.fixture
def gate(tmp_path):
    corpus = "a corpus; touch $(echo hit)"
    for command in (
        ["corpus", "synth", "--cases", "20", "--output", corpus],
        ["gate", corpus, "--baseline", "base.jsonl", "--update"],
    ):
        subprocess.run([RETRIAL, *command], cwd=tmp_path, check=True)
    usual = {"paths": f"{corpus}\n", "baseline": "base.jsonl", "binary": RETRIAL}
    return lambda **given: run_step(GATE, tmp_path, **usual | given)


def test_a_passing_gate_writes_both_reports_to_the_summary(gate, tmp_path):
    status, summary, outputs = gate()
    assert (status, outputs) == (0, "passed=true\n")
    assert "Gate: passed" in summary and "## Calibration" in summary
    assert (tmp_path / "retrial-report/gate/junit.xml").exists()
    assert not (tmp_path / "hit").exists()


def test_a_regression_fails_the_step_after_the_summary_is_written(gate):
    status, summary, outputs = gate(arguments="--set\nverification.min_confidence=0.99")
    assert (status, outputs) == (1, "passed=false\n")
    assert "Gate: FAILED" in summary and "--update" in summary


def test_bad_input_never_shows_an_earlier_report(gate):
    gate()
    status, summary, _ = gate(baseline="missing.jsonl")
    assert status == 2
    assert "could not run" in summary and "passed" not in summary


def test_the_gate_step_finds_what_the_build_step_installs(gate, tmp_path):
    # A stand-in for cargo, since the real build is the one that made RETRIAL.
    cargo = tmp_path / "bin/cargo"
    cargo.parent.mkdir()
    is_apart = '[[ $PWD == "$RUNNER_TEMP"/* && -z $RUSTUP_TOOLCHAIN$RUSTC_WRAPPER$CARGO_BUILD_TARGET ]]'
    install = f'test -f "$4/Cargo.toml" && mkdir -p "$6/bin" && ln -s "{RETRIAL}" "$6/bin/retrial"'
    cargo.write_text(f"#!/bin/bash\n{is_apart} && {install}\n")
    cargo.chmod(0o755)
    path = {"PATH": f"{cargo.parent}{os.pathsep}{os.environ['PATH']}"}
    of_the_caller = dict.fromkeys(["RUSTUP_TOOLCHAIN", "RUSTC_WRAPPER", "CARGO_BUILD_TARGET"], "theirs")
    assert run_step(BUILD, tmp_path, path | of_the_caller)[0] == 0
    assert gate(binary="")[0] == 0


@pytest.fixture
def release():
    """The inputs that name the archive of `.ci/package`, on a local server."""
    archive = package("*.tar.gz")
    published_hash = package("*.sha256").read_text().split()[0]
    with serving(archive.parent) as url:
        yield {"archive-url": f"{url}/{archive.name}", "archive-sha256": published_hash}


def test_the_gate_step_finds_what_the_download_step_installs(gate, release, tmp_path):
    assert run_step(DOWNLOAD, tmp_path, **release)[0] == 0
    assert gate(binary="")[::2] == (0, "passed=true\n")


@pytest.mark.parametrize(
    ("given", "message"),
    [(hashlib.sha256(b"another").hexdigest(), "so it was not used"), ("", "needs archive-sha256")],
)
def test_an_archive_is_not_unpacked_without_its_hash(release, tmp_path, capfd, given, message):
    assert run_step(DOWNLOAD, tmp_path, **release | {"archive-sha256": given})[0] == 2
    assert message in capfd.readouterr().out
    assert not (tmp_path / "temp/retrial").exists()


def test_a_missing_archive_fails_the_step(release, tmp_path, capfd):
    release["archive-url"] += ".missing"
    assert run_step(DOWNLOAD, tmp_path, **release)[0] != 0
    assert "404" in capfd.readouterr().err


def on_github(step, shop, **given):
    runner = {
        "GITHUB_API_URL": shop.github.url,
        "GITHUB_SERVER_URL": "https://github.invalid",
        "GITHUB_REPOSITORY": "acme/shop",
    }
    inputs = {"github-token": TOKEN, "pull-request": "1", "binary": RETRIAL}
    return run_step(step, shop.clone, runner, **inputs, **given)


def test_the_review_step_obeys_a_command_and_the_status_step_reports(shop):
    assert on_github(STATUS, shop)[::2] == (0, "status=not_reviewed\n")
    for author, verdicts in [("reader", []), ("maintainer", ["success"])]:
        event = {"github.event.comment.id": str(shop.pull.comment(author, "@retrial review").id)}
        assert on_github(REVIEW, shop, model="m", **{"base-url": shop.model.url}, **event)[0] == 0
        assert shop.checks("verdict") == verdicts
    assert on_github(STATUS, shop)[::2] == (0, "status=converged\n")
    assert shop.checks("status") == ["success"] and not shop.github.violations


def test_the_comment_step_posts_the_gates_report(gate, shop, tmp_path):
    gate()
    assert on_github(COMMENT, shop, out=str(tmp_path / "retrial-report"))[0] == 0
    assert "Gate: passed" in shop.pull.comments[0].body


def test_a_workflow_with_a_token_for_forks_checks_out_only_the_default_branch():
    for name in ("review.yml", "status.yml"):
        (job,) = yaml.safe_load((ROOT / "examples/workflows" / name).read_text())["jobs"].values()
        assert job["steps"][0]["with"]["ref"] == "${{ github.event.repository.default_branch }}"
        assert not any("run" in step for step in job["steps"])


def test_actionlint_accepts_the_workflows_and_the_steps(tmp_path):
    workflows = shutil.copytree(ROOT / "examples/workflows", tmp_path / ".github/workflows")
    shutil.copytree(ROOT / ".github/workflows", workflows, dirs_exist_ok=True)
    (tmp_path / "tools/retrial").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path / "tools/retrial")
    # actionlint reads only an action's inputs, so its steps are also linted as a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert subprocess.run(["actionlint"], cwd=tmp_path, check=False).returncode == 0
