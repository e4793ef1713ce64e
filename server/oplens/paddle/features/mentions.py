"""The names that an entry mentions, and the one under the cursor."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.operators import Operator
from oplens_grammar.paddle.fields import Signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.nodes import Scalar, string

_NAMING_KEYS = (
    *("optional", "intermediate", "no_need_buffer", "inplace", "view"),
    *("kernel.backend", "kernel.layout", "kernel.data_type"),
    *("kernel.force_backend", "kernel.use_gpudnn"),
    *("infer_meta.local_shape", "infer_meta.global_shape"),
    *("data_transform.skip_transform", "data_transform.support_trans_dtype"),
)
_NAMING_LISTS = ("infer_meta.param", "kernel.param", "support_tensor")
_VARIABLE = r"""
    "(?:[^"\\]|\\.)*"? | '(?:[^'\\]|\\.)*'? | \d[\w.]* | (?:%s)\s*\w*
    | \w+\s*(?:\(|::\s*\w*) | (?P<variable>\w+)
"""
_IN_NAMES = re.compile(_VARIABLE % r"\.|::", re.VERBOSE)
_IN_CODE = re.compile(_VARIABLE % r"\.|::|->", re.VERBOSE)
_SIZE = re.compile(r"\{[^{}]*\}")


class Kind(Enum):
    NAME = auto()
    FORWARD = auto()
    BACKWARD = auto()
    CALLEE = auto()
    DECOMPOSITION = auto()
    KERNEL = auto()
    INFER_META = auto()
    DECLARED = auto()
    """An argument or output of the entry itself."""
    COPIED = auto()
    """An argument or output in the `forward` line."""
    USED = auto()
    """A word in the place of an argument or output. It need not be one."""


OPERATOR_KINDS = (Kind.NAME, Kind.FORWARD, Kind.BACKWARD, Kind.CALLEE)


class Mention(NamedTuple):
    op: Operator
    kind: Kind
    word: Word
    is_implied: bool = False
    """The `out` of an output with no name. Its span is that of the type."""


def mention_at(analysis: PaddleAnalysis, offset: int) -> Mention | None:
    block = analysis.document.block_at(offset)
    at = offset - analysis.document.start_of(block)
    found = (each for op in analysis.entries[block] for each in mentions(op))
    return next((each for each in found if each.word.span.touches(at)), None)


def mentions(op: Operator) -> Iterator[Mention]:
    yield from operator_mentions(op)
    yield from (Mention(op, Kind.KERNEL, each.name) for each in op.kernels)
    for path in ("infer_meta.func", "infer_meta.spmd_rule"):
        if word := op.word(path):
            yield Mention(op, Kind.INFER_META, word)
    if op.composite:
        yield Mention(op, Kind.DECOMPOSITION, op.composite.function)
    yield from value_mentions(op)


def operator_mentions(op: Operator) -> Iterator[Mention]:
    for kind, word in (
        (Kind.NAME, op.written_name),
        (Kind.FORWARD, op.forward.name if op.forward else None),
        (Kind.BACKWARD, op.word("backward")),
        (Kind.CALLEE, op.invoke.function if op.invoke else None),
    ):
        if word:
            yield Mention(op, kind, word)


def value_mentions(op: Operator) -> Iterator[Mention]:
    yield from _declarations(op, Kind.DECLARED, op.signature)
    if op.forward:
        yield from _declarations(op, Kind.COPIED, op.forward)
    yield from (Mention(op, Kind.USED, word) for word in _uses(op))


def _declarations(op: Operator, kind: Kind, signature: Signature) -> Iterator[Mention]:
    for parameter in signature.parameters:
        yield Mention(op, kind, parameter.name)
    for output in signature.outputs:
        yield Mention(op, kind, output.name, output.written_name is None)


def _uses(op: Operator) -> Iterator[Word]:
    items = (item for path in _NAMING_LISTS for item in op.items(path) or ())
    for scalar in filter(None, (*map(op.string, _NAMING_KEYS), *map(string, items))):
        yield from _variables(scalar, _IN_NAMES, [Span(0, len(scalar.value))])
    for scalar in filter(None, map(op.string, ("invoke", "composite"))):
        if start := scalar.value.find("(") + 1:
            yield from _variables(scalar, _IN_CODE, [Span(start, len(scalar.value))])
    if output := op.string("output"):
        sizes = [Span(*found.span()) for found in _SIZE.finditer(output.value)]
        yield from _variables(output, _IN_CODE, sizes)


def _variables(scalar: Scalar, pattern: re.Pattern[str], within: list[Span]) -> Iterator[Word]:
    """The words that are no literal, member, function or namespace."""
    locate = scalar.locator()
    for span in within:
        for found in pattern.finditer(scalar.value, *span):
            if found["variable"]:
                yield Word(found[0], locate(Span(*found.span())))
