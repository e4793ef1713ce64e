"""The hover of an entry's own name, of its kernels, and of the vocabulary of the file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from oplens.dialects.native.ide.navigation import demands_at, listed_words
from oplens.engine.ide.features import Hover
from oplens.engine.ide.keys import key_page
from oplens.engine.ide.navigation import innermost
from oplens.engine.ide.pages import Code, Page, Prose
from oplens.pytorch.ide import glossary
from oplens.pytorch.ide.cpp_section import kernel_page, sites_page
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.ide.operator_page import operator_page
from oplens.pytorch.keys import KEYS
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.schema import Argument
from oplens_grammar.aten.ufunc import parse_loops
from oplens_grammar.text import Span
from oplens_grammar.yaml.nodes import Scalar

_Terms = Iterator[tuple[Span, Callable[[], Page]]]


def hover(file: NativeFile, operator: Operator, inside: int) -> Hover | None:
    term = innermost((*_signature_terms(file, operator), *_entry_terms(file, operator)), inside)
    if term is None:
        return None
    span, page_of = term
    return Hover(span, page_of() + sites_page(file, demands_at(file, operator, inside)))


def _signature_terms(file: NativeFile, operator: Operator) -> _Terms:
    func, schema = operator.entry.func, operator.schema
    if func is None:
        return
    if operator.name:
        yield func.locate(schema.name_span), partial(operator_page, file, operator)
    for each in (*schema.arguments, *schema.returns):
        if written := each.annotated_type:
            yield func.locate(each.type_span), partial(glossary.type_, written, file.profile)
        if each.annotation:
            yield func.locate(each.annotation_span), partial(glossary.annotation, each.annotation)
        if each.default:
            yield func.locate(each.default_span), partial(glossary.default, each.default)
    for each in schema.returns:
        if each.name:
            yield func.locate(each.name_span), partial(_result_page, each)


def _entry_terms(file: NativeFile, operator: Operator) -> _Terms:
    entry, profile = operator.entry, file.profile
    for keys, kernel, _ in entry.dispatch:
        yield from ((span, partial(glossary.dispatch_key, key, profile)) for key, span in keys)
        if kernel:
            yield kernel.word.span, partial(_kernel_page, file, operator, kernel)
    for tag, span in listed_words(operator, "tags"):
        yield span, partial(glossary.tag, file, tag)
    for variant, span in entry.words("variants"):
        yield span, partial(glossary.value, "variants", variant)
    for loop in parse_loops(entry.value("ufunc_inner_loop")):
        if loop.key.span != loop.value.span:
            yield loop.key.span, partial(glossary.ufunc_key, loop.key.text)
        yield from ((span, partial(glossary.dtype, dtype, profile)) for dtype, span in loop.dtypes)
    for key, pair in entry.pairs.items():
        yield pair.key.span, partial(key_page, KEYS, key)
        if key not in ("func", "variants") and isinstance(pair.value, Scalar):
            yield pair.value.word.span, partial(glossary.value, key, pair.value.value)


def _kernel_page(file: NativeFile, operator: Operator, written: Scalar) -> Page:
    keys = [
        key
        for key, kernel in operator.kernels.items()
        if kernel.written and kernel.written.word.span == written.word.span
    ]
    return kernel_page(file, operator, keys)


def _result_page(result: Argument) -> Page:
    note = "A named result. Where there are several, Python returns them as a named tuple."
    return Code("text", str(result)), Prose(note)
