"""A stateful, synthetic GitHub on loopback, which GitHub's own API descriptions hold to account."""

from .server import FakeGitHub
from .state import BOT, TOKEN

__all__ = ["BOT", "TOKEN", "FakeGitHub"]
