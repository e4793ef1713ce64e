"""What dialects use to recognise their files. It runs on every keystroke, on any text."""

import re

SAMPLE = 16_384
"""How many characters from the top of a file are looked at."""
_BEFORE_KEY = r"(?:^|[\r\n{,\ufeff])[ \t]*(?:-[ \t]+)?"


def key_pattern(names: str, then: str = "") -> re.Pattern[str]:
    """A YAML key in block or flow style, quoted or not. Both arguments are patterns."""
    return re.compile(rf"""{_BEFORE_KEY}["']?(?:{names})["']?[ \t]*:{then}""")
