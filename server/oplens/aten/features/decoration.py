"""What the editor paints on the text: colours inside signatures, and the implicit kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens.aten.features.file import NativeFile
from oplens.aten.keys import IMPLICIT
from oplens.aten.operators import Operator
from oplens.engine.features import Hint, Token, TokenKind
from oplens.engine.outline import blocks_in
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.text import Span

# Each group is named after the kind of its token.
_LITERAL = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)"""
    r"|(?P<number>-?\d[\d.]*(?:[eE][-+]?\d+)?)"
    r"|(?P<keyword>(?:None|True|False)\b)"
    r"|(?P<enumMember>\w+)"
)
_LITERAL_KINDS: tuple[TokenKind, ...] = ("string", "number", "keyword", "enumMember")
_MARK = re.compile(r"\*|->")


def tokens(file: NativeFile, span: Span) -> Iterator[Token]:
    for operator, start in _operators_in(file, span):
        func = operator.entry.func
        # An alias has no signature text to colour.
        if func and func.source != "":
            for where, kind, declares, is_written in sorted(signature_tokens(operator.schema)):
                yield Token(func.locate(where).shifted(start), kind, declares, is_written)


def hints(file: NativeFile, span: Span) -> Iterator[Hint]:
    for operator, start in _operators_in(file, span):
        kernel, func = operator.kernels.get(IMPLICIT), operator.entry.func
        if kernel is None or kernel.key or func is None or not operator.schema.complete:
            continue
        if "dispatch" in operator.faults or operator.flag("manual_kernel_registration"):
            continue
        end = len(operator.entry.block.text[: func.end].rstrip())
        tooltip = "With no `dispatch`, this one kernel serves every backend, and autograd too."
        yield Hint(start + end, f"{IMPLICIT}: {kernel.name}", tooltip)


def _operators_in(file: NativeFile, span: Span) -> Iterator[tuple[Operator, int]]:
    for block, start in blocks_in(file.analysis.document, span):
        for operator in file.analysis.entries[block]:
            yield operator, start


def signature_tokens(schema: Schema) -> Iterator[Token]:
    text, name = schema.text, schema.name_span
    if (colons := text.find("::", 0, name.start)) > 0:
        yield Token(Span(0, colons), "namespace")
    if schema.name.text:
        yield Token(name, "function", is_declaration=True)
    end = name.end
    for argument in sorted((*schema.arguments, *schema.returns), key=lambda each: each.start):
        yield from _marks(text, end, argument.start)
        yield from _argument_tokens(argument)
        end = argument.end
    yield from _marks(text, end, len(text))


def _marks(text: str, start: int, end: int) -> Iterator[Token]:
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
    for found in _LITERAL.finditer(argument.default or ""):
        kind = next(kind for kind in _LITERAL_KINDS if kind == found.lastgroup)
        yield Token(Span(*found.span()).shifted(argument.default_span.start), kind)
