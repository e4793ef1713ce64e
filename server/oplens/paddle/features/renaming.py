"""Renames an operator with its backward chain, or an argument or output with its gradients."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens.engine.diagnostics import Edit
from oplens.engine.errors import UserError
from oplens.engine.renaming import require_editable, require_valid, verified
from oplens.paddle.features import side_files
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.features.links import Target, mentions_of, other_groups, target_of
from oplens.paddle.features.mentions import (
    OPERATOR_KINDS,
    Kind,
    Mention,
    mention_at,
    value_mentions,
)
from oplens.paddle.features.values import Value, family, value_of
from oplens.paddle.file_sets import Group
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import HANDWRITTEN_AUTOGRAD
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

_FORWARD_NAME = re.compile(r"[a-z][a-z0-9_]+")
_NO_STRINGS_IN_YAML = frozenset({"true", "false", "yes", "no", "on", "off", "null"})


def renamable(file: PaddleFile, offset: int) -> Span | None:
    found = _subject(file, offset)
    return file.around.locate(found[0].op.at(found[0].word)).span if found else None


def rename(file: PaddleFile, offset: int, new_name: str) -> list[Edit]:
    found = _subject(file, offset)
    if found is None or new_name == found[0].word.text:
        return []
    mention, subject = found
    require_valid(new_name)
    if isinstance(subject, Target):
        around, edits = subject.around, _operator_edits(file, subject, mention.word.text, new_name)
    else:
        around, edits = file.around, _value_edits(file, subject, new_name)
    return verified(list(edits), around.analyses, file.workspace)


def _subject(file: PaddleFile, offset: int) -> tuple[Mention, Target | Value] | None:
    mention = mention_at(file.analysis, offset)
    if mention is None or mention.is_implied:
        return None
    require_editable(file.path)
    subject = target_of(file, mention) if mention.kind in OPERATOR_KINDS else value_of(mention)
    if subject:
        return mention, subject
    if mention.kind is Kind.USED:
        return None
    where = "in none of these files" if mention.kind in OPERATOR_KINDS else "in C++"
    raise UserError(f"{quoted(mention.word.text)} is declared {where}")


def _operator_edits(file: PaddleFile, target: Target, written: str, new: str) -> Iterator[Edit]:
    op, around = target
    if written.endswith("_") != new.endswith("_"):
        raise UserError("a last `_` marks an operator as in-place; a rename cannot add or drop it")
    old, new = op.name.removesuffix("_"), new.removesuffix("_")
    if op.name in HANDWRITTEN_AUTOGRAD and op.role.group is Group.DENSE:
        raise UserError(f"Paddle's generators know {quoted(op.name)} by its name")
    if op.backward_name and not _FORWARD_NAME.fullmatch(new):
        raise UserError("a `forward` line needs a lower-case name of two characters or more")
    stems = (each.name.removesuffix("_") for each in _chain(op, around))
    renames = {
        stem: new + stem.removeprefix(old) for stem in stems if f"{stem}_".startswith(f"{old}_")
    }
    # Dense and fused operators share one C++ namespace.
    sharing = {Group.DENSE, Group.FUSED}
    rivals = [around, *(other_groups(file, sharing) if op.role.group in sharing else ())]
    for name in renames.values():
        _require_string(name)
        if any(each.named(name) for each in rivals):
            raise UserError(f"an entry is already called {quoted(name)}")
    for mention, _ in mentions_of(file, around, renames.values()):
        if mention.kind is Kind.CALLEE:
            name = quoted(mention.word.text)
            raise UserError(f"{quoted(mention.op.name)} already invokes a function {name}")
    _require_readable(around, old)
    for mention, (path, span) in mentions_of(file, around, renames):
        stem = mention.word.text.removesuffix("_")
        yield Edit(span, renames[stem] + mention.word.text.removeprefix(stem), path)
    yield from side_files.operator_edits(file, target, renames)


def _chain(op: Operator, around: Neighbourhood) -> list[Operator]:
    chain = [op]
    while (backward := around.backward_of(chain[-1])) and backward not in chain:
        chain.append(backward)
    return chain


def _value_edits(file: PaddleFile, value: Value, new: str) -> Iterator[Edit]:
    around = file.around
    members = family(value, around, by_name=True)
    first = members[0]
    suffix = value.name.removeprefix(first.name)
    if not new.endswith(suffix):
        fault = f"{quoted(value.name)} is named after {quoted(first.name)}"
        raise UserError(f"{fault}, so the new name must end in {quoted(suffix)} too")
    stem = new.removesuffix(suffix)
    require_valid(stem)
    _require_string(stem)
    _require_readable(around, first.op.name.removesuffix("_"))
    renames = {each.name: stem + each.name.removeprefix(first.name) for each in members}
    for member in members:
        op, name = member.op, renames[member.name]
        if any(each.word.text == name for each in value_mentions(op)):
            raise UserError(f"{quoted(name)} already has a meaning in {quoted(op.name)}")
        for mention in member.mentions:
            path, span = around.locate(op.at(mention.word))
            if mention.is_implied:
                yield Edit(Span(span.end, span.end), f"({name})", path)
            else:
                yield Edit(span, name, path)
    yield from side_files.value_edits(file, Target(first.op, around), renames)


def _require_string(name: str) -> None:
    if name.lower() in _NO_STRINGS_IN_YAML:
        raise UserError(f"YAML would not read {quoted(name)} as a name")


def _require_readable(around: Neighbourhood, name: str) -> None:
    """A mention in a string that does not parse would be left behind."""
    for path, analysis in around.analyses.items():
        for op in analysis.all_entries():
            is_broken = op.faults & {"yaml", "signature", "forward"} or op.problems.get("invoke")
            if is_broken and name in op.block.text:
                raise UserError(f"first correct the syntax of {quoted(op.name)} in {path.name}")
