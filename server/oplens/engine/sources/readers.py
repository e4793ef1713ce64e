"""How facts are taken from source files, which are read and never run."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, TypeVar

from oplens.engine.workspace.files import decode_source
from oplens_grammar.text import without_lone_cr

MAX_SOURCE_BYTES = 8 * 1024 * 1024
# A named pipe must not keep us waiting.
_TO_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)

_Index = TypeVar("_Index", bound="SourceIndex")
Facts = Any
"""What one file yields: tuples, lists, dicts, strings and numbers, or None for nothing."""
Scanned = tuple[int | None, list[Facts]]
"""A file's checksum, or None if nothing could be read, and its facts for each reader."""


def bytes_of(path: str) -> bytes | None:
    """Empty for a file that is too large, and None for one that cannot be read."""
    try:
        # For thousands of small files, `open` costs more than the reading.
        file = os.open(path, _TO_READ)
        try:
            size = os.fstat(file).st_size
            return os.read(file, size) if size <= MAX_SOURCE_BYTES else b""
        finally:
            os.close(file)
    except OSError:
        return None


class Reader(NamedTuple):
    """Plain data, since worker processes are sent it."""

    function: str
    """As `module:name`. It takes a file's text and gives its facts, and imports little."""
    suffixes: tuple[str, ...]
    marks: tuple[bytes, ...] = ()
    """If there are any, a file with none of them is not even decoded."""

    def of_bytes(self, data: bytes) -> Facts:
        """None for a file that is binary or too large. One with a mark is text, despite a NUL."""
        marks = self.marks
        is_wanted = any(mark in data for mark in marks) if marks else b"\0" not in data[:1024]
        return self.of_text(decode_source(data)) if is_wanted else None

    def of_text(self, text: str) -> Facts:
        is_marked = not self.marks or any(mark.decode() in text for mark in self.marks)
        if not is_marked or len(text) > MAX_SOURCE_BYTES:
            return None
        module, _, name = self.function.partition(":")
        read: Callable[[str], Facts] = getattr(import_module(module), name)
        return read(without_lone_cr(text))


def marked_by(suffixes: tuple[str, ...], *marks: bytes) -> Reader:
    """One whose only fact is that a file has any of the marks."""
    return Reader("builtins:bool", suffixes, marks)


def checksum_of(data: bytes) -> int:
    return zlib.crc32(data)


def scan_file(path: str, readers: Sequence[Reader]) -> Scanned:
    data = bytes_of(path)
    facts = [reader.of_bytes(data) if data else None for reader in readers]
    return None if data is None else checksum_of(data), facts


class SourceIndex:
    """What one reader found under some folders. It never changes: an edit makes a new one."""

    reader: ClassVar[Reader]
    is_polled: ClassVar[bool] = True
    """Whether the server looks for changes unasked. For a whole project that costs too much."""
    is_awaited: ClassVar[bool] = False
    """Whether a request about code waits for the first scan, having no answer without it."""

    def __init__(self, facts: Mapping[str, Facts]) -> None:
        self.facts = facts
        """By path, for the files that have any."""
        self.notes: Facts = None
        """Plain data that `build` leaves. Another index's, set before it, can only save time."""

    @classmethod
    def built(cls: type[_Index], facts: Mapping[str, Facts], notes: Facts = None) -> _Index:
        """One that is ready for use."""
        index = cls(facts)
        index.notes = notes
        for _ in index.build():
            pass
        return index

    def build(self) -> Iterator[None]:
        """Fills its tables in short steps. `Sources` runs it before it hands the index out."""
        return iter(())
