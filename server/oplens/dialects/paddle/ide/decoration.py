"""The colours inside the strings of an entry."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import cast

from oplens.engine.ide.features import Token, TokenKind
from oplens.paddle.ide.values import used_words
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
_ARROW = re.compile(r"->")


def entry_tokens(op: Operator) -> Iterator[Token]:
    if op.written_name:
        yield Token(op.written_name.span, "function", True)
    functions = [
        op.forward.name if op.forward else None,
        *map(op.word, ("backward", "infer_meta.func", "infer_meta.spmd_rule")),
        *(call.function for call in (op.invoke, op.composite) if call),
        *(kernel.name for kernel in op.kernels),
    ]
    yield from (Token(word.span, "function") for word in functions if word)
    known = {*op.argument_names, *op.output_names}
    written = {each.input.text for each in op.inplace}
    for name, span in used_words(op):
        if name in known:
            yield Token(span, "parameter", False, name in written)
    for signature in op.signatures:
        is_own = signature is op.signature
        names = [each.name for each in signature.parameters]
        names += filter(None, (each.written_name for each in signature.outputs))
        for name, span in names:
            yield Token(span, "parameter", is_own, is_own and name in written)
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
            yield Token(Span(*found.span()), cast(TokenKind, found.lastgroup))
    for output in signature.outputs:
        yield Token(output.type.span, "type")
        if output.marker:
            yield Token(output.marker.span, "modifier")
