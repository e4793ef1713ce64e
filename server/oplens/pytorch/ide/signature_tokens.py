"""The colours inside an operator's signature."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from oplens.engine.ide.features import Token, TokenKind
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.text import Span
from oplens_grammar.yaml.nodes import Scalar

if TYPE_CHECKING:
    from oplens_grammar.library import schema as library

# Each group is named after the kind of its token.
_LITERAL = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)"""
    r"|(?P<number>-?\d[\d.]*(?:[eE][-+]?\d+)?)"
    r"|(?P<keyword>(?:None|True|False)\b)"
    r"|(?P<enumMember>\w+)"
)
_ANNOTATION = re.compile(r"\(([^()]*)\)|(!)")
_MARK = re.compile(r"\*|->")


def signature_tokens(written: Scalar | None, schema: Schema, start: int) -> Iterator[Token]:
    """In the order of the file, where the signature's block has this start."""
    # An alias has no signature text to colour.
    if written and written.source != "":
        for where, kind, declares, is_written in sorted(schema_tokens(schema)):
            yield Token(written.locate(where).shifted(start), kind, declares, is_written)


def schema_tokens(schema: Schema | library.Schema) -> Iterator[Token]:
    text, name = schema.text, schema.name_span
    if (colons := text.find("::", 0, name.start)) > 0:
        yield Token(Span(0, colons), "namespace")
    if schema.name.text:
        yield Token(name, "function", is_declaration=True)
    end = name.end
    arguments: list[Argument | library.Argument] = [*schema.arguments, *schema.returns]
    for argument in sorted(arguments, key=lambda each: each.span):
        yield from _mark_tokens(text, end, argument.span.start)
        yield from _argument_tokens(argument, text)
        end = argument.span.end
    yield from _mark_tokens(text, end, len(text))


def _mark_tokens(text: str, start: int, end: int) -> Iterator[Token]:
    return (Token(Span(*found.span()), "operator") for found in _MARK.finditer(text, start, end))


def _argument_tokens(argument: Argument | library.Argument, text: str) -> Iterator[Token]:
    start, end = argument.type_span
    if argument.annotation and (found := _ANNOTATION.search(text, start, end)):
        yield Token(Span(start, found.start()), "type")
        yield Token(Span(*found.span(found.lastindex or 0)), "modifier")
        start = found.end()
    if start < end:
        yield Token(Span(start, end), "type")
    if argument.name:
        yield Token(argument.name_span, "parameter", True, argument.is_write)
    for found in _LITERAL.finditer(text, *argument.default_span) if argument.default else ():
        yield Token(Span(*found.span()), cast(TokenKind, found.lastgroup))
