"""What hover and completion say."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.engine.pages import Code, Page, Prose, Table
from oplens.paddle.compat.entry import Entry, pairs_of
from oplens.paddle.compat.vocabulary import KEYS, RENAMINGS
from oplens.paddle.operators import Operator
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.nodes import string


def key_page(path: str) -> Page:
    return (Prose(KEYS[path].meaning),) if path in KEYS else ()


def signature(op: Operator) -> str:
    arguments, output = (word.text if (word := op.word(key)) else "" for key in ("args", "output"))
    return f"{op.name}{arguments} -> {output}" if output else op.name + arguments


def operator_page(op: Operator, entry: Entry | None = None) -> Page:
    own = {name.text for name, _ in arguments(op)}
    rows = tuple(
        (quoted(name), quoted(old.value))
        for table in RENAMINGS
        for name, pair in pairs_of(entry.value(table) if entry else None).items()
        if name in own and (old := string(pair.value))
    )
    code = Code("cpp", signature(op))
    return (code, Table(("Name", "Old name"), rows)) if rows else (code,)


def argument_page(op: Operator, name: str, type_: str) -> Page:
    return Code("cpp", f"{type_} {name}"), Prose(f"Of {quoted(op.name)}.")


def arguments(op: Operator, *kinds: str) -> Iterator[tuple[Word, str]]:
    """Each name with its type. `kinds` are of RENAMINGS; by default, all."""
    declared = op.signature
    found = [("inputs", each.name, each.type) for each in declared.inputs]
    found += [("attrs", each.name, each.type) for each in declared.attributes]
    found += [("outputs", each.name, each.type) for each in declared.outputs]
    return ((name, type_.text) for kind, name, type_ in found if kind in kinds or not kinds)
