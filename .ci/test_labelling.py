"""`retrial label --interactive` in a pseudo-terminal, with an emulator to show what a user sees."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pexpect
import pyte

ROOT = Path(__file__).parent.parent
RETRIAL = str(os.environ.get("RETRIAL", ROOT / "target/release/retrial"))


class Terminal:
    def __init__(self, folder, *arguments):
        self.screen = pyte.Screen(100, 400)
        self.stream = pyte.Stream(self.screen)
        command = ["label", "--interactive", *arguments]
        self.child = pexpect.spawn(RETRIAL, command, cwd=folder, encoding="utf-8", timeout=20)
        self.child.delaybeforesend = 0.01
        self.wait()

    def wait(self):
        """What is printed up to the next prompt, or the end."""
        is_over = self.child.expect_exact(["[q]uit > ", pexpect.EOF])
        self.screen.erase_in_display(2)
        self.screen.cursor_position(1, 1)
        self.stream.feed(self.child.before)
        self.text = " ".join(" ".join(self.screen.display).split())
        if is_over:
            self.child.close()
        return self.text

    def press(self, keys):
        self.child.send(keys)
        return self.wait()


def write_findings(folder, rows):
    with open(folder / "in.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, fieldnames=list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def findings(count, **cells):
    row = {"reviewer": "bot", "confidence": "0.937", "label": "false", "labelled_by": "model"}
    return [{"case": f"pr-{n}", "title": f"Leak {n}", **row, **cells} for n in range(count)]


def labels(folder):
    with open(folder / "labels.csv", newline="", encoding="utf-8-sig") as file:
        return [row["label"] for row in csv.DictReader(file)]


def test_each_answer_is_saved_at_once_and_a_killed_sitting_resumes(tmp_path):
    write_findings(tmp_path, findings(5))
    terminal = Terminal(tmp_path, "in.csv")
    first = terminal.text.partition("Finding 1")[2]
    assert "5 left" in first
    # F3, End and Ctrl-End finish with the letters of answers.
    terminal.press("x\x1bOR\x1bOF\x1b[1;5Fr")
    assert labels(tmp_path) == ["true", "", "", "", ""]
    assert terminal.press("u").endswith(first)
    assert labels(tmp_path) == [""] * 5
    skipped = terminal.press("f").split("Finding 2 of 5")[1].split("---")[0]
    terminal.press("s")
    assert "2 left" in terminal.press("r")
    terminal.child.kill(9)
    assert labels(tmp_path) == ["false", "", "true", "", ""]

    terminal = Terminal(tmp_path, "in.csv")
    assert "3 left" in terminal.text
    terminal.press("r")
    assert skipped in terminal.press("r")
    assert "1 left. Run the same command" in terminal.press("\x03")
    assert terminal.child.exitstatus == 0


def test_a_sitting_hides_the_confidence_and_the_judge_and_ends_with_the_advice(tmp_path):
    write_findings(tmp_path, findings(200, body="It leaks. **Confidence:** 0.937"))
    terminal = Terminal(tmp_path, "in.csv")
    assert "60 left" in terminal.text and "It leaks." in terminal.text
    assert not any(word in terminal.text.partition("Finding 1")[2] for word in ["937", "model", "false"])
    for _ in range(60):
        ending = terminal.press("r")
    assert "You answered 60 real" in ending
    assert "Posting everything meets the 80% precision target" in ending
    assert "agrees on 0 of 60" in ending
    assert terminal.child.exitstatus == 0


def test_a_strangers_text_stays_text(tmp_path):
    hostile = "\x1b]0;taken\x07\x1b[2J\x9b2J\u202eend"
    write_findings(tmp_path, findings(1, title=hostile, body=hostile, path=hostile, line="1"))
    terminal = Terminal(tmp_path, "in.csv")
    without_our_bold = terminal.child.before.replace("\x1b[1m", "").replace("\x1b[0m", "")
    assert not set("\x1b\x07\x9b\u202e") & set(without_our_bold)
    assert terminal.screen.title == "" and terminal.text.count("taken") == 3
    terminal.press("q")


def test_code_comes_from_the_reviewed_commit_then_the_hunk_then_the_folder(tmp_path):
    repository = tmp_path / "repository"
    repository.mkdir()
    (repository / "a.py").write_text("first\nas_reviewed\n")
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in [["init"], ["add", "."], ["commit", "-m", "Add"]]:
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    (repository / "a.py").write_text("first\nas_it_is_now\n")
    (tmp_path / "outside.txt").write_text("first\nprivate\n")

    def shown(*flags, **fields):
        comment = {"id": 1, "user": {"login": "bot[bot]"}, "body": "**Leak**", "line": 2}
        comment |= {"path": "a.py", "original_commit_id": head, **fields}
        (tmp_path / "comments.json").write_text(json.dumps([comment]))
        (tmp_path / "labels.csv").unlink(missing_ok=True)
        terminal = Terminal(tmp_path, "comments.json", *flags)
        text = terminal.text
        terminal.press("q")
        return text

    with_repository = ["--repo", "repository"]
    hunk = "@@ -1 +1,2 @@\n first\n+in_the_hunk"
    assert "> 2 | as_reviewed" in shown(*with_repository, diff_hunk=hunk)
    assert "+in_the_hunk" in shown(diff_hunk=hunk)
    assert "as_it_is_now That is the file as it is now" in shown(
        *with_repository, original_commit_id="0" * 40
    )
    assert "private" not in shown(*with_repository, path="../outside.txt")
