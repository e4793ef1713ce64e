"""Finds the operators that a YAML file declares, whatever its format."""

from __future__ import annotations

import re

_FUNC = re.compile(r"""func:[\s"'>|-]*(?:\w+::)?([\w.]+)\(""")


def read(text: str) -> list[str]:
    """As `name` or `name.overload`."""
    return _FUNC.findall(text)
