"""Patterns in the syntax of .gitignore.

pathspec gives each verdict. It is slow to compile and to match, so it sees only likely pairs.
"""

from __future__ import annotations

import os
import re
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class _Hint(NamedTuple):
    """What is plain to see of the paths that a pattern matches."""

    pattern: str
    home: str
    """A folder that holds them all."""
    word: str
    """A text in the name of each."""
    is_name: bool
    is_ending: bool


class _Sieve:
    def __init__(self, hints: list[_Hint]) -> None:
        self._names = {each.word for each in hints if each.is_name}
        self._endings = tuple({each.word for each in hints if each.is_ending and not each.is_name})
        words = sorted({each.word for each in hints if not each.is_ending})
        # No name holds a slash.
        self._holds_word = re.compile("|".join(map(re.escape, words or ["/"]))).search

    def suspects(self, names: list[str]) -> list[str]:
        whole, endings, holds_word = self._names, self._endings, self._holds_word
        return [
            name for name in names if name in whole or name.endswith(endings) or holds_word(name)
        ]


@dataclass(frozen=True)
class Exclusions:
    """The patterns are relative to the folder."""

    folder: Path
    patterns: tuple[str, ...]

    def verdict(self, path: Path, is_folder: bool = False) -> bool | None:
        """True if excluded, False if let in again by a `!` pattern, None if no pattern applies."""
        above = self.folder.parts
        if not self.patterns or path.parts[: len(above)] != above or path == self.folder:
            return None
        name, whole = "/".join(path.parts[len(above) :]), str(path)
        patterns = tuple(
            each.pattern
            for each in self._hints
            if each.word in name and whole.startswith(each.home)
        )
        return _compiled(patterns).check_file(name + "/" * is_folder).include if patterns else None

    def suspects(self, folder: str, names: list[str]) -> list[str]:
        """Those of a folder's entries that a pattern may match. It is quick."""
        inside = os.path.join(folder, "")
        homes = tuple([home for home in self._homes if inside.startswith(home)])
        if homes not in self._sieves:
            self._sieves[homes] = _Sieve([each for each in self._hints if each.home in homes])
        return self._sieves[homes].suspects(names)

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(ascii((str(self.folder), self.patterns)).encode())

    @cached_property
    def _hints(self) -> list[_Hint]:
        patterns = (each for each in self.patterns if each.strip() and not each.startswith("#"))
        return [_hint(each, self.folder) for each in patterns]

    @cached_property
    def _homes(self) -> set[str]:
        return {each.home for each in self._hints}

    @cached_property
    def _sieves(self) -> dict[tuple[str, ...], _Sieve]:
        return {}


def is_pattern(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True


def _hint(pattern: str, folder: Path) -> _Hint:
    # A class, an escape and a space count as wildcards, up to the end of their part.
    body = re.sub(r"[\[\\\s][^/]*", "*", pattern.rstrip().removeprefix("!").rstrip("/"))
    home = os.path.join(folder, *re.split(r"[*?]", body)[0].split("/")[:-1], "")
    pieces = re.split(r"[*?]", body.rpartition("/")[2])
    if pieces[-1]:
        return _Hint(pattern, home, pieces[-1], is_name=len(pieces) == 1, is_ending=True)
    return _Hint(pattern, home, max(pieces, key=len), is_name=False, is_ending=False)


@lru_cache(maxsize=4096)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    # Like git, pass over a line that is no pattern.
    return GitIgnoreSpec.from_lines(filter(is_pattern, patterns))
