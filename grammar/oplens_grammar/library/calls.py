"""Finds `torch.ops.NS.NAME` in Python. Only navigation asks for these."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from oplens_grammar.python.outline import code_of
from oplens_grammar.text import Span

_CALL = re.compile(r"ops\.(?<=\btorch\.ops\.)(?!aten\b)(\w+)\.(\w+)(?:\.([A-Za-z]\w*))?")


class Call(NamedTuple):
    namespace: str
    name: str
    overload: str | None
    """None where all are meant, and empty for `default`. It may be some other attribute."""
    start: int
    """Of the name."""

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.name))


def read(text: str) -> list[tuple[Any, ...]]:
    """Each `Call` as a plain tuple. ATen's are left to `oplens_grammar.uses`."""
    if not _CALL.search(text):
        return []
    return [
        (each[1], each[2], "" if each[3] == "default" else each[3], each.start(2))
        for each in _CALL.finditer(code_of(text))
    ]
