"""Every token of an entry that means something, for the features that start from a position."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.operators import Operator
from oplens_grammar.aten.precomputed import parse_precomputed
from oplens_grammar.aten.schema import Argument
from oplens_grammar.aten.ufunc import parse_loops
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.nodes import Scalar


class Role(Enum):
    KEY = auto()
    VALUE = auto()
    """A plain value, such as a flag, a variant or a module; `Part.key` says whose."""
    NAME = auto()
    TYPE = auto()
    ANNOTATION = auto()
    """Lies inside its type."""
    ARGUMENT = auto()
    RETURN_NAME = auto()
    DEFAULT = auto()
    ARGUMENT_USE = auto()
    DISPATCH_KEY = auto()
    KERNEL = auto()
    TAG = auto()
    DELEGATE = auto()
    AUTOGEN = auto()
    UFUNC_KEY = auto()
    DTYPE = auto()


class Part(NamedTuple):
    role: Role
    text: str
    span: Span
    """Within the entry's block."""
    key: str
    """The entry key that it stands under."""
    argument: Argument | None = None


class Spot(NamedTuple):
    operator: Operator
    part: Part
    span: Span
    """The part's, within the file."""


def operator_at(analysis: NativeAnalysis, offset: int) -> Operator | None:
    block = analysis.document.block_at(offset)
    operators, inside = analysis.entries[block], offset - analysis.document.start_of(block)
    if len(operators) == 1:
        return operators[0]
    return next((o for o in operators if o.entry.node and o.entry.node.span.touches(inside)), None)


def spot_at(analysis: NativeAnalysis, offset: int) -> Spot | None:
    """The innermost part that holds the offset, or else one that ends there."""
    operator = operator_at(analysis, offset)
    if operator is None:
        return None
    start = analysis.document.start_of(operator.entry.block)
    near = [part for part in parts_of(operator) if part.span.touches(offset - start)]
    if not near:
        return None
    part = min(near, key=lambda p: (p.span.end == offset - start, p.span.end - p.span.start))
    return Spot(operator, part, part.span.shifted(start))


def parts_of(operator: Operator) -> Iterator[Part]:
    yield from signature_parts(operator)
    for key, pair in operator.entry.pairs.items():
        yield Part(Role.KEY, key, pair.key.span, key)
        for role, word in _words_under(operator, key):
            if word.text:
                yield Part(role, word.text, word.span, key)


def signature_parts(operator: Operator) -> Iterator[Part]:
    func, schema = operator.entry.func, operator.schema
    if func is None:
        return
    if operator.name:
        yield Part(Role.NAME, operator.name, func.locate(schema.name_span), "func")
    for named, arguments in ((Role.ARGUMENT, schema.arguments), (Role.RETURN_NAME, schema.returns)):
        for each in arguments:
            for role, text, span in (
                (Role.TYPE, each.annotated_type, each.type_span),
                (Role.ANNOTATION, each.annotation, each.annotation_span),
                (named, each.name, each.name_span),
                (Role.DEFAULT, each.default, each.default_span),
            ):
                if text:
                    yield Part(role, text, func.locate(span), "func", each)


def _words_under(operator: Operator, key: str) -> Iterator[tuple[Role, Word]]:
    entry = operator.entry
    if key == "dispatch":
        for keys, kernel, _ in entry.dispatch:
            yield from ((Role.DISPATCH_KEY, word) for word in keys)
            if kernel:
                yield Role.KERNEL, kernel.word
    elif key in ("tags", "cpp_no_default_args"):
        role = Role.TAG if key == "tags" else Role.ARGUMENT_USE
        yield from ((role, item.word) for item in entry.items(key) if isinstance(item, Scalar))
    elif key in ("autogen", "variants"):
        role = Role.AUTOGEN if key == "autogen" else Role.VALUE
        yield from ((role, word) for word in entry.words(key))
    elif key == "precomputed":
        lines, _ = parse_precomputed(entry.items(key))
        yield from ((Role.ARGUMENT_USE, line.replaces) for line in lines if line.replaces)
    elif key == "ufunc_inner_loop":
        for loop in parse_loops(entry.value(key)):
            if loop.key.span != loop.value.span:
                yield Role.UFUNC_KEY, loop.key
            yield from ((Role.DTYPE, word) for word in loop.dtypes)
    elif key != "func" and isinstance(value := entry.value(key), Scalar):
        yield Role.DELEGATE if key == "structured_delegate" else Role.VALUE, value.word
