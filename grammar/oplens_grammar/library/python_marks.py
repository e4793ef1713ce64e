"""Where Python may register something, found by plain searches before any of it is read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

FAKES = ("register_fake", "_register_fake", "impl_abstract")
DISPATCH_KEYS = r"(?:Autograd)?(?:CPU|CUDA|XPU|MPS|Meta|PrivateUse1)|Composite\w+Autograd"

_CALLED = ("define(", "impl(", "register_kernel(", "_op(", "register_fake", "impl_abstract")
_CALLEE = re.compile(
    r"(?:\w*\.)*(?:define|impl|register_kernel|\w*custom_op|triton_op|_?register_fake|impl_abstract)"
)
_PATH = re.compile(r"[\w.]*")
_LONGEST_PATH = 200
_ASSIGNED = re.compile(r"(\w+) *(?::[^=]*)?= *[\w.]*")
_TABLE_KEYS = ('CPU":', 'CUDA":', 'Meta":')
_TABLE_ROW = re.compile(rf"""\{{\s*["'](?:{DISPATCH_KEYS})["']:\s*[A-Za-z_]""")


class Marks(NamedTuple):
    """Any of them may lie in a string or a comment."""

    calls: list[tuple[int, str]]
    """The start and the dotted name of each callee."""
    libraries: list[tuple[int, str]]
    """The same of each global variable that is given a `Library`."""
    table_rows: list[int]
    """The `{` of each dictionary by dispatch key."""
    offsets: list[int]
    """Of these, and of the other places that make a `Library`, in order."""


def marks_in(text: str) -> Marks:
    calls = set()
    for word in _CALLED:
        for at in _places(word, text):
            end = at + len(word.rstrip("("))
            path = _PATH.match(text[max(end - _LONGEST_PATH, 0) : end][::-1])
            callee = path[0][::-1] if path else ""
            if _CALLEE.fullmatch(callee) and not text[end : end + 1].isidentifier():
                calls.add((end - len(callee), callee))
    made, libraries = list(_places("ibrary(", text)), []
    for at in made:
        line = text.rfind("\n", max(at - _LONGEST_PATH, 0), at) + 1
        if at - line <= _LONGEST_PATH and (assigned := _ASSIGNED.fullmatch(text, line, at)):
            libraries.append((line, assigned[1]))
    has_table = any(key in text for key in _TABLE_KEYS)
    rows = [each.start() for each in _TABLE_ROW.finditer(text)] if has_table else []
    return Marks(sorted(calls), libraries, rows, sorted([*dict(calls), *made, *rows]))


def _places(word: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        yield at
