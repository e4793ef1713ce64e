"""Searches a project's text for a name, and says which lines a rename leaves with it."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oplens.engine.errors import GitError
from oplens.engine.ide.features import Left, Renaming
from oplens.engine.lint.diagnostics import Location
from oplens.engine.workspace.files import CPP_SUFFIXES, MAX_FILE_BYTES, Files, decode_source
from oplens.engine.workspace.git import working_files
from oplens_grammar.text import Span, line_at

CODE_SUFFIXES = (".py", *CPP_SUFFIXES)

_GENERATED_FOLDERS = frozenset({".git", "build", "node_modules", "__pycache__", "site-packages"})
_VENDORED_FOLDERS = frozenset({"third_party", "third-party", "site-packages", "dist-packages"})
_BYTES_PROBED = 8000
_COMMENT_OR_QUOTE = re.compile(r"""#(?!\s*(?:include|define|if))|//|/\*|["']""")


class Search(NamedTuple):
    """What a rename looks for outside the files that dialects read."""

    roots: tuple[Path, ...]
    words: Collection[str]
    """The old names. Each counts as a word, and as a part of a snake_case name."""
    then: str = ""
    """A pattern that must follow the word."""

    @property
    def pattern(self) -> re.Pattern[str]:
        # The word comes first, since a search for fixed text is many times quicker.
        words = (re.escape(each) for each in sorted(self.words, key=len, reverse=True))
        either = "|".join(f"{each}(?<![A-Za-z0-9]{each})" for each in words)
        return re.compile(f"(?:{either}){self.then}(?![A-Za-z0-9])")

    def is_vendored(self, path: Path) -> bool:
        inside = (path.relative_to(root) for root in self.roots if path.is_relative_to(root))
        return any(not _VENDORED_FOLDERS.isdisjoint(each.parts) for each in inside)


class Found(NamedTuple):
    texts: dict[Path, str]
    """The text files that hold an old name, as the editor has them if they are open."""
    unread: list[Left]


def find(search: Search, files: Files) -> Found:
    """No index is asked, so the answer is never outdated."""
    found, pattern = Found({}, []), search.pattern
    marks = [each.encode() for each in search.words]
    opened = {os.path.realpath(path): path for path in files.open}
    for root in search.roots:
        real_root = os.path.realpath(root)
        for name in _names_below(root):
            if os.path.join(real_root, name) in opened:
                continue
            try:
                data = _text_bytes(os.path.join(root, name))
            except OSError:
                whole = Location(root / name, Span(0, 0))
                found.unread.append(Left(whole, "the file cannot be read"))
                continue
            if any(mark in data for mark in marks) and pattern.search(text := decode_source(data)):
                found.texts[root / name] = text
        for real, path in opened.items():
            if Path(real).is_relative_to(real_root) and pattern.search(files.open[path].text):
                found.texts[path] = files.open[path].text
    return found


def remaining(search: Search, texts: Mapping[Path, str], done: Renaming) -> Iterator[Left]:
    """Each line that keeps an old name, unless `done` gives a reason for it already."""
    edited: dict[Path | None, set[int]] = {}
    for edit in done.edits:
        edited.setdefault(edit.path, set()).update(range(*edit.span))
    explained = {
        (path, line_at(texts[path], span.start).start)
        for (path, span), _ in done.left
        if path in texts and span.end
    }
    pattern = search.pattern
    for path, text in sorted(texts.items()):
        is_vendored, line = search.is_vendored(path), Span(0, 0)
        for match in pattern.finditer(text):
            start, end = match.span()
            if start < line.end or not edited.get(path, set()).isdisjoint((start, end - 1)):
                continue
            line = line_at(text, start)
            if (path, line.start) not in explained:
                reason = "it is third-party code" if is_vendored else _reason(path, match, line)
                yield Left(Location(path, Span(start, end)), reason)


def _reason(path: Path, match: re.Match[str], line: Span) -> str:
    text, (start, end) = match.string, match.span()
    if "_" in (text[start - 1 : start], text[end : end + 1]):
        return "it is part of a longer name"
    if path.suffix not in CODE_SUFFIXES:
        return "oplens does not know what the name stands for in this text"
    if _COMMENT_OR_QUOTE.search(text, line.start, start):
        return "a comment or string may mean something else"
    return "it may be something else of the same name"


def _names_below(root: Path) -> Iterable[str]:
    if os.path.exists(root / ".git"):
        with suppress(GitError):
            return working_files(root)
    names: list[str] = []
    for folder, folders, inside in os.walk(root):
        folders[:] = [each for each in folders if each not in _GENERATED_FOLDERS]
        names += (os.path.relpath(os.path.join(folder, each), root) for each in inside)
    return names


def _text_bytes(path: str) -> bytes:
    """Empty for a binary file, and for what is no file of its own, as a link or a submodule."""
    if os.path.islink(path) or not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        start = file.read(_BYTES_PROBED)
        if b"\0" in start:
            return b""
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise OSError("too large")
        return start + file.read()
