"""ruamel.yaml's Python parser, adjusted to read YAML 1.1 as its C parser and PyYAML's do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.events import ScalarEvent
from ruamel.yaml.parser import Parser
from ruamel.yaml.reader import Reader
from ruamel.yaml.scanner import Scanner, ScannerError

from oplens_grammar.text import BOM

_BREAKS = "\r\n\x85\u2028\u2029"
_BLANKS = re.compile(r"[ \t]*")
_ANCHOR_NAME = re.compile(r"[\w-]*", re.ASCII)
_AFTER_ANCHOR = "\0 \t?:,]}%@`" + _BREAKS


def python_events(text: str) -> Iterator[Any]:
    yaml = YAML(typ="safe", pure=True)
    yaml.version = (1, 1)
    yaml.Reader, yaml.Scanner, yaml.Parser = _Reader, _Scanner, _Parser
    yield from yaml.parse(text)


class _Reader(Reader):
    forward = Reader.forward_1_1

    def ahead(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.buffer, self.pointer)
        return found[0] if found else ""


class _Scanner(Scanner):
    _spaced: str | None = None

    def scan_to_next_token(self) -> None:
        reader = self.reader
        while True:
            super().scan_to_next_token()
            if reader.peek() == BOM and reader.column == 0:
                reader.column += 1
            elif reader.peek() != "\t" or (self.allow_simple_key and not self.flow_level):
                return
            reader.forward()

    def scan_plain(self) -> Any:
        token = super().scan_plain()
        if self.flow_level and token.value.endswith(":"):
            raise self._fault("found unexpected ':'", token.start_mark)
        return token

    def scan_plain_spaces(self, indent: int, start_mark: Any) -> list[str] | None:
        """What the gap after a word adds to the value. The original stops at a tab."""
        reader = self.reader
        gap = reader.ahead(_BLANKS)
        reader.forward(len(gap))
        breaks: list[str] = []
        while reader.peek() in _BREAKS:
            breaks.append(self.scan_line_break())
            self.allow_simple_key = True
            if self.check_document_start() or self.check_document_end():
                return None
            blanks = reader.ahead(_BLANKS)
            if "\t" in blanks[:indent]:
                reader.forward(blanks.index("\t"))
                raise self._fault("found a tab in the indentation", start_mark)
            reader.forward(len(blanks))
        if not breaks:
            return [gap] if gap else []
        return (breaks[1:] or [" "]) if breaks[0] == "\n" else breaks

    def scan_anchor(self, token_class: Any) -> Any:
        reader = self.reader
        start = reader.get_mark()
        reader.forward()
        name = reader.ahead(_ANCHOR_NAME)
        reader.forward(len(name))
        if not name or reader.peek() not in _AFTER_ANCHOR:
            raise self._fault("found no anchor name", start)
        return token_class(name, start, reader.get_mark())

    def scan_flow_scalar_non_spaces(self, double: bool, start_mark: Any) -> Any:
        try:
            chunks = super().scan_flow_scalar_non_spaces(double, start_mark)
            "".join(chunks).encode()  # Fails on half of a surrogate pair.
        except (OverflowError, ValueError):
            raise self._fault("found an escape that is no character", start_mark) from None
        return chunks

    def scan_directive(self) -> Any:
        with self._tabs_as_spaces():
            token = super().scan_directive()
        if token.name != "TAG" and token.value not in ((1, 1), (1, 2)):
            raise self._fault("found an unknown directive", token.start_mark)
        return token

    def scan_tag(self) -> Any:
        with self._tabs_as_spaces():
            return super().scan_tag()

    def scan_block_scalar_indicators(self, start_mark: Any) -> Any:
        with self._tabs_as_spaces():
            return super().scan_block_scalar_indicators(start_mark)

    def scan_block_scalar_ignored_line(self, start_mark: Any) -> Any:
        with self._tabs_as_spaces():
            return super().scan_block_scalar_ignored_line(start_mark)

    @contextmanager
    def _tabs_as_spaces(self) -> Iterator[None]:
        written = self.reader.buffer
        self.reader.buffer = self._spaced = self._spaced or written.replace("\t", " ")
        try:
            yield
        finally:
            self.reader.buffer = written

    def _fault(self, problem: str, start: Any) -> ScannerError:
        return ScannerError("while scanning", start, problem, self.reader.get_mark())


class _Parser(Parser):
    def parse_block_mapping_value(self) -> Any:
        colon = self.scanner.peek_token()
        event = super().parse_block_mapping_value()
        # The original puts a missing value after the next token, which may be lines away.
        if _is_missing(event) and colon.id == ":":
            event.start_mark = event.end_mark = colon.end_mark
        return event

    def parse_flow_mapping_value(self) -> Any:
        event = super().parse_flow_mapping_value()
        if _is_missing(event):
            event.start_mark = event.end_mark = self.scanner.peek_token().start_mark
        return event


def _is_missing(event: Any) -> bool:
    return type(event) is ScalarEvent and event.start_mark is event.end_mark
