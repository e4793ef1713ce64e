"""The colours inside the strings of an entry."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens.engine.features import Token, TokenKind
from oplens.engine.outline import blocks_in
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.features.mentions import Kind, mentions
from oplens.paddle.operators import Operator
from oplens_grammar.paddle.fields import Signature
from oplens_grammar.text import Span

# Each group is named after the kind of its token.
_LITERAL = re.compile(
    r"""(?P<string>\\?"[^"]*"?|'[^']*'?)"""
    r"|(?P<number>-?\.?\d[\d.]*(?:[eE][-+]?\d+)?\w*)"
    r"|(?P<keyword>(?:true|false|nullptr)\b)"
    r"|(?P<type>\w+(?=::|\())"
    r"|(?P<enumMember>\w+)"
)
_LITERAL_KINDS: tuple[TokenKind, ...] = ("string", "number", "keyword", "type", "enumMember")
_ARROW = re.compile(r"->")


def tokens(file: PaddleFile, span: Span) -> Iterator[Token]:
    for block, start in blocks_in(file.analysis.document, span):
        found = (token for op in file.analysis.entries[block] for token in _entry_tokens(op))
        for token in sorted(found):
            # An alias has no text of its own to colour.
            if not block.text.startswith("*", token.span.start):
                yield token._replace(span=token.span.shifted(start))


def _entry_tokens(op: Operator) -> Iterator[Token]:
    known = {*op.argument_names, *op.output_names}
    written = {each.input.text for each in op.inplace}
    for _, kind, (name, span), is_implied in mentions(op):
        if kind not in (Kind.DECLARED, Kind.COPIED, Kind.USED):
            yield Token(span, "function", kind is Kind.NAME)
        elif not is_implied and (kind is Kind.COPIED or name in known):
            is_written = kind is not Kind.COPIED and name in written
            yield Token(span, "parameter", kind is Kind.DECLARED, is_written)
    for signature in filter(None, (op.signature, op.forward)):
        yield from _signature_tokens(signature, op.block.text)
    for kernel in op.kernels:
        for storage in (*(kernel.inputs or ()), *(kernel.outputs or ())):
            yield Token(storage.span, "enumMember")
    for scalar in filter(None, map(op.string, ("forward", "inplace", "view", "kernel.func"))):
        locate = scalar.locator()
        for found in _ARROW.finditer(scalar.value):
            yield Token(locate(Span(*found.span())), "operator")


def _signature_tokens(signature: Signature, text: str) -> Iterator[Token]:
    for parameter in signature.parameters:
        yield Token(parameter.type.span, "type")
        for found in _LITERAL.finditer(text, *parameter.default.span) if parameter.default else ():
            kind = next(kind for kind in _LITERAL_KINDS if kind == found.lastgroup)
            yield Token(Span(*found.span()), kind)
    for output in signature.outputs:
        yield Token(output.type.span, "type")
        if output.marker:
            yield Token(output.marker.span, "modifier")
