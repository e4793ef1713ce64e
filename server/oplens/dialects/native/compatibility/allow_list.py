"""The breaking changes that a checkout's compatibility check lets through. It is read, not run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from oplens.engine.edit.repairs import Repairs
from oplens.engine.lint.diagnostics import Edit
from oplens.engine.lint.findings import Repair
from oplens.engine.workspace.files import Files
from oplens.pytorch.operators import Operator
from oplens_grammar.python.trees import UNPARSABLE, Positions, parse
from oplens_grammar.text import Buffer, Span

_SCRIPT = "test/forward_backward_compatibility/check_forward_backward_compatibility.py"
_GRACE = timedelta(days=30)
# A pattern with a repeated group, or with many repeats, could take for ever to match.
_SLOW = re.compile(r"(?<!\\)\)[*+{]")
_MOST_REPEATS = 3


class _Item(NamedTuple):
    patterns: list[re.Pattern[str]]
    expiry: date
    vouches: bool
    """Its author says that the operator is not `core`."""


class AllowList(NamedTuple):
    path: Path
    items: list[_Item]
    end: int
    """Where a new item goes."""
    needs_comma: bool
    doubts_removals: bool
    """The check takes a removed operator for `core`, unless an item vouches for it."""

    def allows(self, old: Operator, new: Operator | None, today: date) -> bool:
        schema = f"{old.schema.namespace}::{old.schema}"
        matches = (
            item
            for item in self.items
            if item.expiry >= today and all(each.search(schema) for each in item.patterns)
        )
        item = next(matches, None)
        is_core = "core" in (new or old).tags or (new is None and self.doubts_removals)
        return item is not None and (item.vouches or not is_core)

    def addition(self, old: Operator, new: Operator | None, today: date) -> Repairs:
        name = old.name
        if "core" in (new or old).tags or not name.replace(".", "").isidentifier():
            return ()
        until = today + _GRACE
        pattern = re.escape(f"{old.schema.namespace}::{name}(")
        vouch = ", None, True" if new is None and self.doubts_removals else ""
        item = f'(r"{pattern}", datetime.date({until.year}, {until.month}, {until.day}){vouch}),'
        edit = Edit(Span(self.end, self.end), f"{',' * self.needs_comma}\n    {item}", self.path)
        title = f"Allow the change to `{name}` until {until}"
        return (Repair(title, (), safe=False, automatic=False, in_other_files=(edit,)),)


def allow_list_for(path: Path, files: Files) -> AllowList | None:
    script = next(filter(files.exists, (folder / _SCRIPT for folder in path.parents)), None)
    return _read(script, files.buffer(script)) if script else None


@lru_cache(maxsize=2)
def _read(path: Path, buffer: Buffer) -> AllowList | None:
    text = buffer.text
    try:
        statements = parse(text)
    except UNPARSABLE:
        return None
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name("ALLOW_LIST")], ast.List(items) as whole) | ast.AnnAssign(
                ast.Name("ALLOW_LIST"), _, ast.List(items) as whole
            ):
                end, needs_comma = _after_last_item(whole, Positions(text))
                parsed = [each for item in items for each in _item(item)]
                return AllowList(path, parsed, end, needs_comma, "trust_not_core_aten" in text)
    return None


def _after_last_item(whole: ast.List, positions: Positions) -> tuple[int, bool]:
    if not whole.elts:
        return positions.span(whole).start + 1, False
    end = positions.span(whole.elts[-1]).end
    comma = re.compile(r"\s*,(?:[ \t]*#[^\r\n]*)?").match(positions.text, end)
    return (comma.end(), False) if comma else (end, True)


def _item(node: ast.expr) -> Iterator[_Item]:
    match node:
        case ast.Tuple([ast.Constant(str() as pattern), ast.Call(_, day), *more]):
            with suppress(ValueError, TypeError, OverflowError, re.error):
                arguments, vouches, *_ = [*map(ast.literal_eval, more), None, None]
                texts = [pattern, *filter(None, [arguments])]
                if not any(map(_could_be_slow, texts)):
                    expiry = date(*map(ast.literal_eval, day))
                    yield _Item(list(map(re.compile, texts)), expiry, bool(vouches))


def _could_be_slow(pattern: str) -> bool:
    repeats = sum(map(pattern.count, "*+{"))
    return bool(_SLOW.search(pattern)) or repeats > _MOST_REPEATS or pattern.count("?") > 12
