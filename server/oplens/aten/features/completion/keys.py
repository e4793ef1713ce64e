"""The keys of an entry."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from oplens.aten.features import glossary
from oplens.aten.features.completion.legality import may_have
from oplens.aten.features.completion.relatives import may_have_autogen
from oplens.aten.features.completion.request import Request
from oplens.aten.features.completion.snippets import families
from oplens.aten.keys import KEYS
from oplens.engine.features import Completion

# Those that only some entries can have come first: where they are legal, they are likely.
_LIKELY = (
    "func", "structured", "structured_inherits", "dispatch", "variants", "structured_delegate",
    "tags", "autogen", "python_module", "device_check", "device_guard",
)  # fmt: skip
_ORDER = (*_LIKELY, *(key for key in KEYS if key not in _LIKELY))


def entry_keys(request: Request) -> Iterator[Completion]:
    cursor = request.cursor
    if not request.is_one_word:
        return
    is_new = not (cursor.siblings or cursor.has_colon or cursor.in_flow or cursor.quote)
    if cursor.lacks_dash:
        if is_new and cursor.column == cursor.indentation.dash:
            dash = "-".ljust(cursor.indentation.key - cursor.indentation.dash)
            documentation = partial(glossary.key, "func")
            yield request.item("func", "key", documentation, text=f"{dash}func: ")
            yield from families(request, dash)
        return
    for key in _ORDER:
        if key in cursor.siblings or not may_have(request.operator, key):
            continue
        if key != "autogen" or may_have_autogen(request):
            yield request.key_item(key, "key", partial(glossary.key, key), _opening(request, key))
        if key == "func" and is_new:
            yield from families(request, "")


def _opening(request: Request, key: str) -> str:
    cursor = request.cursor
    # After a bare `-`, the space that is added moves the key along.
    column = cursor.column + cursor.follows_mark
    if key in ("dispatch", "ufunc_inner_loop") and not cursor.in_flow:
        return ":\n" + " " * (column + cursor.indentation.step)
    if key == "precomputed" and not cursor.in_flow:
        return ":\n" + " " * column + "- "
    return ": "
