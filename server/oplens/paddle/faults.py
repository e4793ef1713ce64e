"""Which of Paddle's generators read an entry, and so whether a fault in it is an error."""

from __future__ import annotations

from enum import Flag, auto
from typing import NamedTuple

from oplens.engine.checks import Finding


class By(Flag):
    """Who refuses a fault."""

    NOBODY = 0
    PARSER = auto()
    RECENT_PARSER = auto()
    """A check that the parser of 2022 lacks."""
    VALIDATOR = auto()
    API = auto()
    EAGER = auto()
    SENSE = auto()
    """Where no generator refuses it, it is still almost surely wrong, and so a warning."""


class Fault(NamedTuple):
    by: By
    finding: Finding
