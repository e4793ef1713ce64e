"""What one version of a Python or C++ file registers."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens.pytorch.ordinary_code import OrdinaryAnalysis, Reading
from oplens_grammar.library.registration import Registration
from oplens_grammar.text import Buffer, Span

_LONGEST_OPENING = 300
# Read backwards from a string: its quote and prefix, then the calls that it is first in.
_OPENING = re.compile(r"""["'(]*\w*=?(?:\s*\(\s*[\w.:>-]+)*""")
_DECORATORS = re.compile(r"[^\n]*\n(?:[ \t]*(?:[@#)].*)?\r?\n)*[ \t]*(?:async +)?def +")
_USES_TORCH = re.compile(r"(?:at|torch|stable)::Tensor\b|<(?:torch|ATen)/")


class CustomAnalysis(OrdinaryAnalysis):
    dialect_name = "custom-ops"

    def __init__(self, buffer: Buffer, context: Reading, previous: object) -> None:
        super().__init__(buffer, context, previous)
        self.registrations: list[Registration] = context.found
        """As the file alone says them. `Subject` has them with the project's wrappers applied."""

    def entry_at(self, offset: int) -> Span | None:
        """A registration from its call to the end of its schema, or the head of its function."""
        entries = self._entries
        at = bisect_right(entries, offset, key=lambda each: each.start)
        return entries[at - 1] if at and offset <= entries[at - 1].end else None

    @cached_property
    def _entries(self) -> list[Span]:
        text, spans = self.buffer.text, []
        for each in self.registrations:
            written = [each.span, *([each.schema.extent] if each.schema else [])]
            start, end = min(written).start, max(span.end for span in written)
            opening = _OPENING.match(text[max(start - _LONGEST_OPENING, 0) : start][::-1])
            start -= opening.end() if opening else 0
            if (function := each.function) and function.parameters is not None:
                head = Span(function.span.start, max([function.span, *_spans(each)]).end)
                if _DECORATORS.fullmatch(text, end, head.start):
                    end = head.end
                else:
                    spans.append(head)
            spans.append(Span(start, end))
        # A comment on a line of its own would end a macro.
        return sorted(each for each in spans if not self._is_continued(each.start))

    def _is_continued(self, offset: int) -> bool:
        start = self.buffer.line_at(offset).start
        return self.buffer.text.endswith(("\\\n", "\\\r\n"), 0, start)


def _spans(registration: Registration) -> list[Span]:
    function = registration.function
    return [each.span for each in function.parameters or ()] if function else []


def may_hold_kernels(path: Path, text: str) -> bool:
    """ATen's own kernels are left to its YAML, which spares a search of the whole checkout."""
    is_cpp = path.suffix in CPP_SUFFIXES and "ATen" not in path.parts
    return is_cpp and bool(_USES_TORCH.search(text))
