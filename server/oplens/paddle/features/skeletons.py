"""A backward entry to start from, for an operator that has none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.outline import blocks_in, extent
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.features.backward_entry import backward_entry
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.operators import Operator
from oplens.paddle.rules.gradients import GRADIENT
from oplens.paddle.rules.links import unknown_backward
from oplens.paddle.vocabulary import KEYS
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.writing import Value, entry_lines

_KEY = re.compile(r"^([ -]*\w+):", re.MULTILINE)
_SPACED_KEY = re.compile(r"op +:")
_KEYS_BEFORE = list(KEYS)[: list(KEYS).index("backward")]


def fixes(file: PaddleFile, diagnostic: Diagnostic) -> Iterator[Fix]:
    if diagnostic.rule.code == unknown_backward.rule.code:
        for op in _operators_in(file, diagnostic.span):
            yield from _skeleton(file, op, op.backward_name)


def refactorings(file: PaddleFile, span: Span) -> Iterator[Fix]:
    found = list(_operators_in(file, span))
    if len(found) != 1 or found[0].role.is_backward or "backward" in found[0].pairs:
        return
    op = found[0]
    name = op.name.removesuffix("_") + GRADIENT
    if change := Draft.of(op.block, op.node).set("backward", name, after=_KEYS_BEFORE).change:
        yield from _skeleton(file, op, name, _edit(file.analysis, op, change))


def _operators_in(file: PaddleFile, span: Span) -> Iterator[Operator]:
    for block, start in blocks_in(file.analysis.document, span):
        for op in file.analysis.entries[block]:
            if extent(block, op.node).shifted(start).meets(span):
                yield op


def _skeleton(file: PaddleFile, op: Operator, name: str, *own: Edit) -> Iterator[Fix]:
    path = _backward_file(file)
    if path is None or not name.isidentifier() or file.around.named(name):
        return
    entry = backward_entry(op, name)
    addition = entry and _addition(file.around.analyses[path], name, entry)
    if addition:
        edits = (*own, addition._replace(path=None if path == file.path else path))
        yield Fix(f"Add the backward entry {quoted(name)} to {path.name}", edits, False, False)


def _backward_file(file: PaddleFile) -> Path | None:
    paired = file.path.with_name(file.path.name.replace("ops", "backward"))
    return paired if paired in file.around.files.backward else None


def _addition(analysis: PaddleAnalysis, name: str, entry: Mapping[str, Value]) -> Edit | None:
    """After the entry that precedes it in the alphabet, as Paddle keeps these files sorted."""
    entries = list(analysis.all_entries())
    if not entries:
        return _first_entry(analysis, _KEY.sub(r"\1 :", "\n".join(entry_lines(entry))))
    earlier = (each for each in entries if each.name < name)
    before = max(earlier, key=lambda each: each.name, default=entries[-1])
    change = Draft.of(before.block, before.node).follow_with(entry).change
    return _edit(analysis, before, change) if change else None


def _first_entry(analysis: PaddleAnalysis, lines: str) -> Edit | None:
    text, block = analysis.buffer.text, analysis.document.blocks[0]
    root = block.parsed.root
    if root and root.kind == "list":
        return Edit(root.span.shifted(analysis.document.start_of(block)), lines)
    if root and root.end > root.start:
        return None
    lead = "" if not block.text or text.endswith(("\n", "\r")) else "\n"
    return Edit(Span(len(text), len(text)), f"{lead}{lines}\n")


def _edit(analysis: PaddleAnalysis, op: Operator, change: tuple[Span, str]) -> Edit:
    """With a space before each colon, if the entry beside it is written so."""
    span, text = change
    text = _KEY.sub(r"\1 :", text) if _SPACED_KEY.search(op.block.text) else text
    return Edit(span.shifted(analysis.document.start_of(op.block)), text)
