"""Seeded typing all over a list of operators, one character at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any

Change = dict[str, Any]
"""As in the `contentChanges` of `textDocument/didChange`."""

ATEN = """\
- func: glow{0}(Tensor self, int[2] size, str mode="soft") -> Tensor
  variants: function, method
  dispatch:
    CPU, CUDA: glow{0}
  tags: [pointwise]
"""
PADDLE = """\
- op : glow{0}
  args : (Tensor x, int[] size, str mode="soft")
  output : Tensor(out)
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : glow{0}
"""


def bursts(text: str, new_entry: str = ATEN, seed: int = 0) -> Iterator[list[Change]]:
    """Endless runs of keystrokes. The file is broken during a run, and valid again after it."""
    random = Random(seed)
    lines = text.split("\n")
    for number in count():
        entries = [row for row, line in enumerate(lines) if line.startswith("- ")]
        if number % 12 == 0:
            row, entry = random.choice(entries), new_entry.format(number)
            lines[row:row] = [*entry.splitlines(), ""]
            yield [replacing(row, 0, 0, "\n"), *_type(row, 0, entry)]
        else:
            row = random.choice(entries) + random.choice([0, 0, 1, 2, 3])
            words = list(re.finditer(r"\w+\W?", lines[row])) if row < len(lines) else []
            if words and lines[row].isascii():
                word = random.choice(words)
                erase = [replacing(row, at, at + 1, "") for at in reversed(range(*word.span()))]
                yield [*erase, *_type(row, word.start(), word[0])]


def _type(row: int, column: int, text: str) -> Iterator[Change]:
    for character in text:
        yield replacing(row, column, column, character)
        row, column = (row + 1, 0) if character == "\n" else (row, column + 1)


def replacing(row: int, start: int, end: int, text: str, lines: int = 0) -> Change:
    """The end is `lines` further down."""
    first, last = {"line": row, "character": start}, {"line": row + lines, "character": end}
    return {"range": {"start": first, "end": last}, "text": text}


def cursor_after(change: Change) -> dict[str, int]:
    start = change["range"]["start"]
    if change["text"] == "\n":
        return {"line": start["line"] + 1, "character": 0}
    return {"line": start["line"], "character": start["character"] + len(change["text"])}
