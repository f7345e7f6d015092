"""What the fake holds: one repository, with its pull requests and checks."""

import itertools
import re
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

TOKEN = "synthetic-token-0123456789"
BOT = "github-actions[bot]"
ids = itertools.count(1)


def now():
    """Each call is a second later, so that order is never in doubt."""
    return (datetime(2026, 9, 1, tzinfo=UTC) + timedelta(seconds=next(ids))).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Post:
    """A comment or a review."""

    author: str
    body: str
    commit: str = ""
    state: str = ""
    review: int = 0
    reactions: list = field(default_factory=list)
    id: int = field(default_factory=lambda: next(ids))
    created: str = field(default_factory=now)


@dataclass
class Thread:
    path: str
    line: int
    comments: list
    resolved_by: str = ""
    id: int = field(default_factory=lambda: next(ids))


@dataclass
class PullRequest:
    number: int
    base: str
    commits: list
    author: str = "author"
    title: str = "Add discounts"
    is_from_fork: bool = False
    state: str = "OPEN"
    draft: bool = False
    reviews: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    threads: list = field(default_factory=list)
    created: str = field(default_factory=now)
    updated: str = field(default_factory=now)

    def comment(self, author, body):
        self.comments.append(Post(author, body))
        self.updated = now()
        return self.comments[-1]

    def review(self, author, body, inline=(), state="COMMENTED", commit=None):
        """`inline` has a path, a line and a body for each comment."""
        review = Post(author, body, commit or self.commits[-1], state)
        self.reviews.append(review)
        for path, line, text in inline:
            self.threads.append(Thread(path, line, [Post(author, text, review.commit, review=review.id)]))
        self.updated = now()
        return review


@dataclass
class State:
    repository: object
    clone_url: str = ""
    viewer: str = BOT
    writers: tuple = ("author", "maintainer")
    # The permissions that the token lacks.
    lacks: set = field(default_factory=set)
    # GitHub shows no diff for a very large file.
    files_without_diff: set = field(default_factory=set)
    pulls: dict = field(default_factory=dict)
    checks: list = field(default_factory=list)

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.repository, capture_output=True, text=True)

    def is_in_diff(self, pull, commit, path, line):
        diff = self.git("diff", f"{pull.base}...{commit}", "--", path).stdout
        hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", diff, re.MULTILINE)
        shown = any(0 <= line - int(start) < int(length or 1) for start, length in hunks)
        return shown and path not in self.files_without_diff
