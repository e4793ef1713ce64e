"""What is said about the word under the cursor, or about an operator asked for by name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial

from oplens.engine.errors import UserError
from oplens.engine.features import Hover
from oplens.engine.pages import Page
from oplens.engine.spelling import closest
from oplens.paddle.features import glossary
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.features.pages import kernel_page, name_page, operator_page
from oplens.paddle.operators import Operator
from oplens.paddle.rules.keys import written_pairs
from oplens_grammar.paddle.fields import Output, Parameter
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.nodes import Scalar

_Topic = tuple[Span, Callable[[], Page]]

_IDENTIFIER = re.compile(r"(?<![\w.:\"])[A-Za-z_]\w*")
_CPP_NAMES = ("infer_meta.func", "infer_meta.spmd_rule", "traits", "interfaces")
_NOT_ARGUMENTS = ("op", "backward_op", "backward", "args", "forward", "kernel.func", *_CPP_NAMES)


def hover(file: PaddleFile, offset: int) -> Hover | None:
    document = file.analysis.document
    block = document.block_at(offset)
    origin = document.start_of(block)
    for op in file.analysis.entries.get(block, ()):
        for span, explain in _topics(file, op):
            if span.touches(offset - origin) and (page := explain()):
                return Hover(span.shifted(origin), page)
    return None


def describe(file: PaddleFile, name: str) -> list[Page]:
    """Of the file's own entry, or failing that, of one elsewhere in its group."""
    found = file.analysis.named(name) or file.around.named(name)
    if found and found.name:
        return [operator_page(file, found)]
    names = {op.name for each in file.around.analyses.values() for op in each.all_entries()}
    if guess := closest(name, names):
        raise UserError(f"no operator {quoted(name)}; did you mean {quoted(guess)}?")
    return []


def _topics(file: PaddleFile, op: Operator) -> Iterator[_Topic]:
    if op.written_name:
        yield op.written_name.span, partial(operator_page, file, op)
    callees = [each.function for each in (op.invoke, op.composite) if each]
    for word in (op.word("backward"), op.forward and op.forward.name, *callees):
        if word:
            yield word.span, partial(_named_page, file, word.text)
    for signature in filter(None, (op.signature, op.forward)):
        parts: list[Parameter | Output] = [*signature.parameters, *signature.outputs]
        for each in parts:
            yield each.type.span, partial(glossary.type_, each.type.text)
            yield each.name.span, partial(name_page, op, each.name.text, signature)
    for kernel in op.kernels:
        yield kernel.name.span, partial(kernel_page, file, kernel.name.text, op)
        for kind in (*(kernel.inputs or ()), *(kernel.outputs or ())):
            yield kind.span, partial(glossary.storage, kind.text)
    for path, pair in written_pairs(op):
        yield pair.key.span, partial(glossary.key, path)
        if path in _CPP_NAMES:
            yield pair.value.span, partial(glossary.key, path)
        elif path not in _NOT_ARGUMENTS:
            for node in op.items(path) or [pair.value]:
                for name in _identifiers(node) if isinstance(node, Scalar) else ():
                    yield name.span, partial(name_page, op, name.text)


def _named_page(file: PaddleFile, name: str) -> Page:
    found = file.around.named(name)
    return operator_page(file, found) if found and name else ()


def _identifiers(scalar: Scalar) -> Iterator[Word]:
    locate = scalar.locator()
    for found in _IDENTIFIER.finditer(scalar.value):
        yield Word(found[0], locate(Span(*found.span())))
