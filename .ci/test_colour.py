"""Colour, in a real terminal."""

import os

import pexpect
import pytest
from loopback import RETRIAL


@pytest.mark.parametrize(
    ("settings", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_a_terminal_gets_colour_unless_it_is_not_wanted(settings, has_colour):
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", **settings}
    shown = pexpect.run(f"{RETRIAL} calibrate --demo", env=environment, encoding="utf-8")
    assert "0.80 -> 0.88" in shown and ("\x1b[36m0.80 -> 0.88" in shown) == has_colour
