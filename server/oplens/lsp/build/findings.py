"""What a generator or a compiler found in the saved files, following its lines through edits."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from oplens.engine.build.compiler_output import CompilerMessage, Note, columns_meant
from oplens.engine.lint.diagnostics import Diagnostic, Severity
from oplens.engine.workspace.files import MAX_FILE_BYTES
from oplens.lsp.state.documents import Document, Documents
from oplens.lsp.wire.diagnostics import SEVERITIES
from oplens.lsp.wire.ranges import to_range
from oplens.lsp.wire.uris import real_path
from oplens_grammar.text import BOM, LINE_END, Buffer, Position, Span, common_ends


class _Saved:
    """A file as the build saw it. C++ need not be UTF-8."""

    def __init__(self, path: Path) -> None:
        self.path, self.real_path = path, real_path(path)
        text = ""
        with suppress(OSError), path.open("rb") as file:
            text = file.read(MAX_FILE_BYTES).decode(errors="replace")
        self.mark_length = int(text.startswith(BOM))
        self.buffer = Buffer(text.removeprefix(BOM))
        self.lines = LINE_END.split(self.buffer.text)


class _SavedRange(NamedTuple):
    file: _Saved
    start: Position
    end: Position


class BuildMessage(NamedTuple):
    place: _SavedRange
    message: str
    severity: Severity
    code: str | None
    source: str
    related: Sequence[tuple[_SavedRange, str]] = ()


def from_generator(diagnostics: Mapping[Path, Sequence[Diagnostic]]) -> Iterator[BuildMessage]:
    for path, found in diagnostics.items():
        file = _Saved(path)
        for rule, span, message, *_ in found:
            ends = (file.buffer.position(max(0, at - file.mark_length)) for at in span)
            yield BuildMessage(
                _SavedRange(file, *ends), message, rule.severity, rule.code, "oplens"
            )


def from_compiler(messages: Iterable[CompilerMessage]) -> Iterator[BuildMessage]:
    read = cache(_Saved)

    def place(note: Note) -> _SavedRange:
        file = read(note.path)
        row = max(1, min(note.line, len(file.lines))) - 1
        start, end = columns_meant(file.lines[row], note.column)
        return _SavedRange(file, Position(row, start), Position(row, end))

    for each in messages:
        notes = [(place(note), note.text) for note in each.notes]
        yield BuildMessage(
            place(each.main), each.main.text, each.severity, each.code, "oplens build", notes
        )


class BuildFindings:
    def __init__(self, documents: Documents, on_change: Callable[[], None]) -> None:
        self._documents = documents
        self._on_change = on_change
        self._by_owner: dict[Hashable, list[BuildMessage]] = {}

    def replace(self, owner: Hashable, findings: Iterable[BuildMessage]) -> None:
        before = self._by_owner.pop(owner, None)
        if now := list(findings):
            self._by_owner[owner] = now
        if before or now:
            self._on_change()

    def in_document(self, document: Document, *, with_related: bool) -> list[types.Diagnostic]:
        own = (each for each in self._all() if each.place.file.real_path == document.real_path)
        return [shown for each in own if (shown := self._diagnostic(each, with_related))]

    def in_closed_files(self, *, with_related: bool) -> dict[str, list[types.Diagnostic]]:
        by_uri: dict[str, list[types.Diagnostic]] = {}
        for finding in self._all():
            file = finding.place.file
            if not self._showing(file) and (shown := self._diagnostic(finding, with_related)):
                by_uri.setdefault(file.path.as_uri(), []).append(shown)
        return by_uri

    def _all(self) -> Iterator[BuildMessage]:
        return (finding for findings in self._by_owner.values() for finding in findings)

    def _showing(self, file: _Saved) -> Document | None:
        return next((each for each in self._documents if each.real_path == file.real_path), None)

    def _diagnostic(self, finding: BuildMessage, with_related: bool) -> types.Diagnostic | None:
        location = self._locate(finding.place)
        if location is None:
            return None
        related = [
            types.DiagnosticRelatedInformation(there, message)
            for place, message in (finding.related if with_related else ())
            if (there := self._locate(place))
        ]
        return types.Diagnostic(
            range=location.range,
            message=finding.message,
            severity=SEVERITIES[finding.severity],
            code=finding.code,
            source=finding.source,
            related_information=related or None,
        )

    def _locate(self, place: _SavedRange) -> types.Location | None:
        """None once the user has edited its lines."""
        file, start, end = place
        uri, buffer, moved = file.path.as_uri(), file.buffer, 0
        if document := self._showing(file):
            uri, buffer = document.uri, document.buffer
            row = _row_now(file, buffer, start.line, end.line + 1)
            if row is None:
                return None
            moved = row - start.line
        span = Span(*(buffer.offset(Position(at.line + moved, at.column)) for at in (start, end)))
        return types.Location(uri, to_range(buffer, span, self._documents.encoding))


def _row_now(file: _Saved, buffer: Buffer, first: int, after: int) -> int | None:
    old = file.lines
    new, prefix, suffix = _compare(file, buffer)
    if after <= prefix:
        return first
    if first >= len(old) - suffix:
        return first + len(new) - len(old)
    # Between two edits, lines are known by their text, and equal ones by their order.
    wanted = old[first:after]
    before, now = (
        [
            row
            for row in range(min(first, prefix), len(lines) - suffix)
            if lines[row] == wanted[0] and lines[row : row + len(wanted)] == wanted
        ]
        for lines in (old, new)
    )
    return now[before.index(first)] if len(now) == len(before) else None


@lru_cache(maxsize=4)
def _compare(file: _Saved, buffer: Buffer) -> tuple[list[str], int, int]:
    lines = LINE_END.split(buffer.text.removeprefix(BOM))
    return lines, *common_ends(file.lines, lines)
