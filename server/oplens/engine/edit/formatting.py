"""Formats a YAML list of entries, one entry at a time, to survive a ruamel.yaml round trip."""

from __future__ import annotations

import re
from typing import NamedTuple

from oplens.engine.edit.edits import edits_between, line_end_at
from oplens.engine.edit.round_trip import Unformattable, means_the_same, round_trip
from oplens.engine.lint.diagnostics import Edit
from oplens_grammar.text import LINE_END, Span
from oplens_grammar.yaml.document import Block, ListDocument
from oplens_grammar.yaml.parser import parse

# Nearly every entry has this plain shape, which the round trip is known to keep.
_WORD = r"(?!(?i:true|false|null|yes|no|on|off)\b)[A-Za-z_]"
_NAMES = rf"{_WORD}\w{{0,99}}(?:, {_WORD}\w{{0,99}}){{0,7}}"
_KEY = rf"(?=[^:\n]{{1,100}}:){_NAMES}:"
_NOTE = r"#[^\n\x85\u2028\u2029]*"
_PAIR = rf"""{_KEY} (?:True|False|\[{_NAMES}\]|{_WORD}[ -"$-~]{{0,800}}(?<! ))(?: +{_NOTE})?\n"""
_FILLER = rf"(?:(?: *{_NOTE})?\n)*"
_PLAIN_ENTRY = re.compile(
    rf"- {_PAIR}{_FILLER}(?:  {_PAIR}{_FILLER}|  {_KEY}\n(?:    {_PAIR}{_FILLER})+)*", re.ASCII
)
_START_MARKER = re.compile(r"^---(?:[ \t]*\n|[ \t]+)", re.MULTILINE)
_DIRECTIVE = re.compile(r"^%", re.MULTILINE)
_BLANK_LINE = re.compile(r"^[ \t]+$", re.MULTILINE)
_TABBED_COMMENT = re.compile(r"^ *\t[ \t]*(?=#)", re.MULTILINE)
_BLOCK_SCALAR = re.compile(r"\s[|>]")
_ALIAS = re.compile(r"\*([\w-]+)")


class Skipped(NamedTuple):
    offset: int
    reason: str


class Formatted(NamedTuple):
    edits: list[Edit]
    """In order, with the file's own line ends."""
    skipped: list[Skipped]
    """The entries that were left alone."""


def format_list(document: ListDocument, span: Span | None = None) -> Formatted:
    """With a span, only the entries that it reaches into."""
    aliases = set(_ALIAS.findall(document.text))
    laid_out: dict[Block, str] = {}
    skipped: list[Skipped] = []
    for block, start in zip(document.blocks, document.starts, strict=False):
        if span and not _reaches(span, Span(start, start + len(block.text))):
            continue
        problems = block.problems
        if block is document.blocks[0] and block.items and document.problem:
            problems = [document.problem]
        if problems:
            skipped.append(Skipped(start + problems[0].span.start, problems[0].message))
            continue
        try:
            laid_out[block] = _laid_out(block, document.indent, aliases)
        except Unformattable as error:
            skipped.append(Skipped(start, str(error)))

    # The round trip can drop blank lines at the very top.
    for block in document.blocks[:2]:
        if block not in laid_out:
            break
        laid_out[block] = laid_out[block].lstrip("\n")
        if laid_out[block]:
            break

    # The dashes of an indented list can only move all together.
    margin = " " * document.indent if len(laid_out) < len(document.blocks) else ""
    edits: list[Edit] = []
    for block, text in laid_out.items():
        if margin and block.items:
            text = re.sub(r"(?m)^(?=.)", margin, text)
        elif margin:
            continue
        if text != block.text and text != LINE_END.sub("\n", block.text):
            start = document.start_of(block)
            changes = edits_between(
                block.text, text.replace("\n", line_end_at(document.text, start))
            )
            edits += [edit._replace(span=edit.span.shifted(start)) for edit in changes]
    return Formatted(edits, skipped)


def _reaches(span: Span, block: Span) -> bool:
    return block.start < max(span.end, span.start + 1) and span.start < block.end


def _laid_out(block: Block, indent: int, aliases: set[str]) -> str:
    text = LINE_END.sub("\n", block.text)
    if text and not text.endswith("\n"):
        if _BLOCK_SCALAR.search(text) and not means_the_same(text, text + "\n"):
            raise Unformattable("a last line end would become part of its last value")
        text += "\n"
    if indent:
        text = re.sub(rf"(?m)^ {{1,{indent}}}", "", text)
    if _PLAIN_ENTRY.fullmatch(text):
        return text
    if not text.lstrip(" ").startswith("- ") and not _DIRECTIVE.search(text):
        text = _START_MARKER.sub("", text, count=1)
    if not block.items:
        return _TABBED_COMMENT.sub("", _BLANK_LINE.sub("", text))
    own = [word.text for word, _ in block.parsed.anchors]
    borrowed = dict.fromkeys(word.text for word in parse(text, None).missing)
    return round_trip(text, borrowed, [name for name in own if name in aliases])
