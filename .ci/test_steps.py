"""A step in the background cannot fail unseen, or outlive the run."""

import subprocess
from pathlib import Path


def run(script):
    opening = f"set -euo pipefail; source '{Path(__file__).parent}/steps.sh'"
    return subprocess.run(["bash", "-c", f"{opening}; {script}"], capture_output=True, text=True, timeout=30)


def test_a_step_that_passes_shows_its_output():
    ran = run("job() { echo fine; }; start job; finish job; echo next")
    assert (ran.returncode, ran.stdout) == (0, "fine\nnext\n")


def test_the_first_failure_in_the_background_fails_the_run_with_its_output():
    ran = run("job() { sh -c 'echo why >&2; exit 3'; echo later; }; start job; finish job; echo next")
    assert (ran.returncode, ran.stdout) == (3, "why\n")


def test_a_step_that_is_not_waited_for_fails_the_run():
    assert run("job() { true; }; start job").returncode == 1


def test_a_failure_stops_what_still_runs():
    # The sleep holds the output open, so the run would time out if it lived.
    assert run("exec 3>&1; job() { sleep 60; true; }; start job; sleep 0.2; exit 5").returncode == 5
