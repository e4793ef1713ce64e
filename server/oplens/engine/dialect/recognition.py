"""What dialects use to recognise their files. It runs on every keystroke, on any text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from oplens.engine.spelling import closest
from oplens_grammar.text import BOM

SAMPLE = 32_768
"""How many characters from the top of a file are looked at."""
_BEFORE_KEY = r"(?:^|[\r\n{,\ufeff])[ \t]*(?:-[ \t]+)?"
_COMMENT = re.compile(r"#(?<!\S#)[^\r\n]*")
_FIRST_CONTENT = re.compile(r"(?<![^\r\n])( *)(?!---)([^\s%])")
_KEY = r"""["']?(\w{1,100})["']?[ \t]*:(?![^\s"'\[{])"""
_ANY_KEY = re.compile(_BEFORE_KEY + _KEY)
# No mapping starts so: a key with a value, indented lines, then a dash at the margin.
_ENTRY_WITHOUT_DASH = re.compile(r"\w+ *: +\S[^\r\n]*(?:[\r\n]+ [^\r\n]*)*[\r\n]+- ")


class Doubt(NamedTuple):
    """Why a file that is likely to declare operators is not claimed."""

    reason: str
    is_plausible: bool = False
    """Only evidence is lacking, so the file is checked when a user names it."""


class Glance:
    """The top of a file, without its comments. It need not be valid YAML."""

    def __init__(self, sample: str) -> None:
        self.text = _COMMENT.sub("", sample.removeprefix(BOM))
        self._first = _FIRST_CONTENT.search(self.text)
        self.is_list = self._first is not None and bool(
            self._first[2] in "-[" or _ENTRY_WITHOUT_DASH.match(self.text, self._first.start(2))
        )

    @cached_property
    def keys(self) -> Counter[str]:
        """At any depth."""
        return Counter(_ANY_KEY.findall(self.text))

    @cached_property
    def top_keys(self) -> set[str]:
        """Those of a file that is one mapping. In flow style, nested keys count too."""
        if self._first is None or self.is_list:
            return set()
        if self._first[2] == "{":
            return set(self.keys)
        return set(re.findall(rf"(?<![^\r\n]){self._first[1]}{_KEY}", self.text))

    def has_only(self, *known: str) -> bool:
        """Whether it has no keys but these, however misspelt. An empty file has none."""
        return not has_foreign_key(self.keys, known)

    def wrapper_of(self, entry_key: str) -> str | None:
        """The key under which a mapping holds the entries. `entry_key` is a pattern."""
        if self.is_list:
            return None
        entry = rf"""\s*[-\[][\s{{"']*(?:{entry_key})["']?[ \t]*:"""
        found = re.search(rf"\b{_KEY}{entry}", self.text)
        return found[1] if found else None


def glance_at(text: str) -> Glance:
    return _glance(text[:SAMPLE])


# Each dialect in turn asks about the same text.
_glance = lru_cache(maxsize=8)(Glance)


def key_pattern(names: str, then: str = "") -> re.Pattern[str]:
    """A YAML key in block or flow style, quoted or not. Both arguments are patterns."""
    return re.compile(rf"""{_BEFORE_KEY}["']?(?:{names})["']?[ \t]*:{then}""")


def has_foreign_key(keys: Iterable[str], known: Collection[str]) -> bool:
    """Whether any is neither known nor a misspelling of a known one."""
    return any(key not in known and not closest(key, known) for key in keys)


def wrapped_in(key: str) -> Doubt:
    return Doubt(f"its entries are under `{key}`, not at the top, so another generator reads it")


def is_edit_of(earlier: str, text: str) -> bool:
    """Whether the text is the earlier one, typed in, and not something that has replaced it."""
    before, now = (set(each[:SAMPLE].splitlines()) - {""} for each in (earlier, text))
    return len(now - before) <= max(1, len(now & before))
