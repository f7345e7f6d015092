"""The real Codex CLI reviews two commits against a scripted provider, and retrial reads what it leaves."""

import subprocess
import sys
from pathlib import Path

from loopback import PATH, codex_command, codex_review, commit, git, in_namespace, retrial, scripted_provider


def review_two_commits(folder):
    """Runs inside the namespace. It submits each review, and leaves `home/sessions` and `printed`."""
    repository = folder / "shop"
    for name in ("shop", "home", "printed"):
        (folder / name).mkdir()
    git(repository, "init", "-b", "main")
    retrial("loop", "init", "--repo", repository)
    commit(repository, "total = price\n")
    git(repository, "checkout", "-b", "discount")
    home = str(folder / "home")
    environment = {"HOME": home, "CODEX_HOME": home, "PATH": PATH}
    submit = ["loop", "submit", "--repo", repository, "--base", "main", "--actor", "me", "--findings", "-"]
    with scripted_provider([codex_review(repository / "cart.py"), codex_review()]) as origin:
        command = codex_command(f"{origin}/v1")
        for number, (sign, mode) in enumerate([("+", "findings-open"), ("-", "converged")], start=1):
            commit(repository, f"total = price {sign} discount\n")
            printed = subprocess.check_output(
                command, cwd=repository, env=environment, stdin=subprocess.DEVNULL, timeout=120
            )
            (folder / f"printed/r{number}.md").write_bytes(printed)
            assert retrial(*submit, stdin=printed)["mode"] == mode


def test_its_sessions_and_its_printed_reviews_give_one_loop(tmp_path):
    in_namespace(__file__, tmp_path)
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
