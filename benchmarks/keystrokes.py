"""Seeded typing all over a native_functions.yaml, one character at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any

Change = dict[str, Any]
"""As in the `contentChanges` of `textDocument/didChange`."""

_NEW_ENTRY = """\
- func: glow{0}(Tensor self, int[2] size, str mode="soft") -> Tensor
  variants: function, method
  dispatch:
    CPU, CUDA: glow{0}
  tags: [pointwise]
"""


def bursts(text: str, seed: int = 0) -> Iterator[list[Change]]:
    """Endless runs of keystrokes. The file is broken during a run, and valid again after it."""
    random = Random(seed)
    lines = text.split("\n")
    for number in count():
        entries = [row for row, line in enumerate(lines) if line.startswith("- func:")]
        if number % 12 == 0:
            row, entry = random.choice(entries), _NEW_ENTRY.format(number)
            lines[row:row] = [*entry.splitlines(), ""]
            yield [_change(row, 0, 0, "\n"), *_type(row, 0, entry)]
        else:
            row = random.choice(entries) + random.choice([0, 0, 1, 2, 3])
            words = list(re.finditer(r"\w+\W?", lines[row])) if row < len(lines) else []
            if words and lines[row].isascii():
                word = random.choice(words)
                erase = [_change(row, at, at + 1, "") for at in reversed(range(*word.span()))]
                yield [*erase, *_type(row, word.start(), word[0])]


def _type(row: int, column: int, text: str) -> Iterator[Change]:
    for character in text:
        yield _change(row, column, column, character)
        row, column = (row + 1, 0) if character == "\n" else (row, column + 1)


def _change(row: int, start: int, end: int, text: str) -> Change:
    where = {"start": {"line": row, "character": start}, "end": {"line": row, "character": end}}
    return {"range": where, "text": text}
