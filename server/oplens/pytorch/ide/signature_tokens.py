"""The colours inside an operator's signature."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import cast

from oplens.engine.ide.features import Token, TokenKind
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.text import Span
from oplens_grammar.yaml.nodes import Scalar

# Each group is named after the kind of its token.
_LITERAL = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)"""
    r"|(?P<number>-?\d[\d.]*(?:[eE][-+]?\d+)?)"
    r"|(?P<keyword>(?:None|True|False)\b)"
    r"|(?P<enumMember>\w+)"
)
_MARK = re.compile(r"\*|->")


def signature_tokens(written: Scalar | None, schema: Schema, start: int) -> Iterator[Token]:
    """In the order of the file, where the signature's block has this start."""
    # An alias has no signature text to colour.
    if written and written.source != "":
        for where, kind, declares, is_written in sorted(_schema_tokens(schema)):
            yield Token(written.locate(where).shifted(start), kind, declares, is_written)


def _schema_tokens(schema: Schema) -> Iterator[Token]:
    text, name = schema.text, schema.name_span
    if (colons := text.find("::", 0, name.start)) > 0:
        yield Token(Span(0, colons), "namespace")
    if schema.name.text:
        yield Token(name, "function", is_declaration=True)
    end = name.end
    for argument in sorted((*schema.arguments, *schema.returns), key=lambda each: each.start):
        yield from mark_tokens(text, end, argument.start)
        yield from _argument_tokens(argument)
        end = argument.end
    yield from mark_tokens(text, end, len(text))


def mark_tokens(text: str, start: int, end: int) -> Iterator[Token]:
    return (Token(Span(*found.span()), "operator") for found in _MARK.finditer(text, start, end))


def _argument_tokens(argument: Argument) -> Iterator[Token]:
    if argument.annotation:
        yield Token(argument.base_span, "type")
        yield Token(argument.annotation_span, "modifier")
        if (suffix := argument.annotation_span.end + 1) < argument.type_end:
            yield Token(Span(suffix, argument.type_end), "type")
    else:
        yield Token(argument.type_span, "type")
    if argument.name:
        yield Token(argument.name_span, "parameter", True, argument.is_write)
    yield from default_tokens(argument.default or "", argument.default_span.start)


def default_tokens(default: str, start: int) -> Iterator[Token]:
    for found in _LITERAL.finditer(default):
        yield Token(Span(*found.span()).shifted(start), cast(TokenKind, found.lastgroup))
